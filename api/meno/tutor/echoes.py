"""A small model may dress its own words up as one of Meno's notes. The learner gets the words without the mark."""

from meno.tutor.templates import MARK

_OPENING = f"[{MARK} "


class Unmarking:
    """For one reply, in whatever pieces it comes."""

    def __init__(self) -> None:
        self._held = ""
        # How many square brackets are open, counting the note's own.
        self._depth = 0

    def feed(self, text: str) -> str:
        if not (self._held or self._depth or "[" in text):
            return text
        shown = ""
        for character in text:
            if self._depth:
                self._depth += {"[": 1, "]": -1}.get(character, 0)
                shown += character if self._depth else ""
                continue
            self._held += character
            while not _OPENING.startswith(self._held):
                shown, self._held = shown + self._held[0], self._held[1:]
            if self._held == _OPENING:
                self._held, self._depth = "", 1
        return shown

    def finish(self) -> str:
        """What looked like the start of a note, and was none."""
        return self._held

"""Withholds code blocks from the strict tutor's replies, as they stream."""

import re

WITHHELD = "*(Code withheld: this part is yours to write.)*"

_FENCE = re.compile(r"`{3,}|~{3,}|<pre\b", re.I)
_INDENTED = re.compile(r"[> ]*?(?: {4}|\t)\s*(?![-*+] |\d+[.)] )\S")
# The end of a line that could still grow into a fence or an indented block.
_UNDECIDED = re.compile(r"^[>\s]*(?:[-*+]|\d+[.)]?)?$|[`~]+$|<(?:p|pr|pre)?$", re.I)


class StrictGuard:
    """Text goes in as it arrives, and comes out once it is known not to be part of a code block."""

    def __init__(self) -> None:
        self.withheld = False
        self._line = ""
        self._released = 0
        self._closer: str | None = None
        self._just_withheld = False

    def feed(self, text: str) -> str:
        *complete, self._line = (self._line + text).split("\n")
        shown = "".join(self._finish_line(line, "\n") for line in complete)
        if self._closer or _INDENTED.match(self._line):
            return shown
        stop = _FENCE.search(self._line) or _UNDECIDED.search(self._line)
        safe = self._line[self._released : stop.start() if stop else None]
        self._released += len(safe)
        return shown + safe

    def finish(self) -> str:
        return self._finish_line(self._line, "")

    def _finish_line(self, line: str, ending: str) -> str:
        released, self._released = self._released, 0
        if self._closer:
            bare = line.lstrip("> \t").rstrip()
            if (
                bare.endswith("</pre>")
                if self._closer == "</pre>"
                else re.fullmatch(f"{self._closer}+", bare)
            ):
                self._closer = None
            return ""
        if fence := _FENCE.search(line):
            closer = "</pre>" if fence[0].startswith("<") else fence[0]
            self._closer = None if closer in line[fence.end() :] else closer
            before = "" if _INDENTED.match(line) else line[: fence.start()]
            self._just_withheld &= not before.strip()
            return before[released:] + self._withhold()
        if _INDENTED.match(line):
            return self._withhold()
        self._just_withheld &= not line.strip()
        return line[released:] + ending

    def _withhold(self) -> str:
        repeated, self._just_withheld, self.withheld = self._just_withheld, True, True
        return "" if repeated else f"\n\n{WITHHELD}\n\n"

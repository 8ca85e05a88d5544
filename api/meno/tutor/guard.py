"""Withholds code blocks from the strict tutor's replies, as they stream."""

import re

WITHHELD = "*(Code withheld: this part is yours to write.)*"

# Quotation marks and list markers, which a block may stand inside.
_CONTAINERS = re.compile(r"(?: {0,3}+>| {0,3}+(?:[-*+]|\d{1,9}[.)])(?= |$)){0,8}+")
_OPENER = re.compile(r"`{3,}+(?=\s*+$|\S)|^\s*+(?:`{3,}+|~{3,}+(?!\^))|<pre\b", re.I)
_UNDECIDED = re.compile(r"(?<![`~])[`~]++\s*+$|<(?:p|pr|pre)?$|^\s*+\d*+$", re.I)


def _parts(line: str) -> tuple[int, int, str]:
    """The width of a line's markers, the indent after them, and the rest."""
    markers = _CONTAINERS.match(line)
    width = markers.end() if markers else 0
    content = line[width:].lstrip(" \t")
    return width, len(line[width : len(line) - len(content)].expandtabs(4)), content


class StrictGuard:
    """Text goes in as it arrives, and comes out once it is known not to be part of a code block."""

    def __init__(self) -> None:
        self.withheld = False
        self._line = ""
        self._released = 0
        self._closer: str | None = None
        self._opened_at = 0
        self._after_item = False
        self._just_withheld = False

    def feed(self, text: str) -> str:
        *complete, self._line = (self._line + text.replace("\r", "\n")).split("\n")
        shown = "".join(self._finish_line(line, "\n") for line in complete)
        width, indent, _ = _parts(self._line)
        if self._closer or indent >= 4:
            return shown
        rest = self._line[width:]
        stop = min(
            (m.start() for m in (_OPENER.search(rest), _UNDECIDED.search(rest)) if m), default=len(rest)
        )
        safe = self._line[self._released : width + stop] if stop else ""
        self._released += len(safe)
        return shown + safe

    def finish(self) -> str:
        return self._finish_line(self._line, "")

    def _finish_line(self, line: str, ending: str) -> str:
        released, self._released = self._released, 0
        width, indent, content = _parts(line)
        if self._closer:
            closes = re.fullmatch(f"{self._closer}+\\s*", content) and width + indent < self._opened_at + 4
            if "</pre>" in line.lower() if self._closer == "</pre>" else closes:
                self._closer = None
            return ""
        if fence := _OPENER.search(line[width:]):
            closer = "</pre>" if fence[0].startswith("<") else fence[0].strip()
            self._closer = None if closer in line[width + fence.end() :] else closer
            self._opened_at = width + indent
            before = "" if indent >= 4 or not fence.start() else line[: width + fence.start()]
            self._just_withheld &= not before.strip()
            return before[released:] + self._withhold()
        item = _parts(content)[0] > 0
        sentence = self._after_item and re.fullmatch(r"[A-Z][^=;{}]*[.?!:]\s*", content)
        if content and indent >= 4 and (width or not (item or sentence)):
            return self._withhold()
        self._after_item = bool(width or item) or (self._after_item and (indent > 0 or not content))
        self._just_withheld &= not content
        return line[released:] + ending

    def _withhold(self) -> str:
        repeated, self._just_withheld, self.withheld = self._just_withheld, True, True
        return "" if repeated else f"\n\n{WITHHELD}\n\n"

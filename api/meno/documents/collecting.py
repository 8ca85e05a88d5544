"""Gathers a document's parts until a limit is reached."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from meno.documents.records import Document, Kind, Limits, Part

# Control characters but tab and newline, and halves of surrogate pairs, which no database stores.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")
_LINE_END = re.compile("\r\n?|[\x0b\x0c]")
# Colours and cursor moves, and a terminal's links and titles.
_TERMINAL_CODE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)|\([AB0])")
_LONGEST_PLACE = 120
_MOST_RANGES = 8


def plain(text: str) -> str:
    """With one kind of line end, and nothing that cannot be shown."""
    return _UNPRINTABLE.sub("", _LINE_END.sub("\n", _TERMINAL_CODE.sub("", text)))


def collect(kind: Kind, parts: Iterable[Part], limits: Limits) -> Document:
    """Leaves out empty parts, and takes no more from `parts` than the limits allow."""
    kept: list[Part] = []
    room = limits.characters
    for part in parts:
        if (part.number or 0) >= (limits.first_page or 1) + limits.pages and kind != "notebook":
            unit = "slides" if kind == "pptx" else "pages"
            warning = f"Only the first {limits.pages:,} {unit} were read."
            return Document(kind, tuple(kept), warnings=(warning,), cut=True)
        text = plain(part.text).rstrip().lstrip("\n") if kind != "text" else plain(part.text)
        if text[:room].strip():
            kept.append(
                replace(part, place=" ".join(plain(part.place).split())[:_LONGEST_PLACE], text=text[:room])
            )
        room -= len(text)
        if room < 0:
            where = f", as far as {part.place}" if part.number else ""
            warning = f"Only the first {limits.characters:,} characters were read{where}."
            return Document(kind, tuple(kept), warnings=(warning,), cut=True)
    return Document(kind, tuple(kept))


def warned(document: Document, *warnings: str) -> Document:
    """With those of the warnings that are not empty."""
    return replace(document, warnings=(*document.warnings, *filter(None, warnings)))


def pictures_left_out(count: int) -> str:
    return {0: "", 1: "A picture in it was left out."}.get(count, f"{count:,} pictures in it were left out.")


def numbered(unit: str, numbers: Sequence[int]) -> str:
    """Such as "page 2" or "pages 2, 5-9"."""
    ranges: list[list[int]] = []
    for number in numbers:
        if ranges and ranges[-1][-1] == number - 1:
            ranges[-1].append(number)
        else:
            ranges.append([number])
    listed = ", ".join(f"{run[0]}–{run[-1]}" if run[1:] else str(run[0]) for run in ranges[:_MOST_RANGES])
    more = " and others" if ranges[_MOST_RANGES:] else ""
    return f"{unit}{'s' if numbers[1:] else ''} {listed}{more}"

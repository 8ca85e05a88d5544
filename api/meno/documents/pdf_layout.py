"""Puts the spaces back into a PDF page's text.

A PDF has no indentation, only positions. PDFium finds the words and lines in reading order, with one space
for any gap. Here each gap is measured, in widths of a space of the font that follows it.
"""

import ctypes
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import pairwise

import pypdfium2
from pypdfium2 import raw

# PDFium joins a line that ends in a hyphen to the next, and leaves this in the hyphen's place.
_HYPHEN = "\x02"
_WORD_OR_BREAK = re.compile(r"\n|[^\s\x02]+\x02?|\x02")
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", _HYPHEN: "-"})
# In a proportional font, as shares of a line's height: a space, and the widest that justifying makes one.
_SPACE = 0.25
_WIDEST_SPACE = 0.8
# Prose that starts further in than this many spaces is centred, not indented.
_DEEPEST_PROSE = 40
_MOST_SPACES = 120


@dataclass(frozen=True)
class _Word:
    text: str
    left: float
    right: float
    bottom: float
    height: float
    font: tuple[bytes, float]
    # Of its first and last characters.
    widths: tuple[float, float]


_Line = list[_Word]
_Pitches = dict[tuple[bytes, float], float]


def page_text(page: pypdfium2.PdfPage) -> str:
    with closing(page.get_textpage()) as characters:
        lines = [line for line in _lines(characters.raw, page.get_rotation()) if line]
    pitches = _pitches(lines)
    text = "\n\n".join("\n".join(_written(column, pitches)) for column in _columns(lines))
    # Characters beyond 16 bits come in two halves.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").translate(_LIGATURES)


def _lines(characters: object, rotation: int) -> Iterator[_Line]:
    codes = (raw.FPDFText_GetUnicode(characters, i) for i in range(raw.FPDFText_CountChars(characters)))
    text = "".join(chr(code) if code < 0x110000 else "\ufffd" for code in codes)
    rectangle, name, size = raw.FS_RECTF(), ctypes.create_string_buffer(128), raw.FPDFText_GetFontSize

    def box(index: int) -> tuple[float, float, float, float]:
        """Left, bottom, right and top, as the page is shown."""
        raw.FPDFText_GetLooseCharBox(characters, index, rectangle)
        left, bottom, right, top = rectangle.left, rectangle.bottom, rectangle.right, rectangle.top
        for _ in range(rotation // 90):
            left, bottom, right, top = bottom, -right, top, -left
        return left, bottom, right, top

    line: _Line = []
    for found in _WORD_OR_BREAK.finditer(text):
        if found[0] != "\n":
            left, bottom, first_right, top = box(found.start())
            last_left, _, right, _ = box(found.end() - 1)
            raw.FPDFText_GetFontInfo(characters, found.start(), name, len(name), None)
            font = name.value, size(characters, found.start())
            widths = round(first_right - left, 2), round(right - last_left, 2)
            extent = min(left, last_left), max(right, first_right)
            line.append(_Word(found[0], *extent, bottom, max(top - bottom, 1), font, widths))
        if found[0].endswith(("\n", _HYPHEN)):
            yield line
            line = []
    yield line


def _pitches(lines: list[_Line]) -> _Pitches:
    """The width of a character, for each font in which nearly all are as wide."""
    seen: defaultdict[tuple[bytes, float], dict[str, float]] = defaultdict(dict)
    for word in (word for line in lines for word in line if word.text.isascii()):
        seen[word.font][word.text[0]] = word.widths[0]
        # A word may change font half way, so its end counts for less than any word's start.
        seen[word.font].setdefault(word.text[-1], word.widths[1])
    pitches = {}
    for font, widths in seen.items():
        usual = Counter(widths.values()).most_common(1)[0][0]
        if usual > 0 and sum(abs(width - usual) < usual / 50 for width in widths.values()) >= 0.8 * len(
            widths
        ):
            pitches[font] = usual
    return pitches


def _columns(lines: list[_Line]) -> Iterator[list[_Line]]:
    """A new column starts where the text goes back up the page."""
    column: list[_Line] = []
    for line in lines:
        if column and line[0].bottom > column[-1][0].bottom + 2 * line[0].height:
            yield column
            column = []
        column.append(line)
    if column:
        yield column


def _written(column: list[_Line], pitches: _Pitches) -> Iterator[str]:
    margin = min(word.left for line in column for word in line)
    # For each width of a space, where the first line with it starts. Counting from there, and not from the
    # margin, keeps a padded block's lines from being rounded in different directions.
    origins: dict[float, float] = {}
    above = column[0][0]
    for line in column:
        first, left = line[0], min(word.left for word in line)
        if above.bottom - first.bottom > 1.8 * first.height:
            yield ""
        above = first
        space = _space(first, pitches)
        origin = origins.setdefault(round(space, 1), left)
        indent = round((origin - margin) / space) + round((left - origin) / space)
        if first.font not in pitches and indent > _DEEPEST_PROSE:
            indent = 0
        pieces = [" " * min(indent, _MOST_SPACES), first.text]
        for before, word in pairwise(line):
            gap = word.left - before.right
            counted = (before.font in pitches and word.font in pitches) or gap > _WIDEST_SPACE * word.height
            spaces = round(gap / _space(word, pitches)) if counted else 1
            most = _MOST_SPACES if word.font in pitches else _DEEPEST_PROSE
            pieces += [" " * max(1, min(spaces, most)), word.text]
        yield "".join(pieces)


def _space(word: _Word, pitches: _Pitches) -> float:
    return pitches.get(word.font, _SPACE * word.height)

"""Puts the spaces back into a PDF page's text.

A PDF has no indentation, only positions. PDFium finds the words in reading order, with one space
for any gap. Here each gap is measured, in widths of a space of the font that follows it.
"""

import ctypes
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import groupby, pairwise

import pypdfium2
from pypdfium2 import raw

from meno.documents.notation import raised

# PDFium joins a line that ends in a hyphen to the next, and leaves this in the hyphen's place.
_HYPHEN = "\x02"
_WORD = re.compile(r"[^\s\x02]+\x02?|\x02")
# Ligatures, and Word's bullets, which are letters of a symbol font.
_SPELT_OUT = str.maketrans(
    {"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "\uf0b7": "•", "\uf0a7": "•", _HYPHEN: "-"}
)
# In a proportional font, as shares of a line's height: a space, and the widest that justifying makes one.
_SPACE = 0.25
_WIDEST_SPACE = 0.8
# As a share of a line's height: more than an exponent is raised, and less than the tightest lines are apart.
_LINE_STEP = 0.65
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
    # Whether PDFium found a space before it, and not just a new size or height.
    spaced: bool


_Line = list[_Word]
_Pitches = dict[tuple[bytes, float], float]


def page_text(page: pypdfium2.PdfPage) -> str:
    with closing(page.get_textpage()) as characters:
        lines = _lines(_words(characters.raw, page.get_rotation()))
    pitches = _pitches(lines)
    text = "\n\n".join("\n".join(_written(column, pitches)) for column in _columns(lines))
    # Characters beyond 16 bits come in two halves.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").translate(_SPELT_OUT)


def _words(characters: object, rotation: int) -> Iterator[_Word]:
    codes = (raw.FPDFText_GetUnicode(characters, i) for i in range(raw.FPDFText_CountChars(characters)))
    text = "".join(chr(code) if code < 0x110000 else "\ufffd" for code in codes)
    rectangle, name = raw.FS_RECTF(), ctypes.create_string_buffer(128)

    def box(index: int) -> tuple[float, float, float, float]:
        """Left, bottom, right and top, as the page is shown."""
        raw.FPDFText_GetLooseCharBox(characters, index, rectangle)
        left, bottom, right, top = rectangle.left, rectangle.bottom, rectangle.right, rectangle.top
        for _ in range(rotation // 90):
            left, bottom, right, top = bottom, -right, top, -left
        return left, bottom, right, top

    def pieces(start: int, end: int, size: float) -> Iterator[_Word]:
        left, bottom, first_right, top = box(start)
        last_left, last_bottom, right, _ = box(end - 1)
        height = max(top - bottom, 1)
        if abs(last_bottom - bottom) > _LINE_STEP * height and not raw.FPDFText_GetCharAngle(
            characters, start
        ):
            # PDFium takes very short lines for vertical writing, and runs them together.
            middle = (start + end) // 2
            yield from pieces(start, middle, size)
            yield from pieces(middle, end, size)
            return
        raw.FPDFText_GetFontInfo(characters, start, name, len(name), None)
        widths = round(first_right - left, 2), round(right - last_left, 2)
        extent = min(left, last_left), max(right, first_right)
        yield _Word(
            text[start:end], *extent, bottom, height, (name.value, size), widths, text[start - 1] == " "
        )

    for found in _WORD.finditer(text):
        # A change of size divides a word, since it may be an exponent's.
        for size, run in groupby(range(*found.span()), partial(raw.FPDFText_GetFontSize, characters)):
            indexes = list(run)
            yield from pieces(indexes[0], indexes[-1] + 1, size)


def _lines(words: Iterable[_Word]) -> list[_Line]:
    """By height on the page. PDFium's own line ends miss some steps down, and take an exponent for one."""
    lines: list[_Line] = []
    for word in words:
        last = lines[-1][-1] if lines else None
        if last and abs(word.bottom - last.bottom) < _LINE_STEP * max(word.height, last.height):
            lines[-1].append(word)
        else:
            lines.append([word])
    return lines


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
    # For each fixed-width font, and None for prose: where lines have started, and the indent that they got.
    starts: defaultdict[float | None, dict[float, int]] = defaultdict(dict)
    above = column[0][0]
    for line in column:
        first, left = line[0], min(word.left for word in line)
        if above.bottom - first.bottom > 1.8 * first.height:
            yield ""
        above = first
        # Counted from the nearest such start, so that lines of one depth are never rounded apart.
        known = starts[pitches.get(first.font)]
        nearest = min(known, key=lambda start: abs(start - left), default=margin)
        indent = known[left] = known.get(nearest, 0) + round((left - nearest) / _space(first, pitches))
        if first.font not in pitches and indent > _DEEPEST_PROSE:
            indent = 0
        rest = (_following(before, word, pitches) for before, word in pairwise(line))
        yield " " * min(indent, _MOST_SPACES) + first.text + "".join(rest)


def _following(before: _Word, word: _Word, pitches: _Pitches) -> str:
    """The word, with what parts it from the one before."""
    gap = word.left - before.right
    if not word.spaced and abs(gap) < _SPACE * word.height / 2:
        is_raised = word.height < before.height and word.bottom - before.bottom > before.height / 4
        return raised(word.text) if is_raised else word.text
    measured = (before.font in pitches and word.font in pitches) or gap > _WIDEST_SPACE * word.height
    spaces = round(gap / _space(word, pitches)) if measured else 1
    return " " * max(1, min(spaces, _MOST_SPACES if word.font in pitches else _DEEPEST_PROSE)) + word.text


def _space(word: _Word, pitches: _Pitches) -> float:
    return pitches.get(word.font, _SPACE * word.height)

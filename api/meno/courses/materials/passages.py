"""Cuts a document into passages that keep to one page or section, and carry the titles above them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from meno.documents import Document, Part
from meno.ledger.queries.material_versions import Passage
from meno.search.pieces import passages as spans_of

# With its titles, about as much as the embedding model reads.
PASSAGE_CHARS = 900
# Less than this would match everything a little, so it joins its neighbour.
_LEAST_CHARS = 200
_TITLE_CHARS = 80

_FENCE = re.compile(r"[ \t]*(`{3,}(?=[^`]*$)|~{3,})")
_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(\S.{0,300})")
_DECLARED_TITLE = re.compile(r"--- *\n(?:.*\n){0,20}?title:[ \t]*[\"']?([^\"'\n].*?)[\"' \t]*\n")
# A link's target, an anchor such as {#loops}, a tag, and the marks of code and emphasis.
_HEADING_MARKS = re.compile(
    r"\]\([^)]*\)|\{[#.][^}]*\}|</?(?:a|span|img)\b[^>]*>|`|\*\*|\[(?=[^\]]*\]\()|\s#+$"
)


@dataclass(frozen=True)
class _Block:
    """A paragraph or some code, which is never cut."""

    text: str
    place: str
    page: int | None
    titles: tuple[str, ...]
    # It begins a page, a slide or a section.
    opens: bool = False
    # Of a text file, the first and the last.
    lines: tuple[int, int] | None = None


def _title(heading: str) -> str:
    return " ".join(_HEADING_MARKS.sub("", heading).split())[:_TITLE_CHARS]


def _shorter(text: str) -> Iterator[str]:
    """Of about equal lengths. Cut between lines if that can be, else between sentences, else words."""
    start = 0
    while (left := len(text) - start) > PASSAGE_CHARS:
        end = start + min(PASSAGE_CHARS, left // -(-left // PASSAGE_CHARS) + _LEAST_CHARS // 2)
        breaks = (text.rfind(mark, (start + end) // 2, end) + len(mark) for mark in (".\n", "\n", ". ", " "))
        end = next((place for place in breaks if place > start + 2), end)
        yield text[start:end].rstrip()
        start = end
    yield text[start:]


def _paragraphs(text: str) -> Iterator[str]:
    """A fenced block is one, blank lines and all. A long one becomes several, each with its fences."""
    lines: list[str] = []
    opening = fence = ""
    for line in text.split("\n"):
        if fence and line.strip().startswith(fence) and not line.strip().strip(fence[0]):
            yield from (f"{opening}\n{code}\n{line}" for code in _shorter("\n".join(lines)))
            lines, fence = [], ""
        elif not fence and (mark := len(line) < _TITLE_CHARS and _FENCE.match(line)):
            yield from _shorter("\n".join(lines))
            lines, opening, fence = [], line, mark[1]
        elif not fence and not line.strip():
            yield from _shorter("\n".join(lines))
            lines = []
        else:
            lines.append(line)
    yield from _shorter("\n".join([opening, *lines] if fence else lines))


def _blocks_of_parts(parts: Iterable[Part], document: Document, title: str) -> Iterator[_Block]:
    above: dict[int, str] = {}
    for part in parts:
        if document.kind == "pptx":
            above = {}
        # A notebook's cells are small, so there only a heading begins a passage.
        opens = document.kind != "notebook"
        for index, text in enumerate(filter(str.strip, _paragraphs(part.text))):
            # In a PDF, such a line is a comment in code.
            heading = None if document.kind == "pdf" else _HEADING.match(text)
            is_underlined = not index and part.number is None and part.place
            if heading or is_underlined:
                level, words = (len(heading[1]), heading[2]) if heading else (2, part.place)
                above = {n: one for n, one in above.items() if n < level} | {level: _title(words)}
            place = part.place if part.number else _title(part.place) or title
            titles = tuple(dict.fromkeys((title, *map(_title, part.chapters), *above.values())))
            yield _Block(text, place, part.number, titles, opens or bool(heading))
            opens = False


def _blocks_of_lines(document: Document, title: str) -> Iterator[_Block]:
    """Source code a function at a time, and other text a paragraph at a time."""
    text = document.parts[0].text
    if document.language:
        pieces = (text[start:end] for start, end in spans_of(text))
    else:
        pieces = (piece for paragraph in text.split("\n\n") for piece in _shorter(paragraph))
    line, position = 1, 0
    for piece in filter(None, (piece.rstrip().lstrip("\n") for piece in pieces)):
        start = text.index(piece, position)
        first = line + text.count("\n", position, start)
        line, position = first + piece.count("\n"), start + len(piece)
        yield _Block(piece, "", None, (title,), lines=(first, line))


def _joined(one: _Block, other: _Block) -> _Block:
    if one.lines and other.lines:
        gap = "\n" * min(3, other.lines[0] - one.lines[1]) or " "
        return replace(one, text=one.text + gap + other.text, lines=(one.lines[0], other.lines[1]))
    # A heading with nothing under it is known by the section that follows.
    is_bare = _HEADING.fullmatch(one.text.rpartition("\n\n")[2]) and other.opens
    return replace(other if is_bare else one, text=f"{one.text}\n\n{other.text}")


def _belongs(block: _Block, before: _Block) -> bool:
    size = len(before.text) + len(block.text)
    if block.opens:
        is_bare = all(map(_HEADING.fullmatch, before.text.split("\n\n")))
        return is_bare and block.page in (None, before.page) and len(before.text) < _LEAST_CHARS
    is_scrap = min(len(before.text), len(block.text)) < _LEAST_CHARS
    return size <= PASSAGE_CHARS + is_scrap * _LEAST_CHARS


def _place(block: _Block) -> str:
    if block.lines is None:
        return block.place
    first, last = block.lines
    return f"line {first}" if first == last else f"lines {first}–{last}"


def cut(name: str, document: Document) -> Iterator[Passage]:
    declared = _DECLARED_TITLE.match(document.parts[0].text[:2000])
    title = _title(declared[1] if declared else re.sub(r"[-_\s]+", " ", PurePosixPath(name).stem)) or "start"
    if document.kind == "text":
        blocks = _blocks_of_lines(document, title)
    else:
        blocks = _blocks_of_parts(document.parts, document, title)
    packed: list[_Block] = []
    for block in blocks:
        if packed and _belongs(block, packed[-1]):
            block = _joined(packed.pop(), block)
        packed.append(block)
    for number, block in enumerate(packed, 1):
        titles = " › ".join(filter(None, block.titles))
        yield Passage(number=number, place=_place(block), page=block.page, titles=titles, text=block.text)

"""Cuts an exchange into the pieces that get embedded. The model reads about 1,000 characters of each."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

from meno.core.attachments import without_marks
from meno.search.once import once
from meno.search.parts import without_boilerplate
from meno.search.terms import split_identifiers

# A question longer than this is a paste with some words around it.
PASTE_CHARS = 800
_GIST_CHARS = 1000
_PASSAGE_CHARS = 800
# A passage ends at the first blank line after this much, so that it stays on one subject.
_PARAGRAPHS_CHARS = 350
# Shorter blocks join the next one: alone they would match everything a little.
_LEAST_PASSAGE_CHARS = 80
# For one exchange, with its gist. That many hold about the longest message, and take about three seconds to embed.
MOST_PIECES = 64

_FENCED = re.compile(r"^[ \t]*(`{3,}+|~{3,}+).*?(?:^[ \t]*\1[`~]*[ \t]*\r?$|\Z)", re.S | re.M)
_CODE_LINE = re.compile(
    r"^(?:[ \t]|[})\]@#]|//|/\*|(?:def|class|import|from|return|function|const|let|var|public|private)\s"
    r"|[\w.\[\]]+\s*[-+*/]?=\s|[\w.]+\(.*\)\s*$)|[;{}]\s*$"
)
DEFINITION = re.compile(
    r"^[ \t]{0,4}(?:(?:export|async|pub|public|private|protected|static|default)\s+){0,4}"
    r"(?:(?:def|class|function|func|fn|fun|struct|interface)\s+(\w+)"
    r"|(?:const|let|var)\s+(\w+)\s*=\s*(?:async\s*)?(?:\(|function)"
    r"|(?!(?:else|return|new|await)\b)\w[\w<>\[\]*&:]{0,60}[ \t]+[*&]?(\w+)\([^;\n]{0,200}\)[ \t]*\{?\r?$)",
    re.M,
)


@dataclass(frozen=True)
class Piece:
    text: str
    start: int
    end: int


def whole_text(question: str, answer: str) -> str:
    """What spans refer to."""
    return f"{question}\n{answer}"


@once
def prose_of(text: str) -> str:
    """The learner's own sentences: no fenced code, and no lines that look like code."""
    lines = _FENCED.sub("", text).splitlines()
    return "\n".join(line for line in lines if line.strip() and not _CODE_LINE.search(line[:300]))


@once
def asked(question: str) -> str:
    """What is being asked: a short question whole, a long one without its paste."""
    question = without_marks(without_boilerplate(question) or question)
    if len(question) <= PASTE_CHARS:
        return question
    words = prose_of(question) or question
    if len(words) <= PASTE_CHARS:
        return words
    # People ask before or after what they paste, and a traceback ends with its error.
    return f"{words[: PASTE_CHARS // 2]}\n{words[-PASTE_CHARS // 2 :]}"


def passages(text: str) -> Iterator[tuple[int, int]]:
    """Spans that cover the text: one for each function where it has them, else paragraphs or lines."""
    start = position = 0
    for line in text.splitlines(keepends=True):
        if position - start >= _LEAST_PASSAGE_CHARS and DEFINITION.match(line):
            nested = line[0].isspace() and position - start < _PASSAGE_CHARS // 3
            if not nested:
                yield start, position
                start = position
        while position + len(line) - start > _PASSAGE_CHARS:
            end = position if position - start >= _PARAGRAPHS_CHARS else start + _PASSAGE_CHARS
            yield start, end
            start = end
        position += len(line)
        if not line.strip() and position - start >= _PARAGRAPHS_CHARS:
            yield start, position
            start = position
    if position > start:
        yield start, position


def _joined(spans: Sequence[tuple[int, int]], most_chars: int) -> list[tuple[int, int]]:
    """With neighbours as one span, up to that size."""
    joined: list[tuple[int, int]] = []
    for start, end in spans:
        if joined and joined[-1][1] == start and end - joined[-1][0] <= most_chars:
            start = joined.pop()[0]
        joined.append((start, end))
    return joined


def _at_most(count: int, spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Short neighbours are joined, as far as the model reads. If too many are left, they are sampled evenly."""
    for most_chars in (_GIST_CHARS // 4, _GIST_CHARS // 2, _GIST_CHARS):
        if len(spans) > count:
            spans = _joined(spans, most_chars)
    if len(spans) <= count:
        return spans
    return [spans[place * (len(spans) - 1) // (count - 1)] for place in range(count)]


def _gist_end(answer: str, room: int) -> int:
    """Where the gist leaves the answer to its passages: between two of them, or else two lines or words."""
    if len(answer) <= room:
        return len(answer)
    latest = min(room, len(answer) - _LEAST_PASSAGE_CHARS)
    between = max((end for _, end in takewhile(lambda span: span[1] <= latest, passages(answer))), default=0)
    breaks = (between, *(answer.rfind(mark, 0, latest) + 1 for mark in ("\n", " ")))
    return next((place for place in breaks if place >= latest // 2), latest)


def pieces(question: str, answer: str) -> list[Piece]:
    """First the gist (what was asked, and how the answer begins), then whatever that leaves out."""
    whole, ask = whole_text(question, answer), asked(question)
    told = _gist_end(answer, _GIST_CHARS - len(ask))
    spans = list(passages(question)) if len(question) > PASTE_CHARS else []
    offset = len(question) + 1 + told
    spans += [(offset + start, offset + end) for start, end in passages(answer[told:])]
    spans = [
        (start, end)
        for start, end in spans
        if without_boilerplate(whole[start:end]).strip("`~ \t\r\n") not in ("", ask.strip())
    ]
    return [
        Piece(whole_text(ask, answer[:told]), 0, 0),
        *(
            Piece(split_identifiers(without_boilerplate(whole[start:end])), start, end)
            for start, end in _at_most(MOST_PIECES - 1, spans)
        ),
    ]

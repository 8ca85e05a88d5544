"""Takes from a message what can stand on a card: no chat, no remarks and no questions back."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from textwrap import dedent

from meno.core.fences import fenced
from meno.learning.grouping import asks, is_question
from meno.memory.notes.extraction import notes_in
from meno.memory.wording.asides import said_in_passing
from meno.memory.wording.outcomes import is_praise
from meno.memory.wording.periods import names_a_date
from meno.search.parts import blocks_of, is_code_line, sentences
from meno.search.subject import content_terms

# Of an answer. A fix comes well before this.
_READ_CHARS = 8000
# A sentence of up to this many words needs one of substance.
_FILLER_WORDS = 4
# What a tutor owns up with. It is one sign of three, beside the code that it gives and what the learner reports.
_OWNS_UP = re.compile(
    r"\b(?:sorry(?! to hear)|apolog\w+|oops|scratch that|i (?:was (?:wrong|mistaken)|mis\w+|made a mistake)"
    r"|my (?:mistake|bad|error|fault|(?:earlier|previous|last|first) \w+)|(?:ignore|disregard) (?:that|my|what))\b"
    r"|^\W*correction\b",
    re.I,
)
# It may own up, or only agree.
_CONCEDES = re.compile(r"^\W*(?:you(?:['’]re| are) (?:\w+ )?(?:right|correct)|good catch|actually)\b", re.I)
_OPENING_CLAUSE = re.compile(r"[^`]{1,60}?(?:[,:;]| [-–]|\s?—)\s*(?:but )?")
_OF_ITSELF = re.compile(r"\b(?:I|me)\b")
# Meno's notices are a whole line in italics.
_NOTICE = re.compile(r"\*[^*]+\*")
# "On Jan 12. What is…", unlike the number of an item in a list.
_ENDS_IN_A_NUMBER = re.compile(r"(\w \d+\.) +")
_CLAUSE_START = re.compile(r"(?<=[,;] )|(?<= and )|(?<= but )|(?<= so )")


@dataclass(frozen=True)
class Piece:
    """A paragraph, or the content of a fenced block."""

    text: str
    # What its fence says, or None for a paragraph.
    label: str | None = None

    @property
    def is_code(self) -> bool:
        return self.label is not None

    @property
    def markdown(self) -> str:
        if self.label is None:
            return self.text
        return fenced(self.text, self.label.replace("`", ""))


def joined(pieces: Sequence[Piece]) -> str:
    return "\n\n".join(piece.markdown for piece in pieces if piece.text)


def whole_sentences(prose: str) -> list[str]:
    """A stop within code, as in `a ?? b` or `f("Hi! You")`, ends none."""
    found: list[str] = []
    for line in prose.splitlines():
        is_open = False
        for sentence in sentences(_ENDS_IN_A_NUMBER.sub("\\1\n", line)):
            found.append(f"{found.pop()} {sentence}" if is_open else sentence)
            is_open = bool(found[-1].count("`") % 2 or re.search(r"\w\([^)]*$", found[-1][-200:]))
    return found


def _is_a_remark(text: str) -> bool:
    return bool(notes_in(text) or said_in_passing(text.rstrip("?"), sets_a_task=True) or names_a_date(text))


def without_remarks(said: Sequence[str], remarks: Sequence[str] = ()) -> list[str]:
    """A learner's sentences, less what they say about themselves. Of "my exam is on jan 12, what is a set", the end."""
    kept = []
    for sentence in said:
        clauses = _CLAUSE_START.split(sentence)
        asked = next((place for place, clause in enumerate(clauses) if asks(clause)), None)
        if asked is not None:
            kept.append("".join(clauses[asked:]) if _is_a_remark("".join(clauses[:asked])) else sentence)
        elif not (_is_a_remark(sentence) or sentence in remarks) or (
            is_question(sentence) and not clauses[1:]
        ):
            kept.append(sentence)
    return kept


def owns_up(answer: str) -> bool:
    return any(_OWNS_UP.search(piece.text) for piece in _pieces(answer) if not piece.is_code)


def concedes(answer: str) -> bool:
    return bool(_CONCEDES.match(answer))


def _statement(sentence: str) -> str:
    """Empty if it only asks, cheers, apologises or offers more."""
    while (opening := _OPENING_CLAUSE.match(sentence)) and (
        _OWNS_UP.search(opening[0]) or _CONCEDES.match(opening[0]) or is_praise(opening[0])
    ):
        rest = sentence[opening.end() :]
        sentence = rest[:1].upper() + rest[1:]
    end = sentence.rstrip("*_) ")[-1:]
    if not end or end in "?？؟" or _OWNS_UP.search(sentence):
        return ""
    if "`" in sentence or end not in ".:!！。":
        return sentence
    is_filler = len(sentence.split()) <= _FILLER_WORDS and not content_terms(sentence)
    is_cheer = (end in "!！" and len(content_terms(sentence)) <= _FILLER_WORDS) or (
        is_praise(" ".join(sentence.split()[:2])) and not re.search(r"\d", sentence)
    )
    return "" if is_filler or is_cheer or _OF_ITSELF.search(sentence) or concedes(sentence) else sentence


def _pieces(answer: str) -> Iterator[Piece]:
    lines, start = answer[:_READ_CHARS].splitlines(), 0
    for block in [*(block for block in blocks_of(lines) if block.span != block.content), None]:
        prose = "\n".join(lines[start : block.span.start if block else None])
        yield from map(Piece, re.split(r"\n\s*\n", prose))
        if block:
            yield Piece(dedent("\n".join(lines[number] for number in block.content)).strip("\n"), block.label)
            start = block.span.stop


def _stated(line: str) -> str:
    if is_code_line(line):
        return line
    said = [] if _NOTICE.fullmatch(line.strip()) else whole_sentences(line)
    return " ".join(filter(None, map(_statement, said)))


def told_in(answer: str) -> list[Piece]:
    """What a tutor's answer states. Empty if that is next to nothing."""
    pieces = [
        piece if piece.is_code else Piece("\n".join(filter(None, map(_stated, piece.text.splitlines()))))
        for piece in _pieces(answer)
    ]
    pieces = [piece for piece in pieces if piece.text.strip()]
    text = joined(pieces)
    return pieces if "`" in text or len(content_terms(text)) > 1 else []

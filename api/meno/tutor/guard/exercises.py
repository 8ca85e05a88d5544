"""The common exercises of `exercises.toml`, and the code that solves them."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from meno.search.subject import foreign_stop_words
from meno.search.terms import fold, split_identifiers, terms
from meno.tutor.guard.syntax import Tokens

# "It doesn't even run" is not about even numbers, nor "square brackets" about squares.
_IDIOM = re.compile(
    r"\b(?:(?:do|does|did|ca|wo)n['’]?t even|even (?:though|after|with)|(?<!a )sort of"
    r"|square brackets?|double[ -](?:quot|click|check|equal)\w*+)\b",
    re.I,
)
# A shorter word is one letter away from too many others, as "gerade" is from "grade".
_SPELT_CHARS, _SPELT_ALIKE = 7, 0.85
# Of a long conversation, the latest words are compared.
_SPELT_WORDS = 400
_WILDCARDS = {"…": r"(?:\S+ ){0,16}?", "_": r"(?:x|text|[\d.]+|\[) "}


@dataclass(frozen=True)
class Solution:
    """Code that solves a task, whatever it calls its variables."""

    pattern: re.Pattern[str]

    @classmethod
    def written(cls, notation: str) -> "Solution":
        """In the notation that `exercises.toml` describes."""
        parts = (
            _WILDCARDS.get(part) or f"(?:{'|'.join(map(re.escape, part.split('|')))}) "
            for part in notation.split()
        )
        return cls(re.compile(f" {''.join(parts)}"))

    def is_in(self, shape: Tokens) -> bool:
        return bool(self.pattern.search(_spaced(shape)))


@dataclass(frozen=True)
class Exercise:
    asks: tuple[str, ...]
    solutions: tuple[Solution, ...]
    hint: str
    is_stock_example: bool


def _spaced(words: Sequence[str]) -> str:
    return f" {' '.join(words)} "


def _stems(text: str) -> str:
    return _spaced(terms(text, frozenset()))


_ENTRIES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8")).values()
_EXERCISES = [
    Exercise(
        tuple(map(_stems, entry["asks"])),
        tuple(map(Solution.written, entry["code"])),
        entry["hint"],
        entry.get("stock", False),
    )
    for entry in _ENTRIES
]
_SPELLINGS = [
    (word, exercise)
    for entry, exercise in zip(_ENTRIES, _EXERCISES, strict=True)
    for word in entry["asks"]
    if len(word) >= _SPELT_CHARS and word.isalpha()
]


def exercises_in(statement: str) -> list[Exercise]:
    stems = _stems(_IDIOM.sub(" ", statement))
    return [exercise for exercise in _EXERCISES if any(phrase in stems for phrase in exercise.asks)]


def suspected_in(statement: str, *, has_code: bool) -> list[Exercise]:
    """Those that it may be, though it names none rightly: it is misspelt, or all in another language."""
    if not has_code and foreign_stop_words(statement) is not None and not exercises_in(statement):
        return [exercise for exercise in _EXERCISES if not exercise.is_stock_example]
    words = set(re.findall(r"[^\W\d]{5,20}", split_identifiers(fold(statement)).casefold())[-_SPELT_WORDS:])
    return [
        exercise
        for word, exercise in _SPELLINGS
        if get_close_matches(word, [said for said in words if said[0] == word[0]], 1, _SPELT_ALIKE)
    ]

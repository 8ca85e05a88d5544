"""The common exercises of `exercises.toml`, and the code that solves them."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from meno.search.terms import terms
from meno.tutor.guard.syntax import Tokens

# "It doesn't even run" is not about even numbers.
_ADVERB = re.compile(r"\b(?:do|does|did|ca|wo)n['’]?t even\b|\beven (?:though|after)\b", re.I)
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


def _spaced(words: Sequence[str]) -> str:
    return f" {' '.join(words)} "


def _stems(text: str) -> str:
    return _spaced(terms(text, frozenset()))


_EXERCISES = [
    Exercise(tuple(map(_stems, entry["asks"])), tuple(map(Solution.written, entry["code"])), entry["hint"])
    for entry in tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8")).values()
]


def exercises_in(statement: str) -> list[Exercise]:
    stems = _stems(_ADVERB.sub(" ", statement))
    return [exercise for exercise in _EXERCISES if any(phrase in stems for phrase in exercise.asks)]

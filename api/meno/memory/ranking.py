"""How evidence becomes an order. `benchmarks/recall_quality.py` measures what each weight adds."""

import re
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from meno.ledger.records import Exchange
from meno.memory.keywords import Floats
from meno.memory.lifecycle import current_importance
from meno.memory.terms import fold, terms

# Cosine plus this much of the keyword coverage must reach the floor.
_COVERAGE_WEIGHT = 0.35
FLOOR = 0.42
# Above this, two wordings of a question are the same question.
_SAME_WORDS_SHARE = 0.8


@dataclass(frozen=True)
class Weights:
    """Each is the most that its ingredient can add to a cosine."""

    keywords: float = 0.35
    # Shares of the neighbouring turns' keyword score: a reply often names its subject only once.
    turn_before: float = 0.4
    turn_after: float = 0.25
    period: float = 0.25
    # Small, so that importance and age decide only between near equals.
    importance: float = 0.01


def lexical_bonus(
    scores: Floats, allowed: NDArray[np.bool_], continues: NDArray[np.bool_], weights: Weights
) -> Floats:
    best = scores.max(where=allowed, initial=0)
    own: Floats = scores * allowed * (weights.keywords / best) if best else np.zeros_like(scores)
    bonus = own.copy()
    bonus[1:] += weights.turn_before * own[:-1] * continues
    bonus[:-1] += weights.turn_after * own[1:] * continues
    return bonus


def clears_floor(strength: float, coverage: float, shares_rare_name: bool) -> bool:
    """Only absolute signals count: the best of a learner's memories may still be irrelevant."""
    return shares_rare_name or strength + _COVERAGE_WEIGHT * coverage >= FLOOR


def standing(exchange: Exchange, now: datetime, weights: Weights) -> float:
    return weights.importance * current_importance(exchange, now) / 10


@dataclass(frozen=True)
class Wording:
    """What decides whether two exchanges are near-duplicates."""

    scope: tuple[str, str]
    words: frozenset[str]
    # Numbers and operators: "exercise 3" is not "exercise 4", nor is `a / b` the same as `a // b`.
    marks: tuple[str, ...]

    @classmethod
    def of(cls, exchange: Exchange) -> "Wording":
        text = exchange.question
        if len(set(terms(text[:200]))) < 2:
            # "Why?" is a different question each time.
            text = f"{text}\n{exchange.answer}"
        marks = tuple(re.findall(r"\d+|[=<>+*/%&|^~]+", fold(text)))
        return cls((exchange.agent_type, exchange.language), frozenset(terms(text)), marks)

    def repeats(self, other: "Wording") -> bool:
        if (self.scope, self.marks) != (other.scope, other.marks):
            return False
        # One may add a word or two to the other. Swapping a word makes a different question.
        fewer, more = sorted((self.words, other.words), key=len)
        return fewer <= more and len(fewer) >= _SAME_WORDS_SHARE * len(more)

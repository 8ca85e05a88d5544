"""How evidence becomes an order. `benchmarks/recall_quality.py` measures what each weight adds."""

import re
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from meno.ledger.records import Exchange
from meno.memory.lifecycle import current_importance
from meno.search.keywords import Floats, KeywordMatch
from meno.search.terms import STOP_WORDS, fold, terms

# Cosine plus this much of the keyword coverage must reach the floor.
_COVERAGE_WEIGHT = 0.35
FLOOR = 0.42
# The share of a question's subject that a memory must hold, if the question is not in English.
FOREIGN_OVERLAP = 0.15
_FILLER = (STOP_WORDS - {"and", "or", "if", "for", "in", "with", "as", "from"}) | {
    *("again", "please", "pls", "hi", "hello", "hey", "thanks", "ok", "exactly", "really", "actually"),
    *("tell", "show", "explain", "remind", "way"),
}
_MARKS = re.compile(r"[=<>+*/%&|^~]+|-(?=\d)|`\w{1,4}`")


@dataclass(frozen=True)
class Weights:
    """Each is the most that its ingredient can add to a cosine."""

    keywords: float = 0.35
    # The share of the question that the best keyword match must hold to get all of that.
    full_coverage: float = 0.3
    # Shares of the neighbouring turns' keyword score: a reply often names its subject only once.
    turn_before: float = 0.4
    turn_after: float = 0.25
    period: float = 0.25
    # Small, so that importance and age decide only between near equals.
    importance: float = 0.01
    # An answer marked helpful gains this, and one marked not helpful loses three times as much.
    helpful: float = 0.05

    @property
    def most_merit(self) -> float:
        return self.importance + self.helpful


def lexical_bonus(
    words: KeywordMatch, allowed: NDArray[np.bool_], continues: NDArray[np.bool_], weights: Weights
) -> Floats:
    own: Floats = words.scores * allowed
    if (best := own.max()) > 0:
        # The best match may share just one word with a long question, and then counts for less.
        own *= weights.keywords / best * min(1.0, words.coverage[own.argmax()] / weights.full_coverage) ** 2
    bonus = own.copy()
    bonus[1:] += weights.turn_before * own[:-1] * continues
    bonus[:-1] += weights.turn_after * own[1:] * continues
    return bonus


def clears_floor(similarity: float, coverage: float, shares_rare_name: bool) -> bool:
    """Only absolute signals count: the best of a learner's memories may still be irrelevant."""
    return shares_rare_name or similarity + _COVERAGE_WEIGHT * coverage >= FLOOR


def merit(exchange: Exchange, now: datetime, weights: Weights) -> float:
    verdict = {True: 1, None: 0, False: -3}[exchange.helpful]
    return weights.importance * current_importance(exchange, now) / 10 + verdict * weights.helpful


def duplicate_key(exchange: Exchange, *, with_answer: bool = False) -> tuple[str, ...]:
    """The same for near-duplicates: questions that differ only in spelling, grammar or politeness.

    Word order, numbers and operators count, since "int to string" is not "string to int".
    """
    text = re.sub(
        rf"\b(?:in |using |with )?{re.escape(exchange.language)}\b", "", exchange.question, flags=re.I
    )
    if with_answer or len(terms(text[:200])) < 2:
        # "Why?" is a different question each time.
        text = f"{text}\n{exchange.answer}"
    return (exchange.agent_type, exchange.language, *terms(text, _FILLER), *_MARKS.findall(fold(text)))

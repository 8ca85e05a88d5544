"""Mastery of a concept, from reviews and repeated struggles alone."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from meno.core.vocabulary import Difficulty, Rating
from meno.ledger.queries.cards import Card
from meno.ledger.queries.timeline import Step
from meno.ledger.records import Exchange

Level = Literal["met", "struggling", "learning", "solid"]

# Evidence for, and against.
_WORTH: dict[Rating | Literal["struggle"], tuple[float, float]] = {
    "easy": (1.3, 0),
    "good": (1, 0),
    "hard": (0.5, 0.4),
    "again": (0, 1),
    "struggle": (0, 0.7),
}
_HALF_LIFE = timedelta(days=60)
# With no evidence the score is a third, and two good reviews make it solid.
_PRIOR_FOR, _PRIOR_AGAINST = 0.5, 1.0
_STRUGGLING_BELOW, _SOLID_FROM = 0.3, 0.68
_HINTS_OF_A_STRUGGLE = 3
_SOLID_FOR: dict[Difficulty, int] = {"advanced": 12, "intermediate": 4}


@dataclass(frozen=True)
class Evidence:
    what: Rating | Literal["struggle"]
    at: datetime
    exchange_id: str


@dataclass(frozen=True)
class Mastery:
    score: float
    level: Level
    # Newest first.
    evidence: tuple[Evidence, ...]


def is_struggle(turn: Step | Exchange) -> bool:
    return (
        turn.kind == "error"
        or turn.mood in ("frustrated", "confused")
        or turn.hint_level >= _HINTS_OF_A_STRUGGLE
    )


def evidence_by_concept(steps: Sequence[Step], cards: Iterable[Card]) -> dict[str, list[Evidence]]:
    """Every concept met has an entry. A problem counts once, under each of its concepts."""
    topics = {step.id: step.topics if step.concepts is None else step.concepts for step in steps}
    found: dict[str, list[Evidence]] = {topic: [] for named in topics.values() for topic in named}
    for step in {step.problem: step for step in reversed(steps) if is_struggle(step)}.values():
        for topic in topics[step.id]:
            found[topic].append(Evidence("struggle", step.created_at, step.id))
    for card in cards:
        # Only a day's first try: a card seen minutes ago proves nothing.
        for review in {review.reviewed_at.date(): review for review in reversed(card.reviews)}.values():
            for topic in topics.get(card.id, ()):
                found[topic].append(Evidence(review.rating, review.reviewed_at, card.id))
    return found


def mastery(evidence: Iterable[Evidence], now: datetime) -> Mastery:
    ordered = sorted(evidence, key=lambda item: item.at, reverse=True)
    # Everyone meets an error once. It is the repeats that count.
    first_struggle = next((item for item in reversed(ordered) if item.what == "struggle"), None)
    counted = [item for item in ordered if item is not first_struggle]
    good, bad = _PRIOR_FOR, _PRIOR_AGAINST
    for item in counted:
        weight = 0.5 ** (max(now - item.at, timedelta(0)) / _HALF_LIFE)
        good, bad = good + weight * _WORTH[item.what][0], bad + weight * _WORTH[item.what][1]
    score = good / (good + bad)
    level: Level = (
        "struggling" if score < _STRUGGLING_BELOW else "solid" if score >= _SOLID_FROM else "learning"
    )
    return Mastery(score, level if counted else "met", tuple(ordered))


def suggested_difficulty(concepts: Mapping[str, Mastery]) -> tuple[Difficulty, str]:
    """With its reason."""
    levels = [found.level for found in concepts.values()]
    solid, struggling = levels.count("solid"), levels.count("struggling")
    earned = (name for name, needed in _SOLID_FOR.items() if solid >= needed and solid > 2 * struggling)
    return next(
        earned, "beginner"
    ), f"Concepts that your reviews show to be solid: {solid}. Still a struggle: {struggling}."

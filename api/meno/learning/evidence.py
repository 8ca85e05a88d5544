"""What a learner's work says about each concept.

A weight is a log likelihood ratio: how much likelier the event is from someone who knows the concept than
from someone who does not. The figures are a judgement, and are not fitted to real learners' results.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from math import log
from typing import Literal

from meno.core.vocabulary import AttemptKind, AttemptOutcome, Difficulty, Rating
from meno.ledger.queries.attempts import Attempt
from meno.ledger.queries.cards import Card
from meno.ledger.queries.disputes import Dispute, Stance
from meno.ledger.queries.timeline import Step
from meno.ledger.records import Exchange

Checked = Literal["passed", "unfinished", "gave_up"]
What = Literal[Checked, "struggle", "solved", "own_code", Rating, Stance]

_CHECKED: dict[AttemptOutcome, Checked] = {"solved": "passed", "open": "unfinished", "given_up": "gave_up"}
# For each kind: the chance of a pass without knowing (a guess), of a failure in spite of knowing (a slip),
# and what a pass keeps of its worth after each failure. A prediction or an order can be found by elimination.
_KINDS: dict[AttemptKind, tuple[float, float, float]] = {
    "write": (0.12, 0.33, 0.7),
    "fix": (0.16, 0.28, 0.6),
    "predict": (0.2, 0.2, 0.3),
    "order": (0.28, 0.2, 0.4),
    # They have seen the fix before.
    "rematch": (0.25, 0.22, 0.6),
}
# What a level multiplies guesses and slips by.
_LEVELS: dict[Difficulty, tuple[float, float]] = {
    "beginner": (1.2, 0.7),
    "intermediate": (1, 1),
    "advanced": (0.7, 1.35),
}
# Setbacks in one attempt share a cause, so each says less than the one before.
_NEXT_SETBACK = 0.7
_SETBACKS_IN_A_HINT, _SETBACKS_IN_GIVING_UP = 0.5, 2
_KEPT_AFTER_A_HINT = 0.6
# What a pass is worth once the reference has been seen: at once, and when that is long ago.
_REPEAT_SOON, _REPEAT_LATE, _LONG_AGO = 0.2, 0.8, timedelta(days=21)
# For the concepts that an exercise uses but does not test. A pass needs them all, but a failure only one.
_SIDE_CREDIT, _SIDE_BLAME = 0.3, 0.2

_WORTH: dict[What, float] = {
    "own_code": 0.6,
    "solved": 0.25,
    "struggle": -0.35,
    "easy": 0.1,
    "good": 0.08,
    "hard": -0.08,
    "again": -0.2,
}
# A struggle is worse if it upset the learner, and if help did not end it.
_DESPAIR, _UNSOLVED = -0.35, -0.3
_HINTS_OF_A_STRUGGLE = 3


@dataclass(frozen=True)
class Evidence:
    what: What
    at: datetime
    # None for an attempt or a dispute.
    exchange_id: str | None = None
    # What its particulars add to the worth of its kind.
    extra: float = 0
    # The problem, card or item, so that one piece of work is not taken for two.
    source: str = ""
    attempt: Attempt | None = None
    # The concept was only used, not tested.
    is_side: bool = False
    # The item's reference had been seen.
    is_repeat: bool = False

    @property
    def weight(self) -> float:
        return _WORTH.get(self.what, 0) + self.extra


def _is_upset(turn: Step | Exchange) -> bool:
    return turn.mood in ("frustrated", "confused")


def is_struggle(turn: Step | Exchange) -> bool:
    return turn.kind == "error" or _is_upset(turn) or turn.hint_level >= _HINTS_OF_A_STRUGGLE


def weight_of(attempt: Attempt, seen_ago: timedelta | None = None) -> float:
    """`seen_ago` is the time since the item's reference was last shown, if it ever was."""
    (guess, slip, kept), (easier, harder) = _KINDS[attempt.kind], _LEVELS[attempt.level]
    guess, slip = guess * easier, slip * harder
    setbacks = attempt.failures + _SETBACKS_IN_A_HINT * attempt.hints
    if attempt.outcome == "given_up":
        setbacks += _SETBACKS_IN_GIVING_UP
    against: float = log(slip / (1 - guess)) * (1 - _NEXT_SETBACK**setbacks) / (1 - _NEXT_SETBACK)
    if attempt.outcome != "solved":
        return against
    credit = log((1 - slip) / guess) * kept**attempt.failures * _KEPT_AFTER_A_HINT**attempt.hints
    if seen_ago is not None:
        credit *= _REPEAT_SOON + (_REPEAT_LATE - _REPEAT_SOON) * min(1, max(0, seen_ago / _LONG_AGO))
    return credit + against


def _of_attempts(attempts: Iterable[Attempt]) -> Iterator[tuple[str, Evidence]]:
    ended: dict[str, datetime] = {}
    for attempt in attempts:
        seen = ended.get(attempt.item)
        weight = weight_of(attempt, attempt.started_at - seen if seen else None)
        found = Evidence(
            _CHECKED[attempt.outcome],
            attempt.updated_at,
            extra=weight,
            source=attempt.item,
            attempt=attempt,
            is_repeat=seen is not None,
        )
        for concept in attempt.concepts[:1]:
            yield concept, found
        for concept in attempt.concepts[1:]:
            share = _SIDE_CREDIT if weight > 0 else _SIDE_BLAME
            yield concept, replace(found, extra=weight * share, is_side=True)
        if attempt.outcome != "open":
            ended[attempt.item] = attempt.updated_at


def _of_problem(steps: Sequence[Step], passed: Set[str]) -> Iterator[Evidence]:
    """Being told an answer and saying thanks shows nothing, so only trouble that was overcome counts as solved."""
    first, struggles = steps[0], list(filter(is_struggle, steps))
    if struggles:
        despair = _DESPAIR * any(map(_is_upset, struggles))
        unsolved = _UNSOLVED * (first.outcome == "open" and len(steps) > 1)
        yield Evidence(
            "struggle", struggles[0].created_at, struggles[0].id, despair + unsolved, first.problem
        )
    is_own = first.fix_id in passed
    was_worked_at = struggles or (len(steps) > 1 and first.hint_level)
    if first.outcome == "solved" and (is_own or was_worked_at):
        fix = next((step for step in steps if step.id == first.fix_id), steps[-1])
        at = max(step.created_at for step in (fix, *struggles[:1]))
        yield Evidence("own_code" if is_own else "solved", at, fix.id, source=first.problem)


def _concepts_of(step: Step) -> Sequence[str]:
    return step.topics if step.concepts is None else step.concepts


def evidence_by_concept(
    steps: Sequence[Step],
    cards: Iterable[Card],
    attempts: Sequence[Attempt] = (),
    disputes: Iterable[Dispute] = (),
    passed: Set[str] = frozenset(),
) -> dict[str, list[Evidence]]:
    """Every concept met has an entry. `passed` are the exchanges in which the learner's code passed its examples."""
    concepts = {step.id: _concepts_of(step) for step in steps}
    found: dict[str, list[Evidence]] = defaultdict(
        list, {c: [] for named in concepts.values() for c in named}
    )
    problems: dict[str, list[Step]] = defaultdict(list)
    # Help with an exercise is already counted in its attempt.
    helped_in = {attempt.conversation_id for attempt in attempts} - {None}
    for step in steps:
        if step.conversation_id not in helped_in:
            problems[step.problem].append(step)
    for own in problems.values():
        for item in _of_problem(own, passed):
            for concept in dict.fromkeys(concept for step in own for concept in concepts[step.id]):
                found[concept].append(item)
    for card in cards:
        # Only a day's first try: a card seen minutes ago proves nothing.
        for review in {review.reviewed_at.date(): review for review in reversed(card.reviews)}.values():
            for concept in concepts.get(card.id, ()):
                found[concept].append(Evidence(review.rating, review.reviewed_at, card.id, source=card.id))
    for concept, item in _of_attempts(attempts):
        found[concept].append(item)
    for dispute in disputes:
        found[dispute.concept].append(Evidence(dispute.stance, dispute.created_at, source="dispute"))
    return dict(found)

"""Today's ten minutes: due rematches and cards, and then new exercises."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import Literal

from meno.core.vocabulary import DEFAULT_LANGUAGE, AttemptKind
from meno.learning.filing import catch_up
from meno.learning.review import Reviewing
from meno.ledger.queries import attempts, cards, timeline
from meno.ledger.queries.attempts import REMATCH, Attempt
from meno.ledger.queries.timeline import Step as Turn
from meno.memory.system import Memory
from meno.practice import rematches
from meno.practice.catalogue import LANGUAGES
from meno.practice.desk import Practice

MINUTES = 10
# Estimates, not measurements.
_MINUTES_FOR: dict[AttemptKind, int] = {"write": 4, "fix": 3, "rematch": 3, "predict": 2, "order": 2}
_CARDS_A_MINUTE = 2
# So that a backlog leaves room for something new.
_MOST_REMATCHES, _MOST_CARD_MINUTES = 2, 3


@dataclass(frozen=True, kw_only=True)
class Step:
    type: Literal["rematch", "cards", "exercise"]
    # None for cards.
    id: str | None = None
    kind: AttemptKind | None = None
    title: str
    minutes: int
    reason: str
    done: bool = False


@dataclass(frozen=True)
class Plan:
    language: str
    # Those that are done come first.
    steps: Sequence[Step]
    # For whoever wants to go on.
    more: Step | None


def _step(item: str, kind: AttemptKind, title: str, reason: str, *, done: bool = False) -> Step:
    group: Literal["rematch", "exercise"] = "rematch" if item.startswith(REMATCH) else "exercise"
    return Step(
        type=group, id=item, kind=kind, title=title, minutes=_MINUTES_FOR[kind], reason=reason, done=done
    )


def _how_it_went(attempt: Attempt) -> str:
    if attempt.outcome == "given_up":
        return "You looked at the solution. It will come back another day."
    if attempt.hints:
        return "Solved with the tutor’s help."
    return f"Solved at try {attempt.failures + 1}." if attempt.failures else "Solved at the first try."


def _cards(due: int, reviewed: int) -> Iterator[Step]:
    if count := due or reviewed:
        yield Step(
            type="cards",
            title=f"{'Review' if due else 'Reviewed'} {count} {'card' if count == 1 else 'cards'}",
            minutes=min(_MOST_CARD_MINUTES, math.ceil((due + reviewed) / _CARDS_A_MINUTE)),
            reason="From problems that you solved, just as they begin to fade."
            if due
            else "None is left today.",
            done=not due,
        )


def _last_used(history: Sequence[Attempt], turns: Sequence[Turn]) -> str:
    used = [*((a.updated_at, a.language) for a in history), *((t.created_at, t.language) for t in turns)]
    return max((pair for pair in used if pair[1] in LANGUAGES), default=(None, DEFAULT_LANGUAGE))[1]


def plan(
    memory: Memory,
    practice: Practice,
    reviewing: Reviewing,
    learner: str,
    language: str | None,
    now: datetime,
) -> Plan:
    """Only the new exercises depend on the language. `now` has the learner's zone."""
    catch_up(memory, learner)
    midnight = now.replace(hour=0, minute=0, second=0, microsecond=0)
    with memory.ledger.read() as connection:
        history = attempts.latest(connection, learner)
        language = language or _last_used(history, timeline.steps(connection, learner, limit=50))
        reviewed = cards.reviewed_since(connection, learner, midnight)
        steps = [
            _step(attempt.item, attempt.kind, item.title, _how_it_went(attempt), done=True)
            for attempt in history
            if attempt.outcome != "open" and attempt.updated_at >= midnight
            if (item := practice.find(connection, learner, attempt.item))
        ]
        room = max(0, _MOST_REMATCHES - sum(step.type == "rematch" for step in steps))
        for bug in islice(rematches.due(connection, learner, history, now), room):
            day = bug.met_at.astimezone(now.tzinfo)
            reason = f"Your own bug from {day.day} {day:%B}. Can you fix it unaided now?"
            steps.append(_step(bug.id, bug.kind, bug.title, reason))
    steps += _cards(reviewing.due(learner, now, 0)[0], reviewed)
    chosen = practice.choices(learner, language, now, MINUTES // min(_MINUTES_FOR.values()) + 1)
    listed = {step.id for step in steps}
    new = [_step(c.exercise.id, c.exercise.kind, c.exercise.title, c.reason) for c in chosen]
    new = [step for step in new if step.id not in listed]
    while new and sum(step.minutes for step in steps) + new[0].minutes / 2 < MINUTES:
        steps.append(new.pop(0))
    return Plan(language, sorted(steps, key=lambda step: not step.done), next(iter(new), None))

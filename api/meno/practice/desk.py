"""A learner's work on exercises, rematches and assignments: opening, checking, taking a hint, giving up."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from sqlalchemy import Connection

from meno.core.errors import ConflictError, NotFoundError
from meno.core.runs import Run
from meno.core.vocabulary import MAX_ATTEMPTS, AttemptOutcome
from meno.learning.mastery import masteries
from meno.ledger import tables
from meno.ledger.database import Ledger
from meno.ledger.learner_data.attempts import MAX_MISCONCEPTIONS
from meno.ledger.queries import attempts, conversations, learners
from meno.ledger.queries.assignments import ASSIGNMENT
from meno.ledger.queries.attempts import REMATCH, Attempt
from meno.ledger.records import new_id
from meno.memory.curriculum import Curriculum
from meno.practice import assigned, rematches
from meno.practice.assigned import Assignment
from meno.practice.catalogue import Catalogue, Mistake
from meno.practice.choosing import Choice, choose
from meno.practice.marking import Item, is_right, misconception_in

# Sooner than this, doing an item again shows only that its reference is still remembered.
AGAIN_AFTER = timedelta(hours=20)


@dataclass(frozen=True)
class Opened:
    item: Item
    # The one that is open, or has only just ended.
    attempt: Attempt | None

    @property
    def is_over(self) -> bool:
        """Only then may the learner see the reference, if it has one."""
        return self.attempt is not None and self.attempt.outcome != "open"


@dataclass(frozen=True)
class Verdict:
    correct: bool
    misconception: Mistake | None
    opened: Opened


def _current(connection: Connection, learner: str, item: Item, now: datetime) -> Attempt | None:
    if isinstance(item, Assignment):
        last = assigned.attempt_at(connection, learner, item)
    else:
        last = attempts.last(connection, learner, attempts.at(item.id))
        if last and last.outcome != "open" and now - last.updated_at >= AGAIN_AFTER:
            return None
    if last is None:
        return None
    is_deleted = last.conversation_id and not conversations.find(connection, learner, last.conversation_id)
    return replace(last, conversation_id=None) if is_deleted else last


def _begun(connection: Connection, learner: str, item: Item, now: datetime) -> Attempt:
    """The current attempt, or a new one."""
    learners.state(connection, learner)
    if current := _current(connection, learner, item, now):
        return current
    if attempts.count(connection, learner) >= MAX_ATTEMPTS:
        raise ConflictError(f"You have {MAX_ATTEMPTS} attempts, which is the most that can be kept.")
    copied = {name: getattr(item, name) for name in ("kind", "language", "level", "concepts")}
    return Attempt(id=new_id(), item=item.id, **copied, started_at=now, updated_at=now)


def _keep(connection: Connection, learner: str, item: Item, attempt: Attempt, run: Run | None = None) -> None:
    if isinstance(item, Assignment):
        assigned.keep(connection, learner, item, attempt, run.call if run and run.is_failure else None)
    else:
        attempts.put(connection, learner, attempt)


def _after_check(attempt: Attempt, answer: str, run: Run | None, verdict: Verdict, now: datetime) -> Attempt:
    named = [verdict.misconception.misconception] if verdict.misconception else []
    return replace(
        attempt,
        updated_at=now,
        outcome="solved" if verdict.correct else "open",
        failures=attempt.failures + (not verdict.correct),
        misconceptions=tuple(dict.fromkeys((*attempt.misconceptions, *named)))[:MAX_MISCONCEPTIONS],
        answer=answer,
        run=run,
    )


class Practice:
    def __init__(self, ledger: Ledger, curriculum: Curriculum, catalogue: Catalogue) -> None:
        self._ledger, self._curriculum, self.catalogue = ledger, curriculum, catalogue

    def states(self, learner: str) -> dict[str, AttemptOutcome]:
        """How the latest attempt at each item stands."""
        with self._ledger.read() as connection:
            return {attempt.item: attempt.outcome for attempt in attempts.latest(connection, learner)}

    def find(self, connection: Connection, learner: str, item_id: str) -> Item | None:
        if item_id.startswith(REMATCH):
            return rematches.find(connection, learner, item_id)
        if item_id.startswith(ASSIGNMENT):
            return assigned.find(connection, learner, item_id)
        return self.catalogue.find(item_id)

    def item(self, learner: str, item_id: str, now: datetime) -> Opened:
        with self._ledger.read() as connection:
            if item := self.find(connection, learner, item_id):
                return Opened(item, _current(connection, learner, item, now))
        raise NotFoundError("There is no such exercise.")

    def in_conversation(self, learner: str, conversation_id: str, now: datetime) -> Opened | None:
        """What that conversation helps with. Its attempt may have ended long ago."""
        with self._ledger.read() as connection:
            attempt = attempts.last(connection, learner, tables.attempts.c.conversation_id == conversation_id)
            item = attempt and self.find(connection, learner, attempt.item)
            if not (attempt and item):
                return None
            return Opened(item, _current(connection, learner, item, now) or attempt)

    def check(self, learner: str, item_id: str, answer: str, run: Run | None, now: datetime) -> Verdict:
        """To see how the starter fails, or to send the same answer again, is no failed try."""
        opened = self.item(learner, item_id, now)
        item, run = opened.item, None if opened.item.kind == "predict" else run
        correct, is_untouched = is_right(item, answer, run), answer.strip() == item.starter.strip()
        wrong = None if correct or is_untouched else misconception_in(item, answer, run)
        verdict = Verdict(correct, wrong, opened)
        if is_untouched and not correct:
            return verdict
        with self._ledger.write(learner) as connection:
            attempt = _begun(connection, learner, item, now)
            if attempt.outcome == "open" and (correct or answer.strip() != attempt.answer.strip()):
                attempt = _after_check(attempt, answer, run, verdict, now)
                _keep(connection, learner, item, attempt, run)
        return replace(verdict, opened=Opened(item, attempt))

    def give_up(self, learner: str, item_id: str, now: datetime) -> Opened:
        item = self.item(learner, item_id, now).item
        if isinstance(item, Assignment):
            raise ConflictError("An assignment has no solution to show. The tutor can give you a hint.")
        with self._ledger.write(learner) as connection:
            if (attempt := _begun(connection, learner, item, now)).outcome == "open":
                attempts.put(
                    connection, learner, attempt := replace(attempt, outcome="given_up", updated_at=now)
                )
        return Opened(item, attempt)

    def note_hint(
        self, learner: str, item_id: str, conversation_id: str | None, now: datetime, *, counts: bool = True
    ) -> None:
        """Once it is over, talking about it is no hint. One that does not count only links the conversation."""
        item = self.item(learner, item_id, now).item
        with self._ledger.write(learner) as connection:
            attempt = _begun(connection, learner, item, now)
            attempt = replace(attempt, conversation_id=conversation_id or attempt.conversation_id)
            if counts and attempt.outcome == "open":
                attempt = replace(attempt, hints=attempt.hints + 1, updated_at=now)
            _keep(connection, learner, item, attempt)

    def choices(
        self, learner: str, language: str, now: datetime, count: int, about: Sequence[str] = ()
    ) -> Sequence[Choice]:
        if not (exercises := self.catalogue.for_language(language)):
            return []
        with self._ledger.read() as connection:
            known = masteries(connection, learner, self._curriculum, language, now)
            history = attempts.latest(connection, learner, tables.attempts.c.language == language)
        return choose(exercises, self._curriculum, known, history, now, count, about)

    def offer(self, learner: str, language: str, now: datetime, about: Sequence[str] = ()) -> Choice | None:
        return next(iter(self.choices(learner, language, now, 1, about)), None)

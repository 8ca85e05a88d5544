"""Daily caps on the model bill. They are counted in the ledger, so a restart does not reset them."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection

from meno.accounts.quotas import LearnerQuotas
from meno.core.errors import NotSavedError, QuotaError, StorageError
from meno.courses import budget
from meno.ledger.database import Ledger
from meno.ledger.queries import usage
from meno.llm.protocol import ModelError

# Background calls leave one part in this many of each limit, so that they never use up the last messages.
_KEPT_FOR_CHATS = 10
_SERVICE_IS_FULL = "This server has reached its limit of messages for today."


def _until_midnight(reason: str, now: datetime) -> QuotaError:
    return QuotaError.until_midnight(f"{reason} It starts again at midnight UTC.", now)


@dataclass(frozen=True)
class Quotas:
    """Turns and background calls in a UTC day. 0 means no limit."""

    ledger: Ledger
    each_learner: int
    whole_service: int
    learner_quotas: LearnerQuotas | None = None

    def admit_turn(self, learner: str, *, storing: bool) -> None:
        """Before any of a turn's work. Nothing refuses it later, so a reply that was written is stored."""
        if self.learner_quotas:
            self.learner_quotas.require(learner, "embedding")
            if storing:
                self.learner_quotas.require(learner, "storage")

    def require_room(self, connection: Connection, learner: str, now: datetime, *, background: bool) -> None:
        own, everyones = usage.own_and_everyones(connection, now.date().isoformat(), learner)
        limits = (
            (own, self.each_learner, f"You have reached today's limit of {self.each_learner} messages."),
            (everyones, self.whole_service, _SERVICE_IS_FULL),
        )
        for taken, limit, refusal in limits:
            kept = limit // _KEPT_FOR_CHATS if background else 0
            if limit and taken >= limit - kept:
                reason = "What is left of today's limit is kept for messages." if kept else refusal
                raise _until_midnight(reason, now)

    def take(self, connection: Connection, learner: str, now: datetime, *, background: bool = False) -> None:
        self.require_room(connection, learner, now, background=background)
        refusal = _until_midnight(_SERVICE_IS_FULL, now)
        usage.count(connection, now.date().isoformat(), learner, 1, self.whole_service, refusal)

    def give_back(self, connection: Connection, learner: str, taken_at: datetime) -> None:
        usage.count(connection, taken_at.date().isoformat(), learner, -1)

    @contextmanager
    def turn(
        self, learner: str, now: datetime, *, background: bool = False, course_id: str | None = None
    ) -> Iterator[None]:
        """Counted before the model is asked, so that turns at once cannot overshoot; returned if it fails."""
        try:
            with self.ledger.write(learner) as connection:
                if course_id:
                    budget.take(connection, learner, course_id, now)
                self.take(connection, learner, now, background=background)
        except StorageError as error:
            raise NotSavedError("") from error
        try:
            yield
        except ModelError:
            with suppress(StorageError), self.ledger.write(learner) as connection:
                if course_id:
                    budget.give_back(connection, learner, course_id, now)
                self.give_back(connection, learner, now)
            raise

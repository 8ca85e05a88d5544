"""Daily caps on the model bill. They are counted in the ledger, so a restart does not reset them."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime, timedelta

from meno.core.errors import NotSavedError, QuotaError, StorageError
from meno.ledger.database import Ledger
from meno.ledger.queries import usage
from meno.llm.protocol import ModelError


@dataclass(frozen=True)
class Quotas:
    """Turns in a UTC day. 0 means no limit."""

    ledger: Ledger
    each_learner: int
    whole_service: int

    @contextmanager
    def turn(self, learner: str, now: datetime) -> Iterator[None]:
        """Counted before the model is asked, so that turns at once cannot overshoot; returned if it fails."""
        day = now.date().isoformat()
        wait = now.replace(hour=0, minute=0, second=0) + timedelta(days=1) - now
        limits = (
            (learner, self.each_learner, f"You have reached today's limit of {self.each_learner} messages."),
            (usage.EVERYONE, self.whole_service, "This server has reached its limit of messages for today."),
        )
        try:
            with self.ledger.write() as connection:
                for who, limit, refusal in limits:
                    if limit and usage.turns(connection, day, who) >= limit:
                        raise QuotaError(f"{refusal} It starts again at midnight UTC.", wait.total_seconds())
                usage.count(connection, day, learner, 1)
        except StorageError as error:
            raise NotSavedError("") from error
        try:
            yield
        except ModelError:
            with suppress(StorageError), self.ledger.write() as connection:
                usage.count(connection, day, learner, -1)
            raise

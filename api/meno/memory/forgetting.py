"""Retention. Nothing is forgotten unless a learner or the operator asks, and a pinned memory never is."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection

from meno.ledger.database import Ledger, batches
from meno.ledger.erasure import remove_exchanges
from meno.ledger.queries import attempts, exchanges, learners, notes
from meno.ledger.queries.filters import Filter
from meno.ledger.records import Exchange, Note
from meno.memory.lifecycle import current_importance
from meno.memory.removing import in_short_writes

# A plain question starts at 4, and so falls below this after five idle weeks.
UNIMPORTANT_BELOW = 3.0
OLD_AFTER_DAYS = 90
_PREVIEWED = 20


@dataclass(frozen=True)
class Rule:
    older_than_days: int = OLD_AFTER_DAYS
    # None is a retention period: age alone decides. Otherwise long-term memories and notes' sources stay.
    importance_below: float | None = UNIMPORTANT_BELOW


@dataclass(frozen=True)
class Forgotten:
    count: int
    examples: list[Exchange]
    # All that were taken from those memories, and go with them.
    notes: Sequence[Note] = ()


def _doomed(
    connection: Connection, learner: str, keys: list[int], rule: Rule, now: datetime
) -> dict[int, Exchange]:
    found = {key: e for key, e in exchanges.by_keys(connection, learner, keys).items() if not e.pinned}
    if (limit := rule.importance_below) is None:
        return found
    noted = {note.source_id for note in notes.every(connection, learner)}
    return {
        key: exchange
        for key, exchange in found.items()
        if not exchange.long_term and exchange.id not in noted and current_importance(exchange, now) < limit
    }


def forget(ledger: Ledger, learner: str, rule: Rule, now: datetime, *, preview: bool) -> Forgotten:
    """In batches, so that others' writes are not held up."""
    old = Filter(until=now - timedelta(days=rule.older_than_days), pinned=False)
    with ledger.read() as connection:
        candidates = exchanges.keys_where(connection, learner, *old.conditions(connection, learner))
    count = 0
    examples: list[Exchange] = []
    taken: list[Note] = []

    def weigh(connection: Connection, learner: str, keys: Sequence[int]) -> None:
        nonlocal count
        doomed = _doomed(connection, learner, list(keys), rule, now)
        ids = {exchange.id for exchange in doomed.values()}
        taken.extend(note for note in notes.every(connection, learner) if note.source_id in ids)
        if doomed and not preview:
            remove_exchanges(connection, learner, list(doomed))
        count += len(doomed)
        examples[:] = [*examples, *doomed.values()][:_PREVIEWED]

    if preview:
        for keys in batches(candidates, _PREVIEWED):
            with ledger.read() as connection:
                weigh(connection, learner, keys)
    else:
        in_short_writes(ledger, learner, candidates, weigh)
    return Forgotten(count, examples, taken)


def apply_retention(ledger: Ledger, operator_days: int | None, now: datetime) -> Iterator[int]:
    """Yields how many each learner lost. The shorter of the learner's and the operator's period holds."""
    with ledger.read() as connection:
        periods = learners.retention_periods(connection, everyone=operator_days is not None)
    for learner, own_days in periods:
        days = min(filter(None, (own_days, operator_days)))
        # A commit for each learner would make the hourly pass write as much as there are learners.
        with ledger.read() as connection:
            has_work = attempts.has_work(connection, learner, before := now - timedelta(days=days))
        if has_work:
            with ledger.write(learner) as connection:
                attempts.drop_work(connection, learner, before)
        yield forget(ledger, learner, Rule(days, None), now, preview=False).count

"""Changes that an index has yet to confirm. Each index has a queue of its own."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Literal

from sqlalchemy import Connection, bindparam, delete, func, insert, select

from meno.core.fields import now
from meno.ledger.records import IndexRow
from meno.ledger.tables import indexes, outbox

Action = Literal["add", "delete"]


@dataclass(frozen=True)
class Job:
    sequence: int
    action: Action
    row: IndexRow
    queued_at: datetime


_INDEXES = select(indexes.c.id)
_OF_LEARNER = select(outbox.c.key).where(
    outbox.c.learner_id == bindparam("learner"), outbox.c.index_id == bindparam("index")
)


def enqueue(connection: Connection, action: Action, learner: str, rows: Sequence[IndexRow]) -> None:
    shared = {"action": action, "learner_id": learner, "queued_at": now()}
    followers = connection.scalars(_INDEXES).all()
    if jobs := [{"index_id": index, **shared, **asdict(row)} for index in followers for row in rows]:
        connection.execute(insert(outbox), jobs)


def oldest(connection: Connection, index: str, limit: int) -> list[Job]:
    query = select(outbox).where(outbox.c.index_id == index).order_by(outbox.c.sequence).limit(limit)
    return [
        Job(
            row.sequence,
            row.action,
            IndexRow(row.partition, row.key, row.salt, row.vector_count),
            row.queued_at,
        )
        for row in connection.execute(query)
    ]


def confirm(connection: Connection, jobs: Sequence[Job]) -> None:
    connection.execute(delete(outbox).where(outbox.c.sequence.in_([job.sequence for job in jobs])))


def unconfirmed_keys(connection: Connection, index: str, learner: str) -> Sequence[int]:
    return connection.scalars(_OF_LEARNER, {"index": index, "learner": learner}).all()


def backlog(connection: Connection, index: str | None = None) -> int:
    """Of one index, or of all."""
    query = select(func.count()).select_from(outbox)
    return connection.scalar(query if index is None else query.where(outbox.c.index_id == index)) or 0


def keys_in(connection: Connection, index: str, partition: int) -> set[int]:
    query = select(outbox.c.key).where(outbox.c.index_id == index, outbox.c.partition == partition)
    return set(connection.scalars(query))

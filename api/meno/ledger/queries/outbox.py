"""Changes that an index has yet to confirm. Each index has a queue of its own.

One learner's jobs commit in the order of their numbers, but different learners' do not. So nothing may remember
how far it has read: a job waits until it is confirmed by its own number.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from sqlalchemy import Connection, bindparam, delete, func, insert, select

from meno.core.fields import now
from meno.ledger.records import IndexRow
from meno.ledger.tables import indexes, outbox

Action = Literal["add", "delete", "compare"]
# In a job to compare, in place of a partition's number.
EVERY_PARTITION = -1


@dataclass(frozen=True)
class Job:
    sequence: int
    action: Action
    row: IndexRow
    queued_at: datetime


_GIVEN = ("queued_at", "action", "learner_id", "partition", "key", "salt", "vector_count")
_FOR_EACH_INDEX = select(indexes.c.id, *(bindparam(name, type_=outbox.c[name].type) for name in _GIVEN))
_ENQUEUE = insert(outbox).from_select(("index_id", *_GIVEN), _FOR_EACH_INDEX)
_ENQUEUE_FOR_ONE = insert(outbox).from_select(
    ("index_id", *_GIVEN), _FOR_EACH_INDEX.where(indexes.c.id == bindparam("index"))
)
_OF_LEARNER = select(outbox.c.key).where(
    outbox.c.learner_id == bindparam("learner"), outbox.c.index_id == bindparam("index")
)


def enqueue(connection: Connection, action: Action, learner: str, rows: Sequence[IndexRow]) -> None:
    shared = {"action": action, "learner_id": learner, "queued_at": now()}
    if rows:
        connection.execute(_ENQUEUE, [shared | vars(row) for row in rows])


def ask_to_compare(connection: Connection, index: str, partitions: Iterable[int]) -> None:
    """Has whichever process feeds the index compare these with the ledger."""
    shared = {"index": index, "action": "compare", "learner_id": "", "queued_at": now()}
    connection.execute(_ENQUEUE_FOR_ONE, [shared | vars(IndexRow(number, 0, "", 0)) for number in partitions])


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

"""Changes that the index has yet to confirm."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Literal

from sqlalchemy import Connection, bindparam, delete, func, insert, select

from meno.ledger.records import IndexRow
from meno.ledger.tables import outbox

Action = Literal["add", "delete"]


@dataclass(frozen=True)
class Job:
    sequence: int
    action: Action
    row: IndexRow


_OF_LEARNER = select(outbox.c.key).where(outbox.c.learner_id == bindparam("learner"))


def enqueue(connection: Connection, action: Action, learner: str, rows: Sequence[IndexRow]) -> None:
    if rows:
        jobs = [{"action": action, "learner_id": learner, **asdict(row)} for row in rows]
        connection.execute(insert(outbox), jobs)


def oldest(connection: Connection, limit: int) -> list[Job]:
    return [
        Job(row.sequence, row.action, IndexRow(row.partition, row.key, row.salt, row.vector_count))
        for row in connection.execute(select(outbox).order_by(outbox.c.sequence).limit(limit))
    ]


def confirm(connection: Connection, jobs: Sequence[Job]) -> None:
    connection.execute(delete(outbox).where(outbox.c.sequence.in_([job.sequence for job in jobs])))


def unconfirmed_keys(connection: Connection, learner: str) -> Sequence[int]:
    return connection.scalars(_OF_LEARNER, {"learner": learner}).all()


def backlog(connection: Connection) -> int:
    return connection.scalar(select(func.count()).select_from(outbox)) or 0


def keys_in(connection: Connection, partition: int) -> set[int]:
    return set(connection.scalars(select(outbox.c.key).where(outbox.c.partition == partition)))

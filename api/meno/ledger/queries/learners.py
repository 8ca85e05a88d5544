"""Learners, with what caches and the index need to know of each."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from meno.core.errors import NotFoundError
from meno.ledger.erasure_log import note_erasure
from meno.ledger.tables import facts, learners

_MERGED = "merged."


@dataclass(frozen=True)
class LearnerState:
    partition: int | None
    vector_count: int
    revision: int
    rewrites: int


_STATE = select(
    learners.c.partition, learners.c.vector_count, learners.c.revision, learners.c.rewrites
).where(learners.c.id == bindparam("learner"))
_COUNT = (
    update(learners)
    .where(learners.c.id == bindparam("learner"))
    .values(
        vector_count=learners.c.vector_count + bindparam("vectors"),
        revision=learners.c.revision + bindparam("changes"),
        rewrites=learners.c.rewrites + bindparam("rewritten"),
    )
)
_NOTE_CHANGE = _COUNT.returning(learners.c.partition)


def create(connection: Connection, learner: str, now: datetime) -> None:
    connection.execute(insert(learners).values(id=learner, created_at=now))


def state(connection: Connection, learner: str) -> LearnerState:
    row = connection.execute(_STATE, {"learner": learner}).first()
    if row is None:
        raise NotFoundError("This learner does not exist, or has been erased.")
    return LearnerState(*row)


def count_vectors(connection: Connection, learner: str, change: int) -> None:
    connection.execute(_COUNT, {"learner": learner, "vectors": change, "changes": 0, "rewritten": 0})


def note_change(connection: Connection, learner: str, *, rewrite: bool, vectors: int = 0) -> int | None:
    """Tell every process's cache that the learner's memories changed. Returns their partition, if they have one."""
    values = {"learner": learner, "vectors": vectors, "changes": 1, "rewritten": int(rewrite)}
    return connection.scalars(_NOTE_CHANGE, values).first()


def remove(connection: Connection, learner: str) -> None:
    """Everything that the learner owns goes with this row."""
    note_erasure(connection, "learner", learner)
    connection.execute(delete(learners).where(learners.c.id == learner))


def created_at(connection: Connection, learner: str) -> datetime | None:
    return connection.scalars(select(learners.c.created_at).where(learners.c.id == learner)).first()


def exists(connection: Connection, learner: str) -> bool:
    return connection.execute(_STATE, {"learner": learner}).first() is not None


def note_merged(connection: Connection, guest: str, heir: str, now: datetime) -> None:
    """For replies that are under way. It is kept for a day at least, and cleared by a later merge."""
    old = select(facts.c.name).where(
        facts.c.name.startswith(_MERGED), facts.c.value < f"{now - timedelta(days=1):%F}"
    )
    # Another merge may be clearing them too.
    connection.execute(delete(facts).where(facts.c.name.in_(old.with_for_update(skip_locked=True))))
    connection.execute(insert(facts).values(name=_MERGED + guest, value=f"{now:%F} {heir}"))


def merged_into(connection: Connection, guest: str) -> str | None:
    found = connection.scalars(select(facts.c.value).where(facts.c.name == _MERGED + guest)).first()
    return found.split()[1] if found else None


def retention(connection: Connection, learner: str) -> int | None:
    return connection.scalars(select(learners.c.retention_days).where(learners.c.id == learner)).first()


def set_retention(connection: Connection, learner: str, days: int | None) -> None:
    connection.execute(update(learners).where(learners.c.id == learner).values(retention_days=days))


def retention_periods(connection: Connection, *, everyone: bool) -> list[tuple[str, int | None]]:
    query = select(learners.c.id, learners.c.retention_days)
    rows = connection.execute(query if everyone else query.where(learners.c.retention_days.is_not(None)))
    return [(learner, days) for learner, days in rows]

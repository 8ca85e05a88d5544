"""Attempts at exercises and rematches."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, bindparam, delete, func, insert, select, update

from meno.core.runs import Run
from meno.core.vocabulary import AttemptKind, AttemptOutcome, Difficulty
from meno.ledger.erasure_log import note_overwrite
from meno.ledger.tables import attempts

# A rematch is named by this, and then the id of the exchange that holds the broken code.
REMATCH = "rematch:"


@dataclass(frozen=True, kw_only=True)
class Attempt:
    """One go at one item, from its first check or hint until it is solved or given up."""

    id: str
    item: str
    # These four are copied from the item, so that the attempt still counts once that has changed or gone.
    kind: AttemptKind
    language: str
    level: Difficulty
    concepts: tuple[str, ...]
    started_at: datetime
    updated_at: datetime
    outcome: AttemptOutcome = "open"
    # Checks that failed, and turns of the tutor.
    failures: int = 0
    hints: int = 0
    misconceptions: tuple[str, ...] = ()
    # Where the tutor was asked.
    conversation_id: str | None = None
    # What was last checked, and how that went.
    answer: str = ""
    run: Run | None = None


_FIELDS = tuple(field.name for field in fields(Attempt))
_WITH_WORK, _WITHOUT_WORK = (
    select(*attempts.c[names])
    .where(attempts.c.learner_id == bindparam("learner"))
    .order_by(attempts.c.updated_at.desc(), attempts.c.id.desc())
    for names in (_FIELDS, _FIELDS[:-2])
)


def _from_row(row: Row[*tuple[Any, ...]]) -> Attempt:
    values = row._asdict()
    values.update({name: tuple(values[name]) for name in ("concepts", "misconceptions")})
    values["run"] = Run(**run) if (run := values.get("run")) else None
    return Attempt(**values)


def latest(
    connection: Connection,
    learner: str,
    *conditions: ColumnElement[bool],
    limit: int | None = None,
    with_work: bool = False,
) -> list[Attempt]:
    """Oldest first. Their `answer` and `run` are read only `with_work`."""
    query = (_WITH_WORK if with_work else _WITHOUT_WORK).where(*conditions).limit(limit)
    return [_from_row(row) for row in reversed(connection.execute(query, {"learner": learner}).all())]


def last(connection: Connection, learner: str, condition: ColumnElement[bool]) -> Attempt | None:
    return next(iter(latest(connection, learner, condition, limit=1, with_work=True)), None)


def at(*items: str) -> ColumnElement[bool]:
    return attempts.c.item.in_(items)


def count(connection: Connection, learner: str) -> int:
    return connection.scalar(select(func.count()).where(attempts.c.learner_id == learner)) or 0


def remove(connection: Connection, learner: str, condition: ColumnElement[bool]) -> None:
    connection.execute(delete(attempts).where(attempts.c.learner_id == learner, condition))


def add(connection: Connection, learner: str, new: Sequence[Attempt]) -> None:
    rows = [
        {**vars(one), "learner_id": learner, "run": one.run and one.run.model_dump(exclude_defaults=True)}
        for one in new
    ]
    if rows:
        connection.execute(insert(attempts), rows)


def put(connection: Connection, learner: str, attempt: Attempt) -> None:
    remove(connection, learner, attempts.c.id == attempt.id)
    add(connection, learner, [attempt])


def _work_before(learner: str, before: datetime) -> tuple[ColumnElement[bool], ...]:
    return attempts.c.learner_id == learner, attempts.c.updated_at < before, attempts.c.answer != ""


def has_work(connection: Connection, learner: str, before: datetime) -> bool:
    return connection.scalar(select(attempts.c.id).where(*_work_before(learner, before)).limit(1)) is not None


def drop_work(connection: Connection, learner: str, before: datetime) -> None:
    """The learner's code goes, and the results stay."""
    old = _work_before(learner, before)
    if connection.execute(update(attempts).where(*old).values(answer="", run=None)).rowcount:
        note_overwrite(connection)


def relink(connection: Connection, learner: str, old_source: str, new_source: str) -> None:
    chosen = update(attempts).where(attempts.c.learner_id == learner, at(REMATCH + old_source))
    connection.execute(chosen.values(item=REMATCH + new_source))

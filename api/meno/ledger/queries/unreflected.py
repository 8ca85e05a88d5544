"""The exchanges that wait for reflection. Those of one problem are one job."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import (
    ColumnElement,
    Connection,
    Text,
    bindparam,
    cast,
    delete,
    exists,
    func,
    insert,
    literal,
    select,
    update,
)

from meno.ledger.database import batches
from meno.ledger.tables import Moment, exchanges, problems, unreflected

_PROBLEM = func.coalesce(exchanges.c.problem_id, exchanges.c.id)
_IS_WAITING = exists().where(unreflected.c.key == exchanges.c.key)
_ADD = insert(unreflected).from_select(
    ["key", "due", "attempts"],
    select(exchanges.c.key, bindparam("moment", type_=Moment), literal(0)).where(
        exchanges.c.key.in_(bindparam("keys", expanding=True)), ~_IS_WAITING
    ),
)


class Waiting(NamedTuple):
    key: int
    due: datetime
    attempts: int
    claim: str | None


def add(connection: Connection, keys: Sequence[int], due: datetime) -> None:
    """One that waits already is left as it is."""
    for batch in batches(keys):
        connection.execute(_ADD, {"moment": due, "keys": batch})


def among(connection: Connection, keys: Sequence[int]) -> list[Waiting]:
    return [
        Waiting._make(row)
        for batch in batches(keys)
        for row in connection.execute(select(unreflected).where(unreflected.c.key.in_(batch)))
    ]


def next_due(connection: Connection, now: datetime) -> tuple[str, str] | None:
    """A learner and their problem. The latest goes first, so that a backlog holds up nothing just solved."""
    query = select(exchanges.c.learner_id, _PROBLEM).join(unreflected).where(unreflected.c.due <= now)
    row = connection.execute(query.order_by(unreflected.c.due.desc()).limit(1)).first()
    return (row[0], row[1]) if row else None


def change(connection: Connection, keys: Sequence[int], **values: object) -> None:
    for batch in batches(keys):
        connection.execute(update(unreflected).where(unreflected.c.key.in_(batch)).values(values))


def hasten(connection: Connection, keys: Sequence[int], now: datetime) -> None:
    change(connection, [one.key for one in among(connection, keys) if not one.claim], due=now)


def remove(connection: Connection, keys: Sequence[int]) -> None:
    for batch in batches(keys):
        connection.execute(delete(unreflected).where(unreflected.c.key.in_(batch)))


def pass_to_twins(connection: Connection, keys: Sequence[int], heir: str) -> None:
    """Before a merge drops a guest's exchanges, of which the heir has copies under the same ids."""
    theirs = exchanges.alias()
    twins = select(theirs.c.key).join(exchanges, exchanges.c.id == theirs.c.id)
    for one in among(connection, keys):
        found = connection.scalars(twins.where(theirs.c.learner_id == heir, exchanges.c.key == one.key))
        add(connection, found.all(), one.due)


def count_problems(connection: Connection) -> int:
    waiting = select(exchanges.c.learner_id, _PROBLEM).join(unreflected).distinct()
    return connection.scalar(select(func.count()).select_from(waiting.subquery())) or 0


def never_reflected(connection: Connection, learner: str | None = None) -> Sequence[int]:
    """The first exchange of each problem that no model has summarised, unless it waits already."""
    opens = (problems.c.learner_id == exchanges.c.learner_id) & (problems.c.id == exchanges.c.id)
    conditions: list[ColumnElement[bool]] = [cast(problems.c.reflected, Text) == "{}", ~_IS_WAITING]
    conditions += [exchanges.c.learner_id == learner] if learner else []
    return connection.scalars(select(exchanges.c.key).join(problems, opens).where(*conditions)).all()

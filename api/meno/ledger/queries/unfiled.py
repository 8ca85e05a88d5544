"""The exchanges whose problem is yet to be worked out, or summarised again."""

from collections.abc import Sequence

from sqlalchemy import ColumnElement, Connection, bindparam, delete, exists, insert, literal, select

from meno.ledger.tables import exchanges, unfiled

_INSERT = insert(unfiled)
_REMOVE = delete(unfiled).where(
    unfiled.c.learner_id == bindparam("learner"), unfiled.c.key.in_(bindparam("keys", expanding=True))
)
_OLDEST = (
    select(unfiled.c.key, unfiled.c.grouped)
    .join(exchanges)
    .where(unfiled.c.learner_id == bindparam("learner"))
    .order_by(unfiled.c.key)
    .limit(bindparam("most"))
)


def add(
    connection: Connection, learner: str, condition: ColumnElement[bool], *, grouped: bool = True
) -> None:
    """Without `grouped`, an exchange that names no problem may yet turn out to continue one."""
    chosen = select(exchanges.c.key, exchanges.c.learner_id, literal(grouped)).where(
        exchanges.c.learner_id == learner, condition, ~exists().where(unfiled.c.key == exchanges.c.key)
    )
    connection.execute(insert(unfiled).from_select(["key", "learner_id", "grouped"], chosen))


def add_new(connection: Connection, learner: str, keys: Sequence[int], *, grouped: bool) -> None:
    connection.execute(_INSERT, [{"key": key, "learner_id": learner, "grouped": grouped} for key in keys])


def oldest(
    connection: Connection, learner: str, limit: int, *conditions: ColumnElement[bool]
) -> dict[int, bool]:
    """Whether each is grouped, by key."""
    return dict(connection.execute(_OLDEST.where(*conditions), {"learner": learner, "most": limit}).all())


def remove(connection: Connection, learner: str, keys: Sequence[int]) -> None:
    """Those that a merge has handed to another learner meanwhile stay, to be filed there."""
    connection.execute(_REMOVE, {"learner": learner, "keys": keys})


def next_learner(connection: Connection, after: str = "") -> str | None:
    waiting = select(unfiled.c.learner_id).where(unfiled.c.learner_id > after)
    return connection.scalars(waiting.order_by(unfiled.c.learner_id).limit(1)).first()

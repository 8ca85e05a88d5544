"""The exchanges whose problem is yet to be worked out, or summarised again."""

from collections.abc import Sequence

from sqlalchemy import ColumnElement, Connection, bindparam, delete, exists, insert, literal, select

from meno.ledger.tables import exchanges, unfiled

_OLDEST = (
    select(unfiled.c.key, unfiled.c.grouped)
    .join(exchanges)
    .where(unfiled.c.learner_id == bindparam("learner"))
    .order_by(unfiled.c.key)
    .limit(bindparam("limit"))
)


def add(
    connection: Connection, learner: str, condition: ColumnElement[bool], *, grouped: bool = True
) -> None:
    """Without `grouped`, an exchange that names no problem may yet turn out to continue one."""
    chosen = select(exchanges.c.key, exchanges.c.learner_id, literal(grouped)).where(
        exchanges.c.learner_id == learner, condition, ~exists().where(unfiled.c.key == exchanges.c.key)
    )
    connection.execute(insert(unfiled).from_select(["key", "learner_id", "grouped"], chosen))


def oldest(
    connection: Connection, learner: str, limit: int, *conditions: ColumnElement[bool]
) -> dict[int, bool]:
    """Whether each is grouped, by key."""
    query = _OLDEST.where(*conditions) if conditions else _OLDEST
    return dict(connection.execute(query, {"learner": learner, "limit": limit}).all())


def remove(connection: Connection, keys: Sequence[int]) -> None:
    connection.execute(delete(unfiled).where(unfiled.c.key.in_(keys)))


def next_learner(connection: Connection, after: str = "") -> str | None:
    waiting = select(unfiled.c.learner_id).where(unfiled.c.learner_id > after)
    return connection.scalars(waiting.order_by(unfiled.c.learner_id).limit(1)).first()

"""Named values about the whole store."""

from sqlalchemy import Connection, delete, insert, select

from meno.ledger.tables import facts


def get(connection: Connection, name: str) -> str | None:
    return connection.scalars(select(facts.c.value).where(facts.c.name == name)).first()


def put(connection: Connection, name: str, value: str) -> None:
    connection.execute(delete(facts).where(facts.c.name == name))
    connection.execute(insert(facts).values(name=name, value=value))

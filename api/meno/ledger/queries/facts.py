"""Named values about the whole store."""

from datetime import datetime

from sqlalchemy import Connection, delete, insert, select

from meno.ledger.tables import facts

# Not empty while the database's files may hold traces of deleted text.
UNSCRUBBED = "unscrubbed"
BACKED_UP = "backed_up_at"
BACKUP_SCHEDULED = "backup_scheduled_at"
CLOCK_BELIEVED = "clock_believed_at"
CLOCK_JUMPED_TO = "clock_jumped_to"


def get(connection: Connection, name: str) -> str | None:
    return connection.scalars(select(facts.c.value).where(facts.c.name == name)).first()


def put(connection: Connection, name: str, value: str) -> None:
    connection.execute(delete(facts).where(facts.c.name == name))
    connection.execute(insert(facts).values(name=name, value=value))


def get_time(connection: Connection, name: str) -> datetime | None:
    value = get(connection, name)
    return datetime.fromisoformat(value) if value else None


def put_time(connection: Connection, name: str, moment: datetime) -> None:
    put(connection, name, moment.isoformat())

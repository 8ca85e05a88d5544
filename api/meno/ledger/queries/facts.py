"""Named values about the whole store."""

from datetime import datetime

from sqlalchemy import Connection, bindparam, select, text

from meno.ledger import shared_rows
from meno.ledger.tables import facts

# Not empty while the database's files may hold traces of deleted text.
UNSCRUBBED = "unscrubbed"
BACKED_UP = "backed_up_at"
BACKUP_SCHEDULED = "backup_scheduled_at"
CLOCK_BELIEVED = "clock_believed_at"
CLOCK_JUMPED_TO = "clock_jumped_to"
# Random. It tells an index on a server which ledger it follows.
LEDGER_ID = "ledger_id"

_PUT = text(
    "INSERT INTO facts (name, value) VALUES (:name, :value) "
    "ON CONFLICT (name) DO UPDATE SET value = excluded.value"
).bindparams(*(bindparam(column.name, type_=column.type) for column in facts.c))


def get(connection: Connection, name: str) -> str | None:
    return connection.scalars(select(facts.c.value).where(facts.c.name == name)).first()


def put(connection: Connection, name: str, value: str) -> None:
    shared_rows.apply(connection, shared_rows.Change(facts, name, _PUT.bindparams(name=name, value=value)))


def get_time(connection: Connection, name: str) -> datetime | None:
    value = get(connection, name)
    return datetime.fromisoformat(value) if value else None


def put_time(connection: Connection, name: str, moment: datetime) -> None:
    put(connection, name, moment.isoformat())

"""SQLite's side of a copy."""

import sqlite3
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import cast

from sqlalchemy import Connection, NullPool, Table, create_engine, exc, insert, select

from meno.core.errors import StorageError
from meno.ledger.copying import Values
from meno.ledger.schema import migrate
from meno.ledger.sqlite.write_ahead_log import CLOSED

# Keeps the upper levels of the indexes at hand while they are filled in no order.
_CACHE_KIB = 64 << 10


def driver_of(connection: Connection) -> sqlite3.Connection:
    return cast(sqlite3.Connection, connection.connection.driver_connection)


class SqliteRows:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self._database = driver_of(connection)

    def read(self, table: Table) -> Generator[Values, None, None]:
        with closing(self._database.execute(str(select(table).compile(self.connection)))) as rows:
            yield from rows

    def load(self, table: Table, rows: Iterable[Values]) -> None:
        self._database.executemany(str(insert(table).compile(self.connection)), rows)

    def last_key(self, table: Table) -> int:
        found = self._database.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = ?", [table.name])
        return int(found.fetchone()[0] or 0)

    def skip_keys(self, table: Table, through: int) -> None:
        last = max(through, self.last_key(table))
        self._database.execute("DELETE FROM sqlite_sequence WHERE name = ?", [table.name])
        self._database.execute("INSERT INTO sqlite_sequence VALUES (?, ?)", [table.name, last])


@contextmanager
def new_ledger_file(path: Path, in_format: str = "head") -> Iterator[SqliteRows]:
    """A draft: the caller syncs and renames it, or after an error deletes it."""
    path.touch(0o600, exist_ok=False)
    engine = create_engine(
        "sqlite://", creator=lambda: sqlite3.connect(path, isolation_level=None), poolclass=NullPool
    )
    try:
        with engine.connect() as connection:
            for pragma in ("journal_mode=MEMORY", "synchronous=OFF", f"cache_size=-{_CACHE_KIB}"):
                connection.exec_driver_sql(f"PRAGMA {pragma}")
            connection.exec_driver_sql("BEGIN")
            migrate(connection, in_format)
            yield SqliteRows(connection)
            connection.exec_driver_sql(f"PRAGMA application_id={CLOSED}")
            connection.commit()
    except (sqlite3.Error, exc.DBAPIError) as error:
        cause = getattr(error, "orig", error)
        if not isinstance(cause, sqlite3.Error):
            raise
        raise StorageError(f"Cannot write a copy of the ledger: {cause}.") from None

"""The ledger's rows as the snapshot's records, and which of them a transaction has changed."""

import json
import sqlite3
import zlib
from base64 import b64decode, b64encode
from collections.abc import Collection, Generator, Iterator, Sequence
from contextlib import closing
from typing import Any

from pydantic import BaseModel

from meno.ledger.schema import VERSIONS_TABLE
from meno.ledger.sqlite.snapshot_file import Key, Record

# The one record that holds the last key of each table that never gives a key out twice. It sorts last.
COUNTERS: Key = (2**16 - 1, 0)
BEFORE_ALL: Key = (0, -(2**63))
# Most of the ledger's size. They can be salvaged from a torn file, or made again.
_LEFT_OUT = "vectors"
_CHANGED_ROWS = {"INSERT": ("new",), "UPDATE": ("old", "new"), "DELETE": ("old",)}
_JSON = json.JSONEncoder(
    ensure_ascii=False, separators=(",", ":"), default=lambda blob: [b64encode(blob).decode()]
)


class Table(BaseModel, frozen=True):
    name: str
    definition: str
    columns: list[str]


class Layout(BaseModel, frozen=True):
    """What a ledger is rebuilt with, whichever format it has."""

    format: str
    tables: list[Table]
    # Indexes, views and triggers, which are made once the rows are in.
    others: list[str]


def encoded(row: Sequence[object]) -> bytes:
    return _JSON.encode(row).encode()


def decoded(values: bytes) -> list[Any]:
    return [b64decode(value[0]) if isinstance(value, list) else value for value in json.loads(values)]


def pragma(database: sqlite3.Connection, name: str) -> int:
    return int(database.execute(f"PRAGMA {name}").fetchone()[0])


def _layout_of(database: sqlite3.Connection) -> Layout:
    tables, others = [], []
    own = "SELECT type, name, sql FROM main.sqlite_master WHERE name NOT LIKE 'sqlite_%' ORDER BY name"
    for kind, name, definition in database.execute(own).fetchall():
        if kind == "table":
            columns = [column[1] for column in database.execute(f'PRAGMA table_info("{name}")')]
            tables.append(Table(name=name, definition=definition, columns=columns))
        else:
            others.append(definition)
    (format_,) = database.execute(f"SELECT version_num FROM {VERSIONS_TABLE}").fetchone()
    return Layout(format=format_, tables=tables, others=others)


def _selection(table: Table) -> str:
    columns = ", ".join("x''" if name == _LEFT_OUT else f'"{name}"' for name in table.columns)
    return f'SELECT rowid, {columns} FROM "{table.name}"'


class LedgerRows:
    """Reads through one connection, within whatever transaction that has open."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database
        self.schema_version = pragma(database, "schema_version")
        self.layout = _layout_of(database)
        tables = self.layout.tables
        self.signature = zlib.crc32(encoded([(table.name, table.columns) for table in tables]))
        self._selections = [_selection(table) for table in tables]
        self._counted = {n for n, table in enumerate(tables) if "AUTOINCREMENT" in table.definition}
        self._changed: set[Key] = set()

    def watch(self) -> None:
        """Note each row that this connection changes, by a cascade too. No transaction may be open."""
        database, changed = self.database, self._changed
        database.create_function("note_change", 2, lambda table, rowid: changed.add((table, rowid)))
        # Without it, a row that REPLACE deletes fires no trigger.
        database.execute("PRAGMA recursive_triggers=ON")
        for (name,) in database.execute("SELECT name FROM sqlite_temp_master").fetchall():
            database.execute(f"DROP TRIGGER IF EXISTS temp.{name}")
        for number, table in enumerate(self.layout.tables):
            for event, rows in _CHANGED_ROWS.items():
                calls = ", ".join(f"note_change({number}, {row}.rowid)" for row in rows)
                database.execute(
                    f'CREATE TEMP TRIGGER note_{event}_{number} AFTER {event} ON main."{table.name}" '
                    f"BEGIN SELECT {calls}; END"
                )

    def take_changed(self) -> set[Key]:
        changed = set(self._changed)
        self._changed.clear()
        return changed | {COUNTERS} if any(table in self._counted for table, _ in changed) else changed

    def values(self, key: Key) -> bytes:
        if key == COUNTERS:
            counters = self.database.execute("SELECT name, seq FROM sqlite_sequence ORDER BY name")
            return encoded([part for counter in counters for part in counter])
        rows = self.database.execute(f"{self._selections[key[0]]} WHERE rowid = ?", key[1:]).fetchall()
        return encoded(rows[0][1:]) if rows else b""

    def records(self, keys: Collection[Key]) -> Iterator[Record]:
        return ((key, self.values(key)) for key in sorted(keys))

    def after(self, key: Key) -> Generator[Record, None, None]:
        """Every row with a greater key, in order."""
        for number, selection in list(enumerate(self._selections))[key[0] :]:
            passed = key[1] if number == key[0] else BEFORE_ALL[1]
            with closing(
                self.database.execute(f"{selection} WHERE rowid > ? ORDER BY rowid", [passed])
            ) as rows:
                for row in rows:
                    yield (number, row[0]), encoded(row[1:])
        yield COUNTERS, self.values(COUNTERS)

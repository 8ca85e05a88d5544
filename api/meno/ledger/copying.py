"""Copies a whole ledger from one database to another, a row at a time, and proves the copy."""

import hashlib
import marshal
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from typing import Any, Protocol

from sqlalchemy import Connection, Float, MetaData, Table, func, select

from meno.core.errors import StorageError
from meno.ledger.tables import metadata
from meno.runtime.reporting import Progress

# As SQLite holds them: truth values as 0 and 1, JSON as text, and times as microseconds.
Values = tuple[Any, ...]

_REPORT_EVERY = 2000
# The last in which equal values always give equal bytes.
_MARSHAL_VERSION = 2


class Rows(Protocol):
    """A ledger's tables within one open transaction, without the cost of SQLAlchemy's types."""

    connection: Connection

    def read(self, table: Table) -> Generator[Values, None, None]: ...

    def load(self, table: Table, rows: Iterable[Values]) -> None: ...

    def last_key(self, table: Table) -> int:
        """The highest that it ever gave out, which may be a deleted row's."""

    def skip_keys(self, table: Table, through: int) -> None: ...


class _Tally:
    """The count and digest of the rows that pass through, in whatever order."""

    def __init__(self, label: str, total: int, progress: Progress) -> None:
        self._label, self._total, self._progress = label, total, progress
        self.tables: dict[str, tuple[int, int]] = {}
        self._done = 0

    def passing(self, table: Table, rows: Iterable[Values]) -> Iterator[Values]:
        floats = [place for place, column in enumerate(table.c) if isinstance(column.type, Float)]
        count = digest = 0
        for count, row in enumerate(rows, 1):
            values = list(row)
            for place in floats:
                # SQLite does not keep the sign of a zero.
                values[place] = 0.0 if values[place] == 0 else values[place]
            digest += int.from_bytes(hashlib.sha256(marshal.dumps(values, _MARSHAL_VERSION)).digest())
            if count % _REPORT_EVERY == 0:
                self._progress(self._label, self._done + count, self._total)
            yield row
        self.tables[table.name] = count, digest
        self._done += count
        self._progress(self._label, self._done, self._total)


def copy_ledger(
    source: Rows, target: Rows, progress: Progress, layout: MetaData = metadata
) -> dict[str, int]:
    """Into empty tables. Returns each one's count. The caller commits only if this returns."""
    tables = layout.sorted_tables
    counts = {t.name: source.connection.scalar(select(func.count()).select_from(t)) or 0 for t in tables}
    sent, found = (_Tally(label, sum(counts.values()), progress) for label in ("Copying", "Verifying"))
    for table in tables:
        with closing(source.read(table)) as rows:
            target.load(table, sent.passing(table, rows))
        if table.autoincrement_column is not None:
            target.skip_keys(table, source.last_key(table))
    for table in tables:
        with closing(target.read(table)) as rows:
            arrived = sum(1 for _ in found.passing(table, rows))
        if arrived != counts[table.name] or found.tables[table.name] != sent.tables[table.name]:
            raise StorageError(
                f"The copy of the table {table.name} differs from its source, and was dropped."
            )
    return counts

"""The bytes that a learner's data takes in the ledger: counted in full, or estimated for one statement."""

from typing import Any

from sqlalchemy import (
    JSON,
    Column,
    Connection,
    CursorResult,
    Insert,
    Integer,
    LargeBinary,
    Text,
    UpdateBase,
    func,
    select,
)
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

from meno.ledger import tables
from meno.ledger.learner_data import DECLARED

_COUNTED = (tables.exchanges, tables.encodings, *(table for data in DECLARED for table in data.tables))
# For a row's ids, times and flags, and its entries in the SQL indexes.
_ROW_BYTES = 250
# A history counts as at least this for each exchange. The default quota then holds no more exchanges than one
# import may, and the field names that an export adds to each are covered.
_LEAST_EXCHANGE_BYTES = 2750


class _Utf8Length(FunctionElement[int]):
    type = Integer()
    inherit_cache = True


@compiles(_Utf8Length)
def _utf8_length(element: _Utf8Length, compiler: SQLCompiler, **options: Any) -> str:
    column = compiler.process(element.clauses, **options)
    if compiler.dialect.name == "sqlite":
        return f"length(CAST({column} AS BLOB))"
    return f"octet_length(CAST({column} AS text))"


def _length(column: Column[Any]) -> FunctionElement[int]:
    return func.length(column) if isinstance(column.type, LargeBinary) else _Utf8Length(column)


def _as_counted(table: object, size: int) -> int:
    """A picture counts as an export holds it, in base64, so that the export of a full history can be imported."""
    return size * 4 // 3 if table is tables.pictures else size


def stored_bytes(connection: Connection, learner: str) -> int:
    """It reads the learner's whole history."""
    total = least = 0
    for table in _COUNTED:
        long = [column for column in table.c if isinstance(column.type, Text | JSON | LargeBinary)]
        # A table that names no learner hangs on one that does.
        owned = table if "learner_id" in table.c else next(iter(table.foreign_keys)).column.table
        query = select(func.count(), *(func.sum(_length(column)) for column in long))
        query = query.select_from(table if owned is table else table.join(owned))
        rows, *lengths = connection.execute(query.where(owned.c.learner_id == learner)).one()
        total += rows * _ROW_BYTES + _as_counted(table, sum(int(length or 0) for length in lengths))
        if table is tables.exchanges:
            least = rows * _LEAST_EXCHANGE_BYTES
    return max(total, least)


def _size_of(value: object) -> int:
    if isinstance(value, str):
        return len(value if value.isascii() else value.encode(errors="surrogatepass"))
    if isinstance(value, bytes):
        return len(value)
    return len(ascii(value)) if isinstance(value, dict | list | tuple) else 0


def written_bytes(statement: object, result: CursorResult[Any]) -> int | None:
    """At least what a statement added to learners' data. None if it changed none of that."""
    if not isinstance(statement, UpdateBase) or statement.table not in _COUNTED:
        return None
    if statement.is_delete:
        return 0
    is_new = isinstance(statement, Insert)
    given = result.last_inserted_params() if is_new else result.last_updated_params()
    rows = given if isinstance(given, list) else [given]
    each = _LEAST_EXCHANGE_BYTES if statement.table is tables.exchanges else _ROW_BYTES
    return sum(is_new * each + _as_counted(statement.table, sum(map(_size_of, row.values()))) for row in rows)

"""PostgreSQL's side of a copy, by binary COPY."""

from collections.abc import Callable, Generator, Iterable, Iterator
from typing import Any

from sqlalchemy import Connection, Table, text

from meno.ledger.copying import Values
from meno.ledger.postgres.connection import driver_of
from meno.ledger.postgres.text import escaped, unescaped
from meno.ledger.tables import metadata

EVERY_TABLE = ", ".join(f'"{name}"' for name in metadata.tables)
_TYPES = text(
    "SELECT attname, typname FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid "
    "WHERE attrelid = to_regclass(:name)"
)
_SEQUENCE = "CAST(pg_get_serial_sequence(:table, :column) AS regclass)"

Conversions = dict[str, Callable[[Any], Any]]
_INWARD: Conversions = {"text": escaped, "bool": bool}
_OUTWARD: Conversions = {"text": unescaped, "bool": int}


def _converted(rows: Iterable[Values], types: list[str], by_type: Conversions) -> Iterator[Values]:
    steps = [(place, by_type[name]) for place, name in enumerate(types) if name in by_type]
    for row in rows:
        values = list(row)
        for place, convert in steps:
            if values[place] is not None:
                values[place] = convert(values[place])
        yield tuple(values)


def _columns(table: Table) -> str:
    names = ", ".join(f'"{column.name}"' for column in table.c)
    return f'"{table.name}" ({names})'


def _sequence_of(table: Table) -> dict[str, str]:
    return {"table": table.name, "column": next(iter(table.primary_key)).name}


class PostgresRows:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    def _types(self, table: Table) -> list[str]:
        """JSON travels as the text that it is."""
        found = {row.attname: row.typname for row in self.connection.execute(_TYPES, {"name": table.name})}
        return ["text" if found[column.name] == "json" else found[column.name] for column in table.c]

    def read(self, table: Table) -> Generator[Values, None, None]:
        types, statement = self._types(table), f"COPY {_columns(table)} TO STDOUT (FORMAT BINARY)"
        with driver_of(self.connection).cursor() as cursor, cursor.copy(statement) as copy:
            copy.set_types(types)
            yield from _converted(copy.rows(), types, _OUTWARD)

    def load(self, table: Table, rows: Iterable[Values]) -> None:
        types, statement = self._types(table), f"COPY {_columns(table)} FROM STDIN (FORMAT BINARY)"
        with driver_of(self.connection).cursor() as cursor, cursor.copy(statement) as copy:
            copy.set_types(types)
            for row in _converted(rows, types, _INWARD):
                copy.write_row(row)
        # Until then, the planner takes the table for an empty one.
        self.connection.exec_driver_sql(f'ANALYZE "{table.name}"')

    def last_key(self, table: Table) -> int:
        query = text(f"SELECT pg_sequence_last_value({_SEQUENCE})")
        return int(self.connection.scalar(query, _sequence_of(table)) or 0)

    def skip_keys(self, table: Table, through: int) -> None:
        if through > self.last_key(table):
            query = text(f"SELECT setval({_SEQUENCE}, :through)")
            self.connection.execute(query, _sequence_of(table) | {"through": through})

    def empty(self) -> None:
        self.connection.exec_driver_sql(f"TRUNCATE {EVERY_TABLE}")

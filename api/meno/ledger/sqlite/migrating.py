"""The transaction that migrations run in on SQLite, which alters a table by dropping it for a copy."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Connection, MetaData, Table

from meno.ledger.schema import MigrationError
from meno.ledger.sqlite.rows import SqliteRows, driver_of
from meno.ledger.sqlite.soundness import fault_in_transaction


def tables_by_autoincrement(connection: Connection) -> dict[str, bool]:
    """Whether each table is one that never gives a key out twice. SQLAlchemy does not reflect that."""
    query = "SELECT name, sql LIKE '%AUTOINCREMENT%' FROM sqlite_master WHERE type = 'table'"
    return {name: bool(counts) for name, counts in connection.exec_driver_sql(query)}


@contextmanager
def migration_transaction(connection: Connection) -> Iterator[None]:
    """Commits only a sound ledger. After an error, the connection is fit only to be closed."""
    rows = SqliteRows(connection)
    # With them on, dropping a table deletes every row that refers to it. No transaction may be open yet.
    connection.exec_driver_sql("PRAGMA foreign_keys=OFF")
    connection.exec_driver_sql("BEGIN IMMEDIATE")
    counting = [Table(name, MetaData()) for name, does in tables_by_autoincrement(connection).items() if does]
    # A copy counts on from its highest row, but the index and the erasure log know deleted rows' keys.
    last_keys = {table: rows.last_key(table) for table in counting}
    yield
    remaining = tables_by_autoincrement(connection)
    for table, last in last_keys.items():
        if table.name in remaining:
            if not remaining[table.name]:
                raise MigrationError(f"the table {table.name} would lose its AUTOINCREMENT")
            rows.skip_keys(table, last)
    if fault := fault_in_transaction(driver_of(connection)):
        raise MigrationError(fault)
    connection.commit()
    connection.exec_driver_sql("PRAGMA foreign_keys=ON")

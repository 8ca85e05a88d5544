"""Alembic's entry point. `meno.ledger.schema.migrate` hands it an open transaction.

A migration is written once for both databases, so `op.batch_alter_table` is fitted to each here.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from alembic import context
from alembic.operations import BatchOperations, Operations

from meno.ledger.sqlite.migrating import tables_by_autoincrement


@contextmanager
def _keeping_autoincrement(table_name: str, *arguments: Any, **options: Any) -> Iterator[BatchOperations]:
    if tables_by_autoincrement(connection).get(table_name):
        options["table_kwargs"] = {"sqlite_autoincrement": True, **options.get("table_kwargs", {})}
    with Operations.batch_alter_table(operations, table_name, *arguments, **options) as batch:
        yield batch


@contextmanager
def _in_place(table_name: str, schema: str | None = None, *_: Any, **__: Any) -> Iterator[BatchOperations]:
    """PostgreSQL can make any change in place, and cannot drop a table that others refer to."""
    with Operations.batch_alter_table(operations, table_name, schema, recreate="never") as batch:

        def add_last(
            column: Any, *, insert_before: object = None, insert_after: object = None, **options: Any
        ) -> None:
            BatchOperations.add_column(batch, column, **options)

        vars(batch)["add_column"] = add_last
        yield batch


connection = context.config.attributes["connection"]
context.configure(connection=connection, render_as_batch=True)
with Operations.context(context.get_context()) as operations:
    on_sqlite = connection.dialect.name == "sqlite"
    vars(operations)["batch_alter_table"] = _keeping_autoincrement if on_sqlite else _in_place
    context.get_context().run_migrations()

"""Spares each short test the work that a server does once in its life. `patch` works as `setattr` does."""

from functools import cache, partial

import httpx
import httpx2
import sqlalchemy
from werkzeug.routing import Rule

from meno.ledger import schema
from meno.ledger.postgres import ledger as postgres_ledger
from meno.ledger.sqlite import ledger as sqlite_ledger


class _StatementCache(dict):
    """SQLAlchemy keys a compiled statement by its engine's own dialect object. Here the dialect's name will do."""

    def get(self, key, default=None):
        return super().get((key[0].name, *key[1:]), default)

    def __setitem__(self, key, compiled):
        super().__setitem__((key[0].name, *key[1:]), compiled)


def compile_once(patch):
    shared = partial(sqlalchemy.create_engine, execution_options={"compiled_cache": _StatementCache()})
    for ledger in (sqlite_ledger, postgres_ledger):
        patch(ledger, "create_engine", shared)

    # Each HTTP client parses every certificate authority of the machine.
    for client in (httpx, httpx2):
        patch(client._transports.default, "create_ssl_context", cache(client.create_ssl_context))
    compile_routes_when_called(patch)


def compile_routes_when_called(patch):
    """Each route compiles two functions that build its address, and few are ever called."""
    compile_builder = Rule._compile_builder

    def when_called(rule, append_unknown=True):
        compiled = None

        def build(self, /, **values):
            nonlocal compiled
            compiled = compiled or compile_builder(rule, append_unknown)
            return compiled(self, **values)

        return build

    patch(Rule, "_compile_builder", when_called)


def migrate_once(patch):
    """A new SQLite ledger gets the statements that the real migrations gave the first. Upgrades still run them."""
    made = {}

    def migrate(connection):
        if schema.stored_format(connection) is not None:
            schema.migrate(connection)
        elif (formats := schema.known_formats()) in made:
            for statement in made[formats]:
                connection.exec_driver_sql(statement)
        else:
            schema.migrate(connection)
            tables = connection.exec_driver_sql(
                "SELECT sql FROM sqlite_master WHERE name NOT LIKE 'sqlite_%' ORDER BY type <> 'table', rowid"
            )
            stamp = f"INSERT INTO {schema.VERSIONS_TABLE} VALUES ('{formats[0]}')"
            made[formats] = [*tables.scalars(), stamp]

    patch(sqlite_ledger, "migrate", migrate)

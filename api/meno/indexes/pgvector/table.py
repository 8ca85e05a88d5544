"""Makes pgvector's table, and says what an operator must fix when that cannot be done."""

import re
import secrets
from typing import Any

import psycopg
from psycopg import errors, sql

from meno.core.errors import SetupError
from meno.indexes import remote
from meno.ledger.postgres.connection import PatientConnection, connect, place_of
from meno.settings.stores import IndexChoice

# Meno knows its own table by these, which every kind of dump keeps.
_COLUMNS = ["partition", "meno_id", "learner", "scope", "agent_type", "language", "embedding"]
# The vector has no fixed size, because the first write decides it. It stays in its row while that fits
# in a page: moved out, each would cost a search another lookup.
_CREATE = """
    CREATE TABLE {table} (
        partition integer NOT NULL,
        meno_id text COLLATE "C" NOT NULL,
        learner text COLLATE "C" NOT NULL,
        scope text COLLATE "C" NOT NULL,
        agent_type text NOT NULL,
        language text NOT NULL,
        embedding vector NOT NULL,
        PRIMARY KEY (meno_id, partition)
    ) WITH (toast_tuple_target = 8160);
    ALTER TABLE {table} ALTER embedding SET STORAGE MAIN;
    CREATE INDEX ON {table} (partition, learner, scope);
    COMMENT ON TABLE {table} IS {birthmark}
"""
# Tells one table from a later one of the same name.
BIRTHMARK = "SELECT obj_description('{}'::regclass, 'pg_class')"
_DESCRIBE = """
    SELECT array(
        SELECT attname::text FROM pg_attribute
        WHERE attrelid = found AND attnum > 0 AND NOT attisdropped ORDER BY attnum
    ) FROM to_regclass(quote_ident(%s)) found WHERE found IS NOT NULL
"""
# "menovect". One lock for all namespaces, because they share the extension.
_LOCK = 0x6D656E6F76656374
# A failure to connect has no code, only words.
_REFUSED = re.compile(
    r"authentication failed|no password supplied|pg_hba\.conf|does not exist|permission denied"
)
_NOT_POSTGRES = re.compile(r"invalid response to|expected authentication request")
_MALFORMED = re.compile(r"invalid (\w+ value|port number)")


def _connect(choice: IndexChoice, url: str) -> PatientConnection:
    try:
        return connect(url, patience=choice.timeout, autocommit=True)
    except psycopg.OperationalError as error:
        if refusal := _REFUSED.search(str(error)):
            raise SetupError(
                f"{choice.setting}_URL: PostgreSQL at {place_of(url)} refused the connection "
                f"({refusal[0]}). Check the user, the password and the database's name."
            ) from None
        if _MALFORMED.search(str(error)):
            raise remote.malformed_url(choice, "postgresql://user:password@host/meno") from None
        if _NOT_POSTGRES.search(str(error)):
            raise remote.another_kind_of_server(choice, place_of(url), "PostgreSQL") from None
        raise


def _add_extension(connection: psycopg.Connection[Any], where: str) -> None:
    if not connection.execute("SELECT FROM pg_available_extensions WHERE name = 'vector'").rowcount:
        raise SetupError(f"{where} has no pgvector extension. Install it there, or choose another index.")
    try:
        if not connection.execute("SELECT FROM pg_extension WHERE extname = 'vector'").rowcount:
            connection.execute("CREATE EXTENSION vector")
    except errors.InsufficientPrivilege:
        raise SetupError(
            f"{where} does not let this user add pgvector. As a superuser, run there: CREATE EXTENSION vector"
        ) from None
    if not connection.execute("SELECT WHERE to_regtype('vector') IS NOT NULL").rowcount:
        raise SetupError(f"{where} has pgvector in another schema. Add that to this user's search_path.")


def prepare(choice: IndexChoice, url: str, *, afresh: bool) -> None:
    table = sql.Identifier(choice.namespace)
    birthmark = f"Meno's index {secrets.token_hex(8)}"
    where = f"{choice.setting}_URL: PostgreSQL at {place_of(url)}"
    try:
        with _connect(choice, url) as connection, connection.transaction():
            connection.patience = choice.write_timeout
            connection.execute(f"SET LOCAL lock_timeout = {round(1000 * choice.write_timeout)}")
            connection.execute("SELECT pg_advisory_xact_lock(%s)", [_LOCK])
            found = connection.execute(_DESCRIBE, [choice.namespace]).fetchone()
            if found and found[0] != _COLUMNS:
                raise remote.foreign(f"table {choice.namespace}", place_of(url))
            _add_extension(connection, where)
            if not found:
                connection.execute(sql.SQL(_CREATE).format(table=table, birthmark=birthmark))
            else:
                connection.execute(
                    sql.SQL("TRUNCATE {}" if afresh else "SELECT FROM {} LIMIT 0").format(table)
                )
    except (errors.InsufficientPrivilege, errors.InvalidSchemaName):
        raise SetupError(
            f"{where} does not let this user make or use the table {choice.namespace}. "
            "Grant it CREATE on the schema, and every right on the table if that exists."
        ) from None

"""What the database says of itself, as against the ledger that it holds."""

import socket

from sqlalchemy import Connection, text

from meno.ledger.records import opaque

# `ALTER DATABASE` and `ALTER ROLE` reach only later connections. So the catalogue says what the next one
# will get, and this connection's own value counts only if it came from elsewhere.
_REFUSES_WRITES = text(
    """
    SELECT pg_is_in_recovery() OR NOT has_table_privilege('exchanges', 'INSERT') OR CAST(coalesce(
        CASE WHEN source = 'client' THEN setting END,
        (
            SELECT split_part(given, '=', 2) FROM pg_db_role_setting, unnest(setconfig) given
            WHERE split_part(given, '=', 1) = name
              AND setdatabase IN (0, (SELECT oid FROM pg_database WHERE datname = current_database()))
              AND setrole IN (0, (SELECT oid FROM pg_roles WHERE rolname = session_user))
            ORDER BY setrole DESC, setdatabase DESC LIMIT 1
        ),
        CASE WHEN source IN ('global', 'database', 'user', 'database user') THEN 'off' ELSE setting END
    ) AS boolean)
    FROM pg_settings WHERE name = 'default_transaction_read_only'
    """
)
_POSTGRES_HOME = text(
    "SELECT CAST(system_identifier AS text), current_database(), current_schema() FROM pg_control_system()"
)


def refuses_writes(connection: Connection) -> bool:
    """Whether it is a standby, or is set to be read-only. It takes no lock. SQLite has no such state."""
    return connection.dialect.name == "postgresql" and bool(connection.scalar(_REFUSES_WRITES))


def home(connection: Connection) -> str:
    """Stands for where the ledger is kept. A ledger that is restored over another has the same home."""
    if connection.dialect.name == "postgresql":
        return opaque(*connection.execute(_POSTGRES_HOME).one())
    path = connection.exec_driver_sql("SELECT hex(file) FROM pragma_database_list WHERE name = 'main'")
    return opaque(socket.gethostname(), path.scalar_one())

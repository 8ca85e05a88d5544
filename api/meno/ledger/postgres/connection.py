"""Connections to PostgreSQL that never wait without end."""

import re
from collections.abc import Mapping
from math import ceil
from typing import Any, cast

import psycopg
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy import Connection

# Either end finds out within about half a minute that the other's machine is gone.
_KEEPALIVES = {"idle": 15, "interval": 5, "count": 3}


class PatientConnection(psycopg.Connection[Any]):
    """The server's own `statement_timeout` is no help when the server is what hangs."""

    patience: float | None = None

    def wait(self, gen: Any, interval: float = 0.1, timeout: float | None = None) -> Any:
        if timeout is not None:
            return super().wait(gen, interval, timeout)
        try:
            return super().wait(gen, interval, self.patience)
        except psycopg.errors._WaitTimeout:
            self.pgconn.finish()
            raise psycopg.OperationalError(f"no answer within {self.patience:g} s") from None


def driver_of(connection: Connection) -> PatientConnection:
    return cast(PatientConnection, connection.connection.driver_connection)


def _plain(url: str) -> str:
    """Without the driver that a SQLAlchemy URL may name."""
    return re.sub(r"^\w+(\+\w+)?://", "postgresql://", url)


def place_of(url: str) -> str:
    """For messages: no user and no password."""
    try:
        parts = conninfo_to_dict(_plain(url))
    except psycopg.Error:
        return "an unreadable URL"
    return f"{parts.get('host', 'localhost')}:{parts.get('port', 5432)}/{parts.get('dbname', '')}"


def configure(connection: PatientConnection, settings: Mapping[str, str]) -> None:
    """Those that the server is too old to know are skipped, and a stricter `synchronous_commit` stays."""
    connection.execute(
        """
        SELECT set_config(name, wanted, false)
        FROM unnest(%s::text[], %s::text[]) AS given (name, wanted) JOIN pg_settings USING (name)
        WHERE name <> 'synchronous_commit' OR setting = 'off'
        """,
        [list(settings), list(settings.values())],
    )


def connect(url: str, *, patience: float, autocommit: bool = False) -> PatientConnection:
    """`patience`, in seconds, holds for each call, and can be changed on the connection."""
    try:
        given = conninfo_to_dict(_plain(url))
    except psycopg.Error:
        # Its own message quotes the URL, password and all.
        raise psycopg.OperationalError("the URL is malformed, or has an unknown option") from None
    usual: dict[str, Any] = {f"keepalives_{name}": value for name, value in _KEEPALIVES.items()}
    usual |= {
        "connect_timeout": min(5, ceil(patience)),
        "application_name": "meno",
        "client_encoding": "utf8",
    }
    usual |= given
    connection = PatientConnection.connect(autocommit=True, **usual)
    connection.patience = patience
    try:
        connection.execute(
            "; ".join(f"SET tcp_keepalives_{name} = {value}" for name, value in _KEEPALIVES.items())
        )
    except BaseException:
        connection.close()
        raise
    connection.autocommit = autocommit
    return connection

"""Checks that a PostgreSQL database is fit to hold the ledger, and gives it its tables."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

from sqlalchemy import Connection

from meno.core.errors import SetupError, StorageError
from meno.ledger.postgres.connection import place_of
from meno.ledger.postgres.ledger import PostgresLedger
from meno.ledger.queries import counts, facts
from meno.ledger.schema import known_formats, migrate, require_known_format
from meno.ledger.tables import metadata

_VERSIONS = "alembic_version"
# No later format will be without these.
_LASTING = {"facts", "learners", "exchanges"}
_TABLES = """
    SELECT relname FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
    WHERE nspname = current_schema()
"""


def named(url: str, setting: str = "MENO_DATABASE_URL") -> str:
    """For messages."""
    # libpq would take the rest of such a password for the host, which messages show.
    if re.search(r"@.*@", url.partition("?")[0]) or "@" in urlsplit(url).path:
        raise SetupError(
            f"{setting}: percent-encode the special characters in the password, such as @ as %40."
        )
    return f"{setting} ({place_of(url)})"


@contextmanager
def as_setup_errors(where: str) -> Iterator[None]:
    try:
        yield
    except StorageError as error:
        reason = str(error).removeprefix("The ledger failed: ")
        raise SetupError(f"{where}: {reason} Check the URL, and that PostgreSQL is running.") from None


def format_in(connection: Connection, where: str) -> str | None:
    """None if it has no ledger yet. Refuses a database that cannot hold one."""
    if (encoding := connection.exec_driver_sql("SHOW server_encoding").scalar_one()) != "UTF8":
        raise SetupError(
            f"{where}: the database's encoding is {encoding}. Use one made with "
            "`CREATE DATABASE meno ENCODING 'UTF8' TEMPLATE template0`."
        )
    present = set(connection.exec_driver_sql(_TABLES).scalars()) & {*metadata.tables, _VERSIONS}
    if not present:
        return None
    found = None
    if present >= {*_LASTING, _VERSIONS}:
        found = connection.exec_driver_sql(f"SELECT version_num FROM {_VERSIONS}").scalars().first()
    if found is None or not re.fullmatch(r"\d{4}", found):
        raise SetupError(
            f"{where}: the database has tables that are not Meno's, under names that Meno needs "
            f"({', '.join(sorted(present))}). Give Meno a database of its own. Nothing was changed."
        )
    require_known_format(found, where)
    return str(found)


def never_used(connection: Connection, where: str) -> bool:
    """It holds no learner, and none was ever erased from it."""
    return format_in(connection, where) is None or not (
        counts.any_learner(connection) or facts.get(connection, facts.UNSCRUBBED) is not None
    )


def bring_up_to_date(connection: Connection, where: str) -> None:
    """Within a write, so that of several processes that start together, one does it."""
    if format_in(connection, where) != known_formats()[0]:
        migrate(connection)


def inspect(ledger: PostgresLedger, url: str, unused_refusal: str | None = None) -> str | None:
    """Its format, if it has one. With `unused_refusal`, one that was never used is refused for that reason."""
    with as_setup_errors(where := named(url)), ledger.read() as connection:
        if unused_refusal and never_used(connection, where):
            raise SetupError(f"{where} is empty, but {unused_refusal}")
        return format_in(connection, where)


def open_postgres(url: str, *, create: bool, unused_refusal: str | None = None) -> PostgresLedger:
    where, ledger = named(url), PostgresLedger(url)
    try:
        found = inspect(ledger, url, unused_refusal)
        if found is None and not create:
            raise SetupError(f"There is no Meno data in {where}.")
        if found != known_formats()[0]:
            with as_setup_errors(where), ledger.write(long=True) as connection:
                bring_up_to_date(connection, where)
    except BaseException:
        ledger.close()
        raise
    return ledger

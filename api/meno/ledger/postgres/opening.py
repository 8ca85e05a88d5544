"""Checks that a PostgreSQL database is fit to hold the ledger, and gives it its tables."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from sqlalchemy import Connection

from meno.core.errors import SetupError, StorageError
from meno.ledger.postgres.connection import driver_of, place_of
from meno.ledger.postgres.failures import as_storage_errors
from meno.ledger.postgres.ledger import PostgresLedger, copy_to_file
from meno.ledger.postgres.peers import keep_servers_out
from meno.ledger.queries import counts, facts
from meno.ledger.schema import VERSIONS_TABLE, known_formats, migrate, require_known_format, stored_format
from meno.ledger.tables import metadata
from meno.ledger.upgrade import back_up, older_release_running, upgrading

# A server that was just told to stop, or killed, may still be letting go.
_WAIT_SECONDS = 4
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
    present = set(connection.exec_driver_sql(_TABLES).scalars()) & {*metadata.tables, VERSIONS_TABLE}
    if not present:
        return None
    found = None
    if present >= {*_LASTING, VERSIONS_TABLE}:
        found = stored_format(connection)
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
    """With no backup: for a database that is empty, or is about to be replaced. Within a write."""
    if format_in(connection, where) != known_formats()[0]:
        migrate(connection)


def inspect(ledger: PostgresLedger, url: str, unused_refusal: str | None = None) -> str | None:
    """Its format, if it has one. With `unused_refusal`, one that was never used is refused for that reason."""
    with as_setup_errors(where := named(url)), ledger.read() as connection:
        if unused_refusal and never_used(connection, where):
            raise SetupError(f"{where} is empty, but {unused_refusal}")
        return format_in(connection, where)


def _upgrade(ledger: PostgresLedger, where: str, keep: Path, folder: str) -> None:
    """Backup and migration share one write: no commit falls between them, and one process does both."""
    size = ledger.size()
    with ledger.write(long=True) as connection:
        if (found := format_in(connection, where)) is None or found == known_formats()[0]:
            bring_up_to_date(connection, where)
            return
        deadline = time.monotonic() + _WAIT_SECONDS
        while not keep_servers_out(driver_of(connection)):
            if time.monotonic() > deadline:
                raise older_release_running(where)
            time.sleep(0.2)
        # The connection is idle while the archive is packed.
        connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = '6h'")
        backup = back_up(partial(copy_to_file, connection), size, found, keep, folder)
        with upgrading(found, backup), as_storage_errors():
            migrate(connection)
            # Checks any deferred constraints, while a failure is still the upgrade's.
            connection.exec_driver_sql("SET CONSTRAINTS ALL IMMEDIATE")


def open_postgres(
    url: str,
    *,
    create: bool,
    unused_refusal: str | None = None,
    keep: Path = Path("backups"),
    folder: str = "chroma_memory",
) -> PostgresLedger:
    """The backup before an upgrade goes under `keep`, and unpacks into `folder`."""
    where, ledger = named(url), PostgresLedger(url)
    try:
        found = inspect(ledger, url, unused_refusal)
        if found is None and not create:
            raise SetupError(f"There is no Meno data in {where}.")
        if found != known_formats()[0]:
            with as_setup_errors(where):
                _upgrade(ledger, where, keep, folder)
    except BaseException:
        ledger.close()
        raise
    return ledger

"""Opens the ledger that the settings name."""

import sqlite3
from pathlib import Path

from sqlalchemy import select

from meno.core.errors import SetupError, StorageError
from meno.ledger.archive import INDEX_SEAL
from meno.ledger.database import Ledger
from meno.ledger.sqlite.files import LEDGER_FILE, holds_learners
from meno.ledger.sqlite.ledger import SqliteLedger
from meno.ledger.sqlite.snapshot import SNAPSHOT_FILE
from meno.ledger.tables import indexes
from meno.settings import Settings


def _holds_chroma_alone(directory: Path) -> bool:
    return (directory / "chroma.sqlite3").exists() and not (directory / LEDGER_FILE).exists()


def _foreign_chroma(directory: Path) -> SetupError:
    return SetupError(
        f"{directory} holds Chroma data but no ledger ({LEDGER_FILE}), so it is another program's or "
        "incomplete. Restore a backup, or set MENO_DATA_DIR to an empty directory; `meno import-chroma` "
        "then adopts another program's memories. Nothing was changed."
    )


def require_own_directory(directory: Path) -> None:
    if not (directory / LEDGER_FILE).exists() and (directory / SNAPSHOT_FILE).exists():
        raise SetupError(
            f"{directory} holds Meno's data but no ledger. Restore a backup, or create an empty file named "
            f"{LEDGER_FILE} there to recover from the snapshot. Nothing was changed."
        )
    if _holds_chroma_alone(directory):
        raise _foreign_chroma(directory)


def require_own_index(directory: Path, ledger: Ledger) -> None:
    """For a ledger that is elsewhere. Chroma files that Meno takes for its own, it replaces at will."""
    if _holds_chroma_alone(directory) and not (directory / INDEX_SEAL).exists():
        with ledger.read() as connection:
            if connection.scalar(select(indexes.c.id).where(indexes.c.local).limit(1)) is None:
                raise _foreign_chroma(directory)


def open_sqlite(settings: Settings, *, create: bool = True) -> SqliteLedger:
    directory = settings.data_dir
    require_own_directory(directory)
    if not create and not (directory / LEDGER_FILE).exists():
        raise SetupError(f"There is no Meno data in {directory}. Set MENO_DATA_DIR.")
    try:
        return SqliteLedger(directory, keep=settings.backups)
    except (OSError, StorageError, sqlite3.DatabaseError) as error:
        raise SetupError(f"Cannot open the ledger in {directory}: {error}") from error


def open_ledger(settings: Settings, *, create: bool = True) -> Ledger:
    if settings.database_url is None:
        return open_sqlite(settings, create=create)
    # Imported here, so that a server on SQLite does not load the driver.
    from meno.ledger.postgres.opening import open_postgres

    url = settings.database_url.get_secret_value()
    ledger = open_postgres(
        url,
        create=create,
        unused_refusal=left_behind(settings),
        keep=settings.backups,
        folder=settings.data_dir.resolve().name,
    )
    try:
        if settings.uses_data_dir:
            require_own_index(settings.data_dir, ledger)
    except BaseException:
        ledger.close()
        raise
    return ledger


def left_behind(settings: Settings) -> str | None:
    """What would be lost from sight by starting on an empty PostgreSQL, if anything."""
    if not holds_learners(settings.data_dir / LEDGER_FILE):
        return None
    return (
        f"{settings.data_dir} holds a ledger with learners. Run `meno migrate` to copy them over, or set "
        "MENO_DATA_DIR to an empty directory to start without them. Nothing was changed."
    )

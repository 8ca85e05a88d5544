"""Opens the ledger that the settings name."""

import sqlite3
from pathlib import Path

from meno.errors import SetupError, StorageError
from meno.ledger.snapshot import SNAPSHOT_FILE
from meno.ledger.sqlite import SqliteLedger
from meno.ledger.sqlite_files import LEDGER_FILE
from meno.settings import Settings


def require_own_directory(directory: Path) -> None:
    if not (directory / LEDGER_FILE).exists():
        if (directory / SNAPSHOT_FILE).exists():
            raise SetupError(
                f"{directory} holds Meno's data but no ledger. Restore a backup, or create an empty file named "
                f"{LEDGER_FILE} there to recover from the snapshot. Nothing was changed."
            )
        if (directory / "chroma.sqlite3").exists():
            raise SetupError(
                f"{directory} holds Chroma data but no ledger ({LEDGER_FILE}), so it is another program's or "
                "incomplete. Restore a backup, or set MENO_DATA_DIR to an empty directory. Nothing was changed."
            )


def open_ledger(settings: Settings, *, create: bool = True) -> SqliteLedger:
    directory = settings.data_dir
    require_own_directory(directory)
    if not create and not (directory / LEDGER_FILE).exists():
        raise SetupError(f"There is no Meno data in {directory}. Set MENO_DATA_DIR.")
    try:
        return SqliteLedger(directory, keep=settings.backups)
    except (OSError, StorageError, sqlite3.DatabaseError) as error:
        raise SetupError(f"Cannot open the ledger in {directory}: {error}") from error

"""Opens the ledger that the settings name."""

from meno.errors import SetupError, StorageError
from meno.ledger.sqlite import LEDGER_FILE, SqliteLedger
from meno.settings import Settings


def open_ledger(settings: Settings) -> SqliteLedger:
    directory = settings.data_dir
    if (directory / "chroma.sqlite3").exists() and not (directory / LEDGER_FILE).exists():
        raise SetupError(
            f"{directory} holds Chroma data but no ledger ({LEDGER_FILE}), so it is another program's or "
            "incomplete. Restore a backup, or set MENO_DATA_DIR to an empty directory. Nothing was changed."
        )
    try:
        return SqliteLedger(directory)
    except (OSError, StorageError) as error:
        raise SetupError(f"Cannot open the ledger in {directory}: {error}") from error

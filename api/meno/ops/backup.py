"""Exact, verified backups, taken beside a running server."""

from pathlib import Path

from meno.core.errors import SetupError
from meno.core.fields import now
from meno.ledger.archive import archive_copy
from meno.ledger.database import Ledger
from meno.ledger.queries import facts
from meno.runtime.reporting import Progress, quietly


def write_archive(
    ledger: Ledger, folder: str, target: Path, progress: Progress, *, sound_only: bool = True
) -> None:
    """It holds the ledger alone, as a SQLite file in `folder`: the index is rebuilt from that."""
    archive_copy(ledger.copy_to, folder, target, progress, sound_only=sound_only)


def write_backup(ledger: Ledger, data_dir: Path, target: Path, progress: Progress = quietly) -> None:
    directory = data_dir.resolve()
    if target.resolve().is_relative_to(directory):
        raise SetupError(f"A backup inside {directory} would be lost with it. Choose another place.")
    write_archive(ledger, directory.name, target, progress)
    with ledger.write() as connection:
        facts.put_time(connection, facts.BACKED_UP, now())

"""Exact, verified backups, taken beside a running server."""

from datetime import timedelta
from pathlib import Path

from sqlalchemy import Connection

from meno.core.errors import SetupError
from meno.core.fields import now
from meno.ledger.archive import archive_copy
from meno.ledger.database import Ledger
from meno.ledger.queries import facts
from meno.runtime.clock import SKEW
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


def backup_age(connection: Connection) -> timedelta | None:
    """Of the last backup. None if there is none, or its stamp is in the future and so says nothing."""
    if (last := facts.get_time(connection, facts.BACKED_UP)) is None or last > now() + SKEW:
        return None
    return max(now() - last, timedelta())

"""Restoring into PostgreSQL, in one transaction, while no server is on it."""

import tempfile
from contextlib import closing
from pathlib import Path

from meno.core.errors import SetupError
from meno.ledger.archive import BACKUP_SCRATCH
from meno.ledger.postgres.opening import named
from meno.ops.postgres_target import alone_with, fill, has_learners, keep_as_backup
from meno.ops.restore import unpacked
from meno.runtime.reporting import Progress, quietly
from meno.settings import Settings


def restore_into(
    settings: Settings, url: str, archive: Path, progress: Progress = quietly
) -> tuple[int, Path | None]:
    """Returns how many exchanges it holds, and the backup of any learners that it replaced."""
    where = named(url)
    with alone_with(url, where) as target:
        try:
            settings.backups.mkdir(mode=0o700, parents=True, exist_ok=True)
            with (
                tempfile.TemporaryDirectory(prefix=BACKUP_SCRATCH, dir=settings.backups) as scratch,
                closing(unpacked(archive, Path(scratch), progress)) as source,
            ):
                occupied = has_learners(target, where)
                kept = keep_as_backup(settings, target, where, progress) if occupied else None
                return fill(target, where, source, progress)["exchanges"], kept
        except OSError as error:
            raise SetupError(f"Cannot restore {archive}: {error}. See MENO_BACKUP_DIR.") from error

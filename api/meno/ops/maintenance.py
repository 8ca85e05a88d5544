"""What a server does by itself: snapshots, retention, compaction and scheduled backups."""

import logging
import shutil
import time
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path

from meno.core.errors import SetupError, StorageError
from meno.core.fields import now
from meno.indexes.chroma.files import ChromaFiles
from meno.ledger.archive import BACKUP_SCRATCH
from meno.ledger.database import Ledger
from meno.ledger.queries import facts, holdings
from meno.ledger.sqlite.ledger import SqliteLedger
from meno.memory.forgetting import apply_retention
from meno.ops.backup import write_backup
from meno.ops.restore import RESTORE_SCRATCH
from meno.runtime.set_aside import expire
from meno.settings import Settings

log = logging.getLogger(__name__)

PASS_SECONDS = 3600
# Snapshots take at most a twentieth of the time, within these bounds. The upper one keeps the
# promises that are stated as five minutes.
_SNAPSHOT_SECONDS = (20, 150)
_RETRY_SECONDS = 60
# Far longer than any backup or restore that is still running.
_ABANDONED_SECONDS = 6 * 3600
_SCHEDULED = "scheduled-*.tar.gz"


def discard_deleted_vectors(ledger: Ledger, data_dir: Path) -> None:
    """Mark for rebuilding the partitions that hold some."""
    with ledger.write() as connection:
        holdings.mark_stale(connection, only_with_deletions=True)
    ChromaFiles(data_dir).discard_set_aside()


class Schedule:
    """Calls a job when it is due. The job returns the seconds until the next time."""

    def __init__(self, job: Callable[[], float], first_in: float) -> None:
        self._job = job
        self._due = time.monotonic() + first_in

    def step(self) -> bool:
        if time.monotonic() >= self._due:
            self._due = time.monotonic() + _RETRY_SECONDS
            try:
                self._due = self._job() + time.monotonic()
            except (SetupError, StorageError, OSError) as error:
                log.error("Maintenance failed, and will be tried again: %s", error)
        return False


class Maintenance:
    def __init__(self, settings: Settings, ledger: Ledger) -> None:
        self._settings, self._ledger = settings, ledger

    def snapshot(self) -> float:
        started = time.monotonic()
        try:
            self._ledger.scrub()
        finally:
            if isinstance(self._ledger, SqliteLedger):
                self._ledger.refresh_snapshot()
        return min(max(_SNAPSHOT_SECONDS[0], 20 * (time.monotonic() - started)), _SNAPSHOT_SECONDS[1])

    def full_pass(self) -> float:
        if forgotten := sum(apply_retention(self._ledger, self._settings.retention_days, now())):
            log.info("Retention removed %d exchanges", forgotten)
        discard_deleted_vectors(self._ledger, self._settings.data_dir)
        expire(self._settings.backups, timedelta(days=self._settings.backup_days))
        self._remove_abandoned()
        try:
            self._back_up()
        finally:
            # SQLite's is done with each snapshot.
            if self._settings.database_url is not None:
                self._ledger.scrub()
        return PASS_SECONDS

    def _remove_abandoned(self) -> None:
        """A backup or restore that was killed leaves a whole ledger behind, which no erasure would reach."""
        for folder in (
            *self._settings.backups.glob(f"{BACKUP_SCRATCH}*/"),
            *self._settings.data_dir.glob(f"{RESTORE_SCRATCH}*.draft/"),
        ):
            if folder.stat().st_mtime < time.time() - _ABANDONED_SECONDS:
                shutil.rmtree(folder)

    def _back_up(self) -> None:
        settings = self._settings
        oldest_kept = time.time() - timedelta(days=settings.backup_days).total_seconds()
        for path in settings.backups.glob(_SCHEDULED):
            if path.stat().st_mtime < oldest_kept:
                path.unlink()
        if not settings.backup_hours:
            return
        with self._ledger.write() as connection:
            if (last := facts.get_time(connection, facts.BACKUP_SCHEDULED)) is None:
                facts.put_time(connection, facts.BACKUP_SCHEDULED, now())
        if last is None or now() - last < timedelta(hours=settings.backup_hours):
            return
        settings.backups.mkdir(mode=0o700, parents=True, exist_ok=True)
        if shutil.disk_usage(settings.backups).free < 3 * self._ledger.size():
            raise SetupError(
                f"No backup was made, because it could fill the disk that holds {settings.backups}."
            )
        target = settings.backups / _SCHEDULED.replace("*", f"{now():%Y%m%dT%H%M%SZ}")
        write_backup(self._ledger, settings.data_dir, target)
        log.info("Backed up to %s", target)
        with self._ledger.write() as connection:
            facts.put_time(connection, facts.BACKUP_SCHEDULED, now())
        for path in sorted(settings.backups.glob(_SCHEDULED))[: -settings.backup_keep]:
            path.unlink()

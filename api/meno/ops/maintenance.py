"""What a server does by itself: erasing, retention, compaction and scheduled backups."""

import logging
import shutil
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

from meno.core.errors import SetupError, StorageError
from meno.core.fields import now
from meno.indexes.chroma.files import INDEX_ID, ChromaFiles
from meno.ledger.archive import BACKUP_SCRATCH, DamagedLedgerError
from meno.ledger.database import Ledger
from meno.ledger.queries import facts, holdings
from meno.ledger.sqlite.ledger import SqliteLedger
from meno.ledger.sqlite.seal import ask_for_check
from meno.memory.forgetting import apply_retention
from meno.ops import clock_watch
from meno.ops.restore import RESTORE_SCRATCH
from meno.ops.scheduled_backups import back_up_if_due, expire_backups
from meno.runtime.clock import Belief, Time
from meno.runtime.set_aside import expire, older_than
from meno.settings import Settings

log = logging.getLogger(__name__)

PASS_SECONDS = 3600
# Erasing takes at most a twentieth of the time, within these bounds. The upper one keeps the
# promise of five minutes even if a long reader holds up a pass or two.
_SNAPSHOT_SECONDS = (20, 60)
_DAILY_PASS_AT = "daily_pass_at"
_RETRY_SECONDS = 60
# Far longer than any backup or restore that is still running.
_ABANDONED_AFTER = timedelta(hours=6)


def discard_deleted_vectors(ledger: Ledger, data_dir: Path, sparing: Collection[str] = ()) -> None:
    """Mark for rebuilding the partitions that hold some, except in the indexes that are spared."""
    with ledger.write() as connection:
        holdings.mark_stale(connection, only_with_deletions=True, sparing=sparing)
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
        self._belief_at_start: Belief | None = None
        with suppress(StorageError), ledger.read() as connection:
            self._belief_at_start = clock_watch.last_belief(connection, now())

    def snapshot(self) -> float:
        """Erase what was deleted or replaced from a SQLite ledger and its snapshot."""
        started = time.monotonic()
        try:
            self._ledger.scrub()
        finally:
            if isinstance(self._ledger, SqliteLedger) and not self._ledger.is_being_restored():
                self._ledger.refresh_snapshot()
        return min(max(_SNAPSHOT_SECONDS[0], 20 * (time.monotonic() - started)), _SNAPSHOT_SECONDS[1])

    def full_pass(self) -> float:
        settings, ledger = self._settings, self._ledger
        with ledger.write() as connection:
            clock = clock_watch.record(connection, now(), self._belief_at_start)
        if forgotten := sum(apply_retention(ledger, settings.retention_days, clock.sure)):
            log.info("Retention removed %d exchanges", forgotten)
        # Embedded Chroma has overwritten each as it was deleted.
        discard_deleted_vectors(ledger, settings.data_dir, sparing=[INDEX_ID])
        expire(settings.backups, timedelta(days=settings.backup_days), clock)
        self._remove_abandoned(clock)
        try:
            expire_backups(settings, clock)
            back_up_if_due(settings, ledger, clock)
        except DamagedLedgerError:
            if isinstance(ledger, SqliteLedger):
                ask_for_check(settings.data_dir)
            raise
        finally:
            # SQLite's is done by `snapshot`.
            if settings.database_url is not None:
                ledger.scrub()
            if self._begin_day(clock.shown):
                self.daily_pass()
        return PASS_SECONDS

    def _begin_day(self, moment: datetime) -> bool:
        """Whether the daily pass is due. It counts as done from here, so that no failure repeats it sooner."""
        with self._ledger.write() as connection:
            recorded = facts.get_time(connection, _DAILY_PASS_AT)
            # The first day begins with the last scheduled backup, so that by default the two go together.
            last = recorded or facts.get_time(connection, facts.BACKUP_SCHEDULED) or moment
            due = not last <= moment < last + timedelta(days=1)
            if due or not recorded:
                facts.put_time(connection, _DAILY_PASS_AT, moment if due else last)
        return due

    def daily_pass(self) -> None:
        """The work that costs as much as the ledger is large."""
        if isinstance(self._ledger, SqliteLedger):
            self._ledger.renew()

    def _remove_abandoned(self, clock: Time) -> None:
        """A backup or restore that was killed leaves a whole ledger behind, which no erasure would reach."""
        scratch = (
            *self._settings.backups.glob(f"{BACKUP_SCRATCH}*/"),
            *self._settings.data_dir.glob(f"{RESTORE_SCRATCH}*.draft/"),
        )
        for folder in older_than(_ABANDONED_AFTER, scratch, clock):
            shutil.rmtree(folder)

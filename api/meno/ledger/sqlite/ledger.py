"""The ledger in a SQLite file, which operators copy and untar while it is in use."""

import logging
import math
import secrets
import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from pathlib import Path

from sqlalchemy import Connection, Engine, QueuePool, create_engine

from meno.core.errors import SetupError, StorageError
from meno.ledger import erasure, erasure_log
from meno.ledger.erasure_log import ERASURES_FILE
from meno.ledger.schema import known_formats, migrate, require_known_format, stored_format
from meno.ledger.sqlite.checkpoints import Checkpoints
from meno.ledger.sqlite.connections import WAIT_SECONDS, Connections, connect, storage_errors
from meno.ledger.sqlite.files import (
    LEDGER_FILE,
    LOCK_FILE,
    RECOVERY_MARK,
    SEALED_FILES,
    format_of,
    put_in_order,
    run_of,
)
from meno.ledger.sqlite.migrating import migration_transaction
from meno.ledger.sqlite.rows import driver_of
from meno.ledger.sqlite.seal import check_is_asked_for, seal, unchanged_files
from meno.ledger.sqlite.snapshot_keeping import SnapshotKeeper, watched_rows
from meno.ledger.sqlite.snapshot_rows import pragma
from meno.ledger.sqlite.write_ahead_log import CLOSED, next_commit
from meno.ledger.upgrade import back_up, older_release_running, upgrading
from meno.runtime.locks import PathLock
from meno.runtime.reporting import Progress

log = logging.getLogger(__name__)

_READERS = 5
# For another program's readers, at a start or a stop, when no writer waits.
_STAMPING_PATIENCE_SECONDS = 2
# Of a server's closing time, for a sweep or a rewrite. What is left of them is done after the next start.
_CLOSING_SECONDS = 2
# Of SQLite's virtual machine, between two looks at the clock during a copy: some milliseconds.
_COPYING_STEPS = 10_000


def _commits(connection: Connection) -> int:
    return pragma(driver_of(connection), "user_version")


def _count_commit(connection: Connection) -> tuple[int, int]:
    """Returns the count before and after."""
    after = next_commit(before := _commits(connection))
    driver_of(connection).execute(f"PRAGMA user_version={after}")
    return before, after


def _pool(path: Path, size: int) -> Engine:
    return create_engine(
        "sqlite://",
        creator=partial(connect, path),
        poolclass=QueuePool,
        pool_size=size,
        max_overflow=0,
        pool_timeout=WAIT_SECONDS,
        pool_use_lifo=True,
        # Errors get logged, and parameters are learners' words.
        hide_parameters=True,
    )


class SqliteLedger:
    """Several processes may hold it open. The first to come checks the files; the last to go seals them."""

    def __init__(self, directory: Path, keep: Path, *, disposable: bool = False) -> None:
        """Files that have to leave the directory go under `keep`.

        So does the backup before an upgrade, unless the directory is a `disposable` copy of an archive. That
        gets no snapshot either.
        """
        self.path = directory / LEDGER_FILE
        self._disposable = disposable
        self._erasures = directory / ERASURES_FILE
        self._recovering = directory / RECOVERY_MARK
        self._connections = Connections(self.path, _pool(self.path, _READERS), _pool(self.path, 1))
        self._snapshot = SnapshotKeeper(directory, self._connections, self.checkpoint)
        if self.path.exists():
            require_known_format(format_of(self.path), str(directory))
        lock_path = directory / LOCK_FILE
        if not lock_path.exists():
            lock_path.touch()
        self._users = PathLock(lock_path)
        with ExitStack() as undo:
            undo.callback(lambda: self._users.release())
            first = self._join(lock_path)
            clean = first and self._take_over(directory, keep)
            self._connections.adopt_files()
            self._checkpoints = Checkpoints(self._connections)
            undo.callback(self._checkpoints.close)
            undo.callback(self._connections.disconnect)
            with self.read() as connection:
                found = stored_format(connection)
            # Again, because the last migration may be in the log alone.
            require_known_format(found, str(directory))
            if first:
                self._start_run(found, None if disposable else keep, clean=clean)
                self._users.share()
            elif found != known_formats()[0]:
                raise older_release_running(str(directory))
            undo.pop_all()

    def _join(self, lock_path: Path) -> bool:
        """Take the lock. True if this process is the first, and holds it alone."""
        deadline = time.monotonic() + WAIT_SECONDS
        while not self._users.try_exclusive():
            self._users.share()
            if run_of(self.path) != CLOSED:
                return False
            # The holder was leaving. Commits to the file that it sealed would be discarded after a crash.
            if time.monotonic() > deadline:
                raise StorageError("Another process holds the ledger without having opened it.")
            waited, self._users = self._users, PathLock(lock_path)
            waited.release()
            # At random, so that two who waited do not keep each other out.
            time.sleep(secrets.randbelow(50) / 1000)
        return True

    def _take_over(self, directory: Path, keep: Path) -> bool:
        """Whether the files are as a clean stop left them."""
        unchanged = unchanged_files(directory)
        (directory / LOCK_FILE).touch()
        clean = put_in_order(directory, keep, unchanged)
        self.path.touch(0o600)
        # After a kill, this shows that the directory is no copy.
        seal(directory, LOCK_FILE)
        return clean

    def _start_run(self, found: str | None, keep: Path | None, *, clean: bool) -> None:
        if found is None:
            self._open_run()
            self._migrate()
        elif found == known_formats()[0]:
            self._open_run()
        else:
            self._upgrade(found, keep)
        if self._recovering.exists():
            with self.write() as connection:
                erasure.repeat(connection, list(erasure_log.since(self._erasures, _commits(connection))))
            self._recovering.unlink()
        if not clean or found != known_formats()[0]:
            self._start_anew()

    def _start_anew(self) -> None:
        """Nothing beside the ledger can be relied on. A full disk must not keep the server from starting."""
        try:
            with storage_errors():
                if self._disposable:
                    self._snapshot.discard()
                else:
                    self._snapshot.start_anew()
                self._erasures.write_bytes(b"")
        except StorageError as error:
            log.error("The ledger has no snapshot yet. %s", error)
        with suppress(StorageError):
            self._checkpoints.owe_sweep()
            self.scrub()

    def _open_run(self) -> None:
        with self._connections.writer() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode=WAL")
        if not self._stamp_run(1 + secrets.randbelow(2**31 - 1)):
            raise StorageError("Another program is reading the ledger. Close it, and start again.")

    def _upgrade(self, found: str, keep: Path | None) -> None:
        # Deletions can be repeated only in the current format, so a backup made amid a recovery takes
        # them along, and whichever release restores it repeats them.
        pending = [self._recovering, self._erasures] if self._recovering.exists() else []
        beside = {path.name: path.read_bytes() for path in pending if path.exists()}
        folder = self.path.parent.resolve().name
        backup = back_up(self.copy_to, self.size(), found, keep, folder, beside) if keep else None
        self._open_run()
        try:
            with upgrading(found, backup):
                self._migrate()
        except SetupError:
            with suppress(StorageError):
                self._stamp_run(CLOSED)
            raise

    def _migrate(self) -> None:
        with self._connections.writer() as connection, migration_transaction(connection):
            migrate(connection)
            # Amid a recovery, the count says which deletions are still to be repeated.
            if not self._recovering.exists():
                _count_commit(connection)
        with suppress(StorageError):
            self.checkpoint()

    def _stamp_run(self, run: int) -> bool:
        """The stamp reaches the file alone, so a crash at any point leaves file and log in agreement."""
        if not self._checkpoints.run(_STAMPING_PATIENCE_SECONDS):
            return False
        with self._connections.writer() as connection:
            connection.exec_driver_sql(f"PRAGMA application_id={run}")
        return self._checkpoints.run(_STAMPING_PATIENCE_SECONDS)

    def checkpoint(self) -> bool:
        """Move the log into the file and empty it. False if a long reader stood in the way."""
        return self._checkpoints.run()

    def refresh_snapshot(self, *, always: bool = False) -> None:
        """Afterwards, neither the snapshot nor the log holds what had been deleted. `always` rewrites it."""
        try:
            self.checkpoint()
        finally:
            if not self._disposable:
                with storage_errors():
                    self._snapshot.refresh(always=always)

    def is_being_restored(self) -> bool:
        return self._snapshot.is_being_restored()

    def size(self) -> int:
        with self.read() as connection:
            pages = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
            return int(connection.exec_driver_sql(pages).scalar_one())

    def copy_to(self, target: Path, progress: Progress) -> None:
        progress("Copying", 0, 1)
        with self._connections.reader() as connection:
            self._connections.require_own_files()
            database = driver_of(connection)
            database.set_progress_handler(self._connections.out_of_time, _COPYING_STEPS)
            try:
                database.execute("VACUUM INTO ?", (str(target),))
            finally:
                database.set_progress_handler(None, 0)
        with closing(sqlite3.connect(target)) as copy:
            copy.execute(f"PRAGMA application_id={CLOSED}")
        progress("Copying", 1, 1)

    def scrub(self, *, always: bool = False) -> None:
        """Clear what was deleted from the file and its log. `always` rewrites all, while writers wait."""
        if always:
            if shutil.disk_usage(self.path.parent).free < 2 * self.path.stat().st_size:
                raise StorageError("The disk is too full to rewrite the ledger without what was deleted.")
            with self._connections.writer() as connection:
                connection.exec_driver_sql("PRAGMA auto_vacuum=NONE")
                connection.exec_driver_sql("VACUUM")
            self.refresh_snapshot(always=True)
        self._checkpoints.scrub()

    def renew(self) -> None:
        """Sweep every page and rewrite the snapshot, in slices. This catches up with other programs' writes."""
        self._checkpoints.owe_sweep()
        self.scrub()
        # The snapshot is what a damaged ledger will be recovered from.
        self.refresh_snapshot(always=not check_is_asked_for(self.path.parent))

    def hurry(self) -> None:
        """The server is stopping. Copies, sweeps and rewrites give up, and `close` takes only seconds."""
        self._connections.deadline = time.monotonic()

    def replaced(self) -> bool:
        return self._connections.replaced()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        self._connections.require_own_files()
        with self._connections.reader() as connection:
            connection.begin()
            # Through the driver, which spares each read one of SQLAlchemy's executions.
            driver_of(connection).execute("BEGIN")
            yield connection

    @contextmanager
    def write(self, *owners: str) -> Iterator[Connection]:
        """SQLite has one writer at a time, whoever the `owners` are."""
        self._connections.require_own_files()
        with self._connections.writer() as connection:
            rows = watched_rows(connection)
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            erasure_log.discard_noted(connection.info)
            yield connection
            self._snapshot.commit(connection, rows, *_count_commit(connection))
        self._connections.require_own_files()
        self._checkpoints.run_if_due()

    def _end_run(self) -> bool:
        """Whether the files may be sealed."""
        if self._connections.deadline < math.inf:
            self._connections.deadline = time.monotonic() + _CLOSING_SECONDS
        for erase in (self.refresh_snapshot, self.scrub):
            with suppress(StorageError):
                erase()
        with suppress(StorageError, OSError):
            self._snapshot.discard_draft()
            if self._stamp_run(CLOSED):
                self._snapshot.sync()
                return True
        return False

    def close(self) -> None:
        # Closing a connection deletes the log by name, and after a restore that name is the backup's.
        if not self.replaced():
            ended = self._users.try_exclusive() and self._end_run()
            self._connections.refuse_writes()
            self._connections.disconnect()
            self._checkpoints.close()
            if ended:
                seal(self.path.parent, *SEALED_FILES)
        self._users.release()

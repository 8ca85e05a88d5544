"""The ledger in a SQLite file, which operators copy and untar while it is in use."""

import secrets
import shutil
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from sqlalchemy import Connection, Engine, QueuePool, create_engine, exc

from meno.core.errors import SetupError, StorageError
from meno.ledger import erasure, erasure_log
from meno.ledger.erasure_log import ERASURES_FILE
from meno.ledger.queries import facts
from meno.ledger.schema import known_formats, migrate, require_known_format, stored_format
from meno.ledger.sqlite.files import (
    LEDGER_FILE,
    LOCK_FILE,
    RECOVERY_MARK,
    format_of,
    put_in_order,
    put_in_place,
    run_of,
)
from meno.ledger.sqlite.migrating import migration_transaction
from meno.ledger.sqlite.snapshot import SNAPSHOT_FILE, write_snapshot
from meno.ledger.sqlite.write_ahead_log import CLOSED, read_stamp
from meno.ledger.upgrade import back_up, older_release_running, upgrading
from meno.runtime.locks import PathLock
from meno.runtime.reporting import Progress

_READERS = 5
_WAIT_SECONDS = 30
_CHECKPOINT_WAIT_MILLISECONDS = 2000


def _commits(connection: Connection) -> int:
    return int(connection.exec_driver_sql("PRAGMA user_version").scalar_one())


def _count_commit(connection: Connection) -> int:
    commit = (_commits(connection) + 1) % 2**31
    connection.exec_driver_sql(f"PRAGMA user_version={commit}")
    return commit


class SqliteLedger:
    """Several processes may hold it open. The first to come checks the files; the last to go seals them."""

    def __init__(self, directory: Path, keep: Path, *, disposable: bool = False) -> None:
        """Files that have to leave the directory go under `keep`.

        So does the backup before an upgrade, unless the directory is a `disposable` copy of an archive.
        """
        self.path = directory / LEDGER_FILE
        self._snapshot = directory / SNAPSHOT_FILE
        self._erasures = directory / ERASURES_FILE
        self._recovering = directory / RECOVERY_MARK
        self._writing, self._snapshotting = threading.Lock(), threading.Lock()
        # A connection opened while the disk is read-only stays so. The writer's own is replaced as soon
        # as it fails; one shared with readers would go unnoticed until it refused a later write.
        self._readers, self._writer = self._pool(_READERS), self._pool(1)
        if self.path.exists():
            require_known_format(format_of(self.path), str(directory))
        lock_path = directory / LOCK_FILE
        if not lock_path.exists():
            lock_path.touch()
        self._users = PathLock(lock_path)
        try:
            if first := self._join(lock_path):
                lock_path.touch()
                put_in_order(directory, keep)
                self.path.touch(0o600)
            self._identity = self._identify()
            with self.read() as connection:
                found = stored_format(connection)
            # Again, because the last migration may be in the log alone.
            require_known_format(found, str(directory))
            if first:
                self._start_run(found, None if disposable else keep)
                self._users.share()
            elif found != known_formats()[0]:
                raise older_release_running(str(directory))
        except BaseException:
            self._disconnect()
            self._users.release()
            raise

    def _join(self, lock_path: Path) -> bool:
        """Take the lock. True if this process is the first, and holds it alone."""
        deadline = time.monotonic() + _WAIT_SECONDS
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

    def _pool(self, size: int) -> Engine:
        return create_engine(
            "sqlite://",
            creator=self._connect,
            poolclass=QueuePool,
            pool_size=size,
            max_overflow=0,
            pool_timeout=_WAIT_SECONDS,
            pool_use_lifo=True,
            # Errors get logged, and parameters are learners' words.
            hide_parameters=True,
        )

    def _disconnect(self) -> None:
        # The last connection to close removes the log, which takes one that can write.
        self._readers.dispose()
        self._writer.dispose()

    def _connect(self) -> sqlite3.Connection:
        database = sqlite3.connect(self.path, _WAIT_SECONDS, isolation_level=None, check_same_thread=False)
        for pragma in ("synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
            database.execute(f"PRAGMA {pragma}")
        return database

    def _start_run(self, found: str | None, keep: Path | None) -> None:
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
        # What lies here may be another copy's. A full disk must not keep the server from starting.
        with suppress(StorageError, OSError):
            self.refresh_snapshot(always=self._erasures.exists() and self._erasures.stat().st_size > 0)
            self._erasures.write_bytes(b"")

    def _open_run(self) -> None:
        with self._connection(self._writer) as connection:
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
        with self._connection(self._writer) as connection, migration_transaction(connection):
            migrate(connection)
            # Amid a recovery, the count says which deletions are still to be repeated.
            if not self._recovering.exists():
                _count_commit(connection)
        with suppress(StorageError):
            self.checkpoint()

    def _stamp_run(self, run: int) -> bool:
        """The stamp reaches the file alone, so a crash at any point leaves file and log in agreement."""
        if not self.checkpoint():
            return False
        with self._connection(self._writer) as connection:
            connection.exec_driver_sql(f"PRAGMA application_id={run}")
        return self.checkpoint()

    def checkpoint(self) -> bool:
        """Move the log into the file and empty it. False if a long reader stood in the way."""
        with self._writing, self._connection(self._writer) as connection:
            connection.exec_driver_sql(f"PRAGMA busy_timeout={_CHECKPOINT_WAIT_MILLISECONDS}")
            blocked = connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()[0]
            connection.exec_driver_sql(f"PRAGMA busy_timeout={1000 * _WAIT_SECONDS}")
            return not blocked

    def _snapshot_commits(self) -> int | None:
        stamp = read_stamp(self._snapshot) if self._snapshot.exists() else None
        return stamp.commits if stamp else None

    def refresh_snapshot(self, *, always: bool = False) -> None:
        """Afterwards, neither the snapshot nor the log holds what had been deleted."""
        draft = self._snapshot.with_name(f"{SNAPSHOT_FILE}.draft")
        with self._snapshotting:
            with self.read() as connection:
                changed = _commits(connection) != self._snapshot_commits()
            self.checkpoint()
            if not (changed or always):
                return
            try:
                last_size = self._snapshot.stat().st_size if self._snapshot.exists() else 0
                if shutil.disk_usage(self.path.parent).free < 2 * last_size:
                    raise StorageError("The disk is too full for a new snapshot of the ledger.")
                draft.touch(0o600)
                write_snapshot(self.path, draft)
                self._require_own_files()
                put_in_place(draft, self._snapshot)
            except (sqlite3.DatabaseError, OSError) as error:
                raise StorageError(f"The ledger's snapshot failed: {error}.") from error
            finally:
                with suppress(OSError):
                    draft.unlink()

    def size(self) -> int:
        with self.read() as connection:
            pages = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
            return int(connection.exec_driver_sql(pages).scalar_one())

    def copy_to(self, target: Path, progress: Progress) -> None:
        progress("Copying", 0, 1)
        with self._connection(self._readers) as connection:
            self._require_own_files()
            connection.exec_driver_sql("VACUUM INTO ?", (str(target),))
        with closing(sqlite3.connect(target)) as copy:
            copy.execute(f"PRAGMA application_id={CLOSED}")
        progress("Copying", 1, 1)

    def scrub(self, *, always: bool = False) -> None:
        """Rewrite the file if text has been deleted since the last time. Writers wait meanwhile.

        Secure delete clears a row where it is, but about one in 500 has left a copy where it once was.
        """
        with self.read() as connection:
            mark = facts.get(connection, facts.UNSCRUBBED)
        if not (mark or always):
            return
        if shutil.disk_usage(self.path.parent).free < 2 * self.path.stat().st_size:
            raise StorageError("The disk is too full to rewrite the ledger without what was deleted.")
        with self._writing, self._connection(self._writer) as connection:
            connection.exec_driver_sql("VACUUM")
        with self.write() as connection:
            erasure_log.note_scrubbed(connection, mark)

    def _identify(self) -> tuple[int, ...]:
        # The lock file is never written to, so its time also betrays a copy made in place.
        lock = self.path.with_name(LOCK_FILE).stat()
        return self.path.stat().st_ino, lock.st_ino, lock.st_mtime_ns

    def replaced(self) -> bool:
        try:
            return self._identify() != self._identity
        except FileNotFoundError:
            return True

    def _require_own_files(self) -> None:
        if self.replaced():
            raise StorageError("The data directory was replaced, and the server is restarting.")

    @contextmanager
    def _connection(self, pool: Engine) -> Iterator[Connection]:
        try:
            with pool.connect() as connection:
                try:
                    yield connection
                except exc.OperationalError:
                    if not self.replaced():
                        connection.invalidate()
                    raise
        except (exc.IntegrityError, exc.ProgrammingError):
            raise
        except exc.DatabaseError as error:
            raise StorageError(f"The ledger failed: {error.orig}.") from error
        except (sqlite3.OperationalError, OSError) as error:
            raise StorageError(f"The ledger failed: {getattr(error, 'strerror', error)}.") from error
        except exc.TimeoutError as error:
            raise StorageError("The ledger is overloaded.") from error

    @contextmanager
    def read(self) -> Iterator[Connection]:
        self._require_own_files()
        with self._connection(self._readers) as connection:
            connection.exec_driver_sql("BEGIN")
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        self._require_own_files()
        # Threads queue here; SQLite's own waiting is by sleeping and polling.
        with self._writing, self._connection(self._writer) as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            erasure_log.take_noted(connection)
            yield connection
            commit = _count_commit(connection)
            if erased := erasure_log.take_noted(connection):
                erasure_log.append(self._erasures, commit, erased)
            connection.commit()
        self._require_own_files()

    def close(self) -> None:
        # Closing a connection deletes the log by name, and after a restore that name is the backup's.
        if not self.replaced():
            if self._users.try_exclusive():
                with suppress(StorageError):
                    self.scrub()
                with suppress(StorageError):
                    self.refresh_snapshot()
                with suppress(StorageError):
                    self._stamp_run(CLOSED)
            self._disconnect()
        self._users.release()

"""One process's connections to the ledger file, and the lock that lets one writer work at a time."""

import fcntl
import math
import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sqlalchemy import Connection, Engine, exc

from meno.core.errors import StorageError
from meno.ledger.sqlite.files import LOCK_FILE
from meno.ledger.sqlite.ownership import create
from meno.ledger.sqlite.seal import ask_for_check

WAIT_SECONDS = 30
# How long upkeep holds the write lock at a time, and how long it then leaves it to others.
SLICE_SECONDS, _PAUSE_SECONDS = 0.05, 0.01
# Well under the pause, so that a writer in another process gets its turn.
_POLL_SECONDS = 0.002
_WRITING_LOCK = "ledger.writing"


def connect(path: Path) -> sqlite3.Connection:
    database = sqlite3.connect(path, WAIT_SECONDS, isolation_level=None, check_same_thread=False)
    # Only `Checkpoints` moves the log into the file, because it has to know which pages that changes.
    for pragma in ("synchronous=FULL", "foreign_keys=ON", "secure_delete=ON", "wal_autocheckpoint=0"):
        database.execute(f"PRAGMA {pragma}")
    return database


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keeps out other threads and processes. It polls, so that one that is frozen is not waited for for ever."""
    descriptor, deadline = os.open(create(path), os.O_RDONLY), time.monotonic() + WAIT_SECONDS
    try:
        while True:
            with suppress(BlockingIOError):
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            if time.monotonic() > deadline:
                raise StorageError("The ledger failed: another process keeps it locked.")
            time.sleep(_POLL_SECONDS)
        yield
    finally:
        os.close(descriptor)


@contextmanager
def storage_errors() -> Iterator[None]:
    try:
        yield
    except (exc.IntegrityError, exc.ProgrammingError, sqlite3.IntegrityError, sqlite3.ProgrammingError):
        raise
    except exc.DatabaseError as error:
        raise StorageError(f"The ledger failed: {error.orig}.") from error
    except (sqlite3.DatabaseError, OSError) as error:
        raise StorageError(f"The ledger failed: {getattr(error, 'strerror', None) or error}.") from error
    except exc.TimeoutError as error:
        raise StorageError("The ledger is overloaded.") from error


class Connections:
    def __init__(self, path: Path, readers: Engine, writer: Engine) -> None:
        self.path = path
        # A connection opened while the disk is read-only stays so. The writer's own is replaced as soon
        # as it fails; one shared with readers would go unnoticed until it refused a later write.
        self._readers, self._writer = readers, writer
        self._writing = threading.Lock()
        self._lock_file, self._writing_lock = path.with_name(LOCK_FILE), path.with_name(_WRITING_LOCK)
        self._identity: tuple[int, ...] | None = None
        self._closed = False
        # When long work, such as a copy or a rewrite, has to give up.
        self.deadline = math.inf

    def _identify(self) -> tuple[int, ...]:
        # The lock file is never written to, so its time also betrays a copy made in place.
        lock = self._lock_file.stat()
        return self.path.stat().st_ino, lock.st_ino, lock.st_mtime_ns

    def adopt_files(self) -> None:
        self._identity = self._identify()

    def replaced(self) -> bool:
        try:
            return self._identify() != self._identity
        except FileNotFoundError:
            return True

    def require_own_files(self) -> None:
        if self.replaced():
            raise StorageError("The data directory was replaced, and the server is restarting.")

    def out_of_time(self) -> bool:
        return time.monotonic() >= self.deadline

    def require_time(self) -> None:
        if self.out_of_time():
            raise StorageError("The server is stopping.")

    def pause(self) -> None:
        """Between two slices of upkeep."""
        self.require_time()
        time.sleep(_PAUSE_SECONDS)

    @contextmanager
    def _connection(self, pool: Engine) -> Iterator[Connection]:
        with pool.connect() as connection:
            try:
                yield connection
            except (exc.DatabaseError, sqlite3.DatabaseError) as error:
                cause = getattr(error, "orig", error)
                if getattr(cause, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_CORRUPT:
                    ask_for_check(self.path.parent)
                if isinstance(cause, sqlite3.OperationalError) and not self.replaced():
                    connection.invalidate()
                raise

    @contextmanager
    def reader(self) -> Iterator[Connection]:
        with storage_errors(), self._connection(self._readers) as connection:
            yield connection

    @contextmanager
    def writer(self) -> Iterator[Connection]:
        """Unlike SQLite's own lock, this one also covers what is done before and after a transaction."""
        # Threads queue at the first lock, so that only one of them polls the second.
        with storage_errors(), self._writing, locked(self._writing_lock):
            if self._closed:
                raise StorageError("The ledger is closed.")
            with self._connection(self._writer) as connection:
                yield connection

    def refuse_writes(self) -> None:
        with self._writing:
            self._closed = True

    def disconnect(self) -> None:
        # The last connection to close removes the log, which takes one that can write.
        self._readers.dispose()
        self._writer.dispose()

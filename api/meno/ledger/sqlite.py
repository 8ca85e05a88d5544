"""The ledger in a SQLite file, which operators copy and untar while it is in use."""

import logging
import secrets
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from sqlalchemy import Connection, QueuePool, create_engine, exc

from meno.errors import StorageError
from meno.ledger.schema import known_formats, migrate, require_known_format
from meno.ledger.write_ahead_log import CLOSED, log_is_foreign, log_of
from meno.locks import PathLock
from meno.set_aside import set_aside

log = logging.getLogger(__name__)

LEDGER_FILE = "ledger.sqlite3"
LOCK_FILE = "ledger.lock"
_CONNECTIONS = 6
_WAIT_SECONDS = 30


def format_of(path: Path) -> str | None:
    """Read without touching any file. None if the ledger is new or unreadable."""
    uri = f"{path.resolve().as_uri()}?immutable=1"
    with suppress(sqlite3.DatabaseError, TypeError), closing(sqlite3.connect(uri, uri=True)) as database:
        return str(database.execute("SELECT version_num FROM alembic_version").fetchone()[0])
    return None


class SqliteLedger:
    """Several processes may hold it open. The first to come checks the files; the last to go seals them."""

    def __init__(self, directory: Path) -> None:
        self.path = directory / LEDGER_FILE
        self._writing = threading.Lock()
        self._engine = create_engine(
            "sqlite://",
            creator=self._connect,
            poolclass=QueuePool,
            pool_size=_CONNECTIONS,
            max_overflow=0,
            pool_timeout=_WAIT_SECONDS,
            pool_use_lifo=True,
            # Errors get logged, and parameters are learners' words.
            hide_parameters=True,
        )
        if self.path.exists():
            require_known_format(format_of(self.path), str(directory))
        lock_path = directory / LOCK_FILE
        if not lock_path.exists():
            lock_path.touch()
        self._users = PathLock(lock_path)
        try:
            if self._users.try_exclusive():
                lock_path.touch()
                self._start_run()
            self._users.share()
            self._identity = self._identify()
        except BaseException:
            self._engine.dispose()
            self._users.release()
            raise

    def _connect(self) -> sqlite3.Connection:
        database = sqlite3.connect(self.path, _WAIT_SECONDS, isolation_level=None, check_same_thread=False)
        for pragma in ("synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
            database.execute(f"PRAGMA {pragma}")
        return database

    def _start_run(self) -> None:
        shared_memory = self.path.with_name(f"{LEDGER_FILE}-shm")
        shared_memory.unlink(missing_ok=True)
        if self.path.exists() and log_is_foreign(self.path):
            target = set_aside(self.path.parent, [log_of(self.path)], "foreign-log")
            log.warning("The write-ahead log belongs to another copy of the ledger; moved it to %s", target)
        with self._connection() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode=WAL")
        self._stamp_run(1 + secrets.randbelow(2**31 - 1))
        if format_of(self.path) != known_formats()[0]:
            with self._transaction() as connection:
                migrate(connection)
            self.checkpoint()

    def _stamp_run(self, run: int) -> None:
        """The stamp reaches the file alone, so a crash at any point leaves file and log in agreement."""
        if self.checkpoint():
            with self._connection() as connection:
                connection.exec_driver_sql(f"PRAGMA application_id={run}")
            self.checkpoint()

    def checkpoint(self) -> bool:
        """Move the log into the file and empty it. False if a long reader stood in the way."""
        with self._writing, self._connection() as connection:
            return not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()[0]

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
            raise StorageError("The data directory was replaced while the server was running.")

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        try:
            with self._engine.connect() as connection:
                yield connection
        except (exc.IntegrityError, exc.ProgrammingError):
            raise
        except exc.DatabaseError as error:
            raise StorageError(f"The ledger failed: {error.orig}.") from error
        except exc.TimeoutError as error:
            raise StorageError("The ledger is overloaded.") from error

    @contextmanager
    def _transaction(self) -> Iterator[Connection]:
        # Threads queue here; SQLite's own waiting is by sleeping and polling.
        with self._writing, self._connection() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
            commits = connection.exec_driver_sql("PRAGMA user_version").scalar_one()
            connection.exec_driver_sql(f"PRAGMA user_version={(commits + 1) % 2**31}")
            connection.commit()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        self._require_own_files()
        with self._connection() as connection:
            connection.exec_driver_sql("BEGIN")
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        self._require_own_files()
        with self._transaction() as connection:
            yield connection
        self._require_own_files()

    def close(self) -> None:
        # Closing a connection deletes the log by name, and after a restore that name is the backup's.
        if not self.replaced():
            if self._users.try_exclusive():
                with suppress(StorageError):
                    self._stamp_run(CLOSED)
            self._engine.dispose()
        self._users.release()

"""Moves the write-ahead log into the ledger file, and clears the unused bytes of each page that this changes.

A page gets a stray copy of a row only by being written, and is written only through the log. So the file
holds none, unless the log was moved without this. That is noticed, and mended by a sweep of all pages.
"""

import logging
import sqlite3
import struct
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from meno.core.errors import StorageError
from meno.ledger.sqlite.connections import SLICE_SECONDS, WAIT_SECONDS, Connections
from meno.ledger.sqlite.ownership import create
from meno.ledger.sqlite.pages import Pages
from meno.ledger.sqlite.rows import driver_of
from meno.ledger.sqlite.snapshot_rows import pragma
from meno.ledger.sqlite.write_ahead_log import log_of, logged_pages, next_commit

log = logging.getLogger(__name__)

_SWEPT_FILE = "ledger.swept"
_SWEPT = struct.Struct(">II")
# Writers wait while a checkpoint waits for readers, and most reads take milliseconds.
_PATIENCE_SECONDS = 0.2
# Slow reads that overlap could put erasing off for good. After this long, it matters more than a write's wait.
_OVERDUE_SECONDS, _OVERDUE_PATIENCE_SECONDS = 120, 3
# As SQLite's own checkpoints, which come every 1,000 pages.
_LOG_BYTES = 4 << 20
# Of a sweep, between two looks at the clock.
_PAGES_AT_ONCE = 1024


class _Swept(NamedTuple):
    # The pages that the commits up to this one changed have been cleared.
    commit: int
    # Where a sweep of all pages goes on, or 0 if none is owed.
    next_page: int


class Checkpoints:
    def __init__(self, connections: Connections) -> None:
        self._connections = connections
        self._log, self._swept = log_of(connections.path), connections.path.with_name(_SWEPT_FILE)
        self._pages = Pages(connections.path)
        self._tried_at_bytes = 0
        self._blocked_since: float | None = None

    def close(self) -> None:
        self._pages.close()

    def _read(self) -> _Swept:
        with suppress(FileNotFoundError, struct.error):
            return _Swept(*_SWEPT.unpack(self._swept.read_bytes()))
        return _Swept(0, 1)

    def _write(self, swept: _Swept) -> None:
        """In place, which works on a full disk."""
        if swept != self._read():
            with create(self._swept).open("r+b") as file:
                file.write(_SWEPT.pack(*swept))
                file.truncate()

    def _log_bytes(self) -> int:
        with suppress(FileNotFoundError):
            return self._log.stat().st_size
        return 0

    @contextmanager
    def _moved(self, patience: float) -> Iterator[bool]:
        """A checkpoint. While it gives True, the file has all of the log, and nothing can write to it."""
        with self._connections.writer() as connection:
            self._connections.require_own_files()
            database = driver_of(connection)
            version, commit = pragma(database, "data_version"), pragma(database, "user_version")
            pages, commits = logged_pages(self._log)
            swept = self._read()
            if commit != swept.commit and next_commit(swept.commit) not in commits:
                swept = _Swept(swept.commit, 1)
            moved = _move_log(database, patience)
            if moved:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                # Another program, such as the sqlite3 shell, does not take Meno's lock.
                moved = pragma(database, "data_version") == version
            if moved:
                self._pages.clear(sorted(pages))
                # The cache has the pages as they were, and would write the cleared bytes again.
                # It stays empty while a sweep goes on, which reads nothing through it.
                database.execute("PRAGMA shrink_memory")
                self._write(_Swept(commit, swept.next_page))
            if not self._log_bytes():
                self._blocked_since = None
            elif self._blocked_since is None:
                self._blocked_since = time.monotonic()
            yield moved

    def run(self, patience: float = _PATIENCE_SECONDS) -> bool:
        """Whether the log is empty afterwards. It is not if a long reader stood in the way."""
        with self._moved(patience) as moved:
            self._tried_at_bytes = self._log_bytes()
            return moved and not self._tried_at_bytes

    def run_if_due(self) -> None:
        """After a commit, which is saved whatever happens here."""
        if (size := self._log_bytes()) < self._tried_at_bytes:
            self._tried_at_bytes = 0
        if size > self._tried_at_bytes + _LOG_BYTES:
            with suppress(StorageError):
                self.run()

    def owe_sweep(self) -> None:
        with self._connections.writer():
            self._write(_Swept(self._read().commit, 1))

    def scrub(self) -> None:
        """A checkpoint, and any sweep that is owed. After a long reader or a stop, the next call goes on."""
        since = self._blocked_since
        overdue = since is not None and time.monotonic() - since > _OVERDUE_SECONDS
        if overdue and not self._connections.out_of_time() and not self.run(_OVERDUE_PATIENCE_SECONDS):
            log.warning("Deleted text cannot be erased yet, because a long read of the ledger is under way")
        while self._scrub_slice():
            self._connections.pause()

    def _scrub_slice(self) -> bool:
        """Whether there is more to do."""
        with self._moved(_PATIENCE_SECONDS) as moved:
            count, (commit, page) = self._pages.count(), self._read()
            if not (moved and page):
                return False
            deadline = time.monotonic() + SLICE_SECONDS
            while page and time.monotonic() < deadline:
                self._pages.clear(range(page, page + _PAGES_AT_ONCE))
                page = page + _PAGES_AT_ONCE if page + _PAGES_AT_ONCE <= count else 0
            self._write(_Swept(commit, page))
            return bool(page)


def _move_log(database: sqlite3.Connection, patience: float) -> bool:
    """Whether all of it is in the file. A reader may still keep it from being emptied."""
    database.execute(f"PRAGMA busy_timeout={1000 * patience:.0f}")
    try:
        _, logged, moved = database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    finally:
        database.execute(f"PRAGMA busy_timeout={1000 * WAIT_SECONDS}")
    return bool(logged == moved >= 0)

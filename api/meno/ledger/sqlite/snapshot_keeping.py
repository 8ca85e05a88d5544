"""Keeps the snapshot in step with an open ledger: records each commit, erases, and rewrites it in slices."""

import shutil
import sqlite3
import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import chain
from pathlib import Path

from sqlalchemy import Connection

from meno.core.errors import StorageError
from meno.ledger.sqlite.connections import SLICE_SECONDS, Connections, locked, storage_errors
from meno.ledger.sqlite.files import put_in_place, sync
from meno.ledger.sqlite.rows import driver_of
from meno.ledger.sqlite.snapshot import SNAPSHOT_FILE, begin_snapshot, finish_snapshot, write_snapshot
from meno.ledger.sqlite.snapshot_erasing import PLACES_FILE, erase_replaced
from meno.ledger.sqlite.snapshot_file import (
    Batch,
    DamagedSnapshotError,
    Key,
    Record,
    SnapshotFile,
    is_snapshot,
)
from meno.ledger.sqlite.snapshot_rows import BEFORE_ALL, COUNTERS, LedgerRows, pragma

_ERASING_LOCK = "ledger.erasing"
# The share of the room that is used when a rewrite begins. The rest takes what is written meanwhile.
_NEARLY_FULL = 0.75
# How often erasing goes on while a rewrite takes its time.
_ERASING_SECONDS = 10
# How long an untar may take from the snapshot to the ledger. With a pass before and after, under five minutes.
_UNTAR_SECONDS = 120


def watched_rows(connection: Connection) -> LedgerRows:
    """Of the writer's connection, before its transaction begins."""
    database = driver_of(connection)
    rows: LedgerRows | None = connection.info.get("rows")
    if rows is None or rows.schema_version != pragma(database, "schema_version"):
        rows = LedgerRows(database)
        rows.watch()
        connection.info["rows"] = rows
    rows.take_changed()
    return rows


class _Tail:
    """The end of a snapshot that is in step with the ledger, for as long as the write lock is held."""

    def __init__(self, file: SnapshotFile, rows: LedgerRows, commit: int) -> None:
        self.file, self._rows, self._commit = file, rows, commit
        header = file.header
        # Their commits failed, or their process was killed, so the ledger may or may not have their changes.
        self._doubtful = list(file.batches(header.confirmed_end))
        if rows.signature != header.signature or commit not in (
            header.commit,
            *(batch.commit for batch in self._doubtful),
        ):
            raise DamagedSnapshotError("it is not this ledger's")
        self._end = self._doubtful[-1].end if self._doubtful else header.confirmed_end
        self._doubted = set[Key]()
        for key, _, values in chain.from_iterable(map(file.records, self._doubtful)):
            if values is None:
                raise DamagedSnapshotError("its last rows cannot be read")
            self._doubted.add(key)
        file.clear_from(self._end)

    def append(self, commit: int, changed: Collection[Key] = (), more: Iterable[Record] = ()) -> Batch:
        return self.file.append(
            self._end, commit, chain(self._rows.records({*self._doubted, *changed}), more)
        )

    def settle(self) -> None:
        if self._doubtful:
            self.file.confirm(self.append(self._commit))


def _tail_of(path: Path, rows: LedgerRows, commit: int, opened: ExitStack) -> _Tail | None:
    """None if the file is missing, or out of step."""
    with suppress(FileNotFoundError, DamagedSnapshotError):
        return _Tail(opened.enter_context(closing(SnapshotFile(path))), rows, commit)
    return None


class SnapshotKeeper:
    def __init__(self, directory: Path, connections: Connections, checkpoint: Callable[[], object]) -> None:
        """`checkpoint` erases from the ledger itself, which must go on during a long rewrite."""
        self._directory, self._connections, self._checkpoint = directory, connections, checkpoint
        self._snapshot, self._draft = directory / SNAPSHOT_FILE, directory / f"{SNAPSHOT_FILE}.draft"
        self._places = {
            self._snapshot: directory / PLACES_FILE,
            self._draft: directory / f"{PLACES_FILE}.draft",
        }
        self._rewriting = threading.Lock()

    def commit(self, connection: Connection, rows: LedgerRows, before: int, after: int) -> None:
        """Commits the open transaction, whose changes go to the snapshot first, and to any draft."""
        changed, appended = rows.take_changed(), []
        with ExitStack() as opened:
            try:
                if draft := _tail_of(self._draft, rows, before, opened):
                    appended.append((draft.file, draft.append(after, changed)))
            except OSError:
                # It may be what has filled the disk.
                self._draft.unlink()
            if tail := _tail_of(self._snapshot, rows, before, opened):
                appended.append((tail.file, tail.append(after, changed)))
            connection.commit()
            for file, batch in appended:
                # It is saved, whatever happens here. The next writer confirms it too.
                with suppress(OSError):
                    file.confirm(batch)

    @contextmanager
    def _still(self) -> Iterator[tuple[LedgerRows, int]]:
        """The rows and the count of commits, while writers wait."""
        with self._connections.writer() as connection:
            self._connections.require_own_files()
            rows = watched_rows(connection)
            connection.exec_driver_sql("BEGIN")
            yield rows, pragma(rows.database, "user_version")

    def _erase_from(self, path: Path) -> bool:
        """False if the file has to be written anew."""
        with storage_errors(), locked(self._directory / _ERASING_LOCK), ExitStack() as opened:
            with self._still() as (rows, commit):
                if (tail := _tail_of(path, rows, commit, opened)) is None:
                    return False
                tail.settle()
            try:
                erase_replaced(tail.file, self._places[path], self._connections.require_time)
            except DamagedSnapshotError:
                return False
            except sqlite3.DatabaseError as error:
                if error.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                    raise
                return False
            header = tail.file.header
            return header.confirmed_end - header.base_end <= _NEARLY_FULL * (header.size - header.base_end)

    def is_being_restored(self) -> bool:
        """Whether another moment's snapshot has just been put here, as by an untar that is under way.

        One that is written over it would outdate the ledger that follows, and a recovery would undo the restore.
        """
        with ExitStack() as opened, self._still() as (rows, commit):
            return (
                _tail_of(self._snapshot, rows, commit, opened) is None
                and is_snapshot(self._snapshot)
                and abs(time.time() - self._snapshot.stat().st_ctime) < _UNTAR_SECONDS
            )

    def refresh(self, *, always: bool) -> None:
        """Erase what was replaced. Rewrite the snapshot if it is nearly full or out of step, or `always`."""
        usable = self._erase_from(self._snapshot)
        if self._rewriting.acquire(blocking=always):
            try:
                if always or not usable:
                    self._rewrite()
                # Another process is writing it, or was killed at that.
                elif self._draft.exists() and not self._erase_from(self._draft):
                    self.discard_draft()
            finally:
                self._rewriting.release()

    def _rewrite(self) -> None:
        """Rows are copied in slices. Writers append to the draft too, so it misses nothing meanwhile."""
        if not self._has_room():
            self._go_on_in_place()
            raise StorageError("The disk is too full for a new snapshot of the ledger.")
        with locked(self._directory / _ERASING_LOCK), self._still() as (rows, _):
            self.discard_draft()
            with closing(begin_snapshot(rows, self._draft)) as file:
                salt = file.header.salt
        try:
            copied, erased_at = BEFORE_ALL, time.monotonic()
            while (copied := self._copy_slice(salt, copied)) != COUNTERS:
                self._connections.pause()
                if time.monotonic() - erased_at > _ERASING_SECONDS:
                    self._checkpoint()
                    self._erase_from(self._snapshot)
                    self._erase_from(self._draft)
                    erased_at = time.monotonic()
            self._erase_from(self._draft)
            self._adopt_draft(salt)
        except BaseException:
            with suppress(OSError, DamagedSnapshotError), closing(SnapshotFile(self._draft)) as file:
                if file.header.salt == salt:
                    self.discard_draft()
            raise

    def _has_room(self) -> bool:
        with suppress(FileNotFoundError, DamagedSnapshotError), closing(SnapshotFile(self._snapshot)) as file:
            return shutil.disk_usage(self._directory).free >= file.header.base_end + file.header.confirmed_end
        return True

    def _go_on_in_place(self) -> None:
        """Erasing ends where the room does, and must not wait for disk that deleting will never free."""
        with ExitStack() as opened, self._still() as (rows, commit):
            if tail := _tail_of(self._snapshot, rows, commit, opened):
                tail.settle()
                tail.file.lengthen()
        self._erase_from(self._snapshot)

    @contextmanager
    def _own_draft(self, salt: bytes, opened: ExitStack) -> Iterator[tuple[_Tail, LedgerRows, int]]:
        with self._still() as (rows, commit):
            tail = _tail_of(self._draft, rows, commit, opened)
            if tail is None or tail.file.header.salt != salt:
                raise StorageError("The draft of a new snapshot was discarded before it was finished.")
            yield tail, rows, commit

    def _copy_slice(self, salt: bytes, copied: Key) -> Key:
        """Returns the last key that is copied by now."""

        def in_time(records: Iterable[Record]) -> Iterator[Record]:
            nonlocal copied
            deadline = time.monotonic() + SLICE_SECONDS
            for copied, values in records:
                yield copied, values
                if time.monotonic() > deadline:
                    return

        with ExitStack() as opened:
            with (
                self._own_draft(salt, opened) as (tail, rows, commit),
                closing(rows.after(copied)) as records,
            ):
                tail.file.confirm(tail.append(commit, more=in_time(records)))
            # A little at a time, or a commit's own sync could wait behind all of it.
            tail.file.sync()
        return copied

    def _adopt_draft(self, salt: bytes) -> None:
        with locked(self._directory / _ERASING_LOCK), ExitStack() as opened:
            # Freeing a large file takes long. While this is open, that happens after the write lock.
            with suppress(FileNotFoundError):
                opened.enter_context(self._snapshot.open("rb"))
            with self._own_draft(salt, opened) as (tail, _, _):
                tail.settle()
                finish_snapshot(tail.file)
                put_in_place(self._draft, self._snapshot)
            self._discard_places(self._snapshot)
            self._places[self._draft].replace(self._places[self._snapshot])

    def _discard_places(self, path: Path) -> None:
        places = self._places[path]
        for file in (places.with_name(f"{places.name}-journal"), places):
            file.unlink(missing_ok=True)

    def discard_draft(self) -> None:
        self._draft.unlink(missing_ok=True)
        self._discard_places(self._draft)

    def discard(self) -> None:
        self._snapshot.unlink(missing_ok=True)
        self._discard_places(self._snapshot)

    def start_anew(self) -> None:
        """While no other process has the ledger open. What lies here may be another copy's, or be torn."""
        self._discard_places(self._snapshot)
        try:
            try:
                write_snapshot(self._connections.path, self._draft)
            except OSError:
                # It would bring back what is deleted from now on, and its room may be all that is lacking.
                self.discard()
                write_snapshot(self._connections.path, self._draft)
            put_in_place(self._draft, self._snapshot)
        finally:
            self.discard_draft()
        self._erase_from(self._snapshot)

    def sync(self) -> None:
        sync(self._snapshot)

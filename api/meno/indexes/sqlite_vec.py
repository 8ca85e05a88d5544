"""sqlite-vec: one file in the data directory, searched exactly."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import apsw
import sqlite_vec

from meno.indexes.local_files import FOLDERS, remove
from meno.indexes.one_at_a_time import if_soon
from meno.indexes.protocol import Hit, IndexDamagedError, Scope
from meno.indexes.rows import FILTERED, require_size, rows_of
from meno.ledger.queries.encodings import Indexable
from meno.ledger.records import Vectors, opaque
from meno.settings.stores import IndexChoice

_MOST_HITS = 4096
_SET_UP = """
    PRAGMA trusted_schema = OFF; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
    PRAGMA secure_delete = ON;
    CREATE TABLE IF NOT EXISTS ids (number INTEGER PRIMARY KEY, part INTEGER, id TEXT, UNIQUE (part, id));
"""
# Each learner takes whole chunks: at the default of 1,024 vectors, 1.5 MB for their first exchange.
# Without the B-tree, every search and every insert reads the whole list of chunks.
_CREATE = """
    CREATE VIRTUAL TABLE vectors USING vec0(
        part integer partition key, learner integer partition key,
        scope integer, agent_type integer, language integer,
        embedding float[{size}] distance_metric=cosine, chunk_size=16
    );
    CREATE INDEX chunks_by_learner ON vectors_chunks (partition00, partition01);
    PRAGMA user_version = {size};
"""
_INSERT = f"INSERT INTO vectors (rowid, part, embedding, {', '.join(FILTERED)}) VALUES (?, ?, ?, ?, ?, ?, ?)"


def _number(value: object) -> int:
    """vec0 compares integers in place, but looks each long text up in another table."""
    return int(opaque(str(value))[:15], 16)


def _blob(vector: Vectors) -> bytes:
    return vector.astype("<f4").tobytes()


def _size(database: apsw.Connection) -> int | None:
    return database.pragma("user_version") or None


class SqliteVec:
    name, place, namespace = "sqlite-vec", "", ""
    slow_filters = marks_deleted = False

    def __init__(self, choice: IndexChoice) -> None:
        self._file = choice.directory / FOLDERS["sqlite-vec"] / "index.sqlite3"
        self._lock = threading.Lock()
        self._database: apsw.Connection | None = None
        self._inode = 0

    @contextmanager
    def _using(self) -> Iterator[apsw.Connection]:
        if self._database is None:
            raise RuntimeError("the index is closed")
        try:
            yield self._database
        except (apsw.CorruptError, apsw.NotADBError, apsw.SQLError) as error:
            raise IndexDamagedError(f"sqlite-vec failed: {error}") from error

    def _disconnect(self) -> None:
        database, self._database = self._database, None
        if database:
            database.close(force=True)

    def open(self) -> None:
        with self._lock:
            self._disconnect()
            try:
                self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                self._database = apsw.Connection(str(self._file))
            except (FileExistsError, apsw.CantOpenError) as error:
                raise IndexDamagedError(f"sqlite-vec's file cannot be opened: {error}") from error
            self._database.set_busy_timeout(5000)
            self._database.enable_load_extension(True)
            self._database.load_extension(sqlite_vec.loadable_path())
            self._database.enable_load_extension(False)
            with self._using() as database:
                database.execute(_SET_UP).fetchall()
                if database.pragma("quick_check", 1) != "ok":
                    raise IndexDamagedError("sqlite-vec's file is corrupt")
            self._inode = self._file.stat().st_ino

    def check(self) -> None:
        # Not by reading the file: closing it again would release SQLite's locks.
        with suppress(OSError):
            if (found := self._file.stat()).st_ino == self._inode and found.st_size:
                return
        raise IndexDamagedError("sqlite-vec's file was removed or replaced")

    def upsert(self, partition: int, entries: Sequence[Indexable]) -> None:
        if not (rows := rows_of(entries)):
            return
        with self._lock, self._using() as database, database:
            require_size(held := _size(database), rows)
            if held is None:
                database.execute(_CREATE.format(size=len(rows[0].vector)))
            for row in rows:
                database.execute("INSERT OR IGNORE INTO ids (part, id) VALUES (?, ?)", (partition, row.id))
                if database.changes():
                    fields = (_number(row.fields[name]) for name in FILTERED)
                    database.execute(
                        _INSERT, (database.last_insert_rowid(), partition, _blob(row.vector), *fields)
                    )

    def delete(self, partition: int, ids: Sequence[str]) -> None:
        with self._lock, self._using() as database, database:
            statement = "DELETE FROM ids WHERE part = ? AND id = ? RETURNING number"
            for index_id in ids:
                for number in database.execute(statement, (partition, index_id)).fetchall():
                    database.execute("DELETE FROM vectors WHERE rowid = ?", number)

    def search(self, partition: int, vector: Vectors, scope: Scope | None, limit: int) -> list[Hit]:
        conditions = {"learner": scope.learner} | scope.conditions() if scope else {}
        equal = {"k": min(limit, _MOST_HITS), "part": partition}
        equal |= {name: _number(value) for name, value in conditions.items()}
        query = f"""
            WITH nearest AS MATERIALIZED (
                SELECT rowid, distance FROM vectors
                WHERE embedding MATCH ? AND {" AND ".join(f"{name} = ?" for name in equal)}
            ) SELECT id, distance FROM nearest CROSS JOIN ids ON number = nearest.rowid ORDER BY distance
        """
        with if_soon(self._lock), self._using() as database:
            if _size(database) is None:
                return []
            found: list[Any] = database.execute(query, (_blob(vector), *equal.values())).fetchall()
        return [Hit(hit, 1 - distance) for hit, distance in found]

    def ids(self, partition: int) -> set[str]:
        with self._lock, self._using() as database:
            return {
                str(row[0]) for row in database.execute("SELECT id FROM ids WHERE part = ?", (partition,))
            }

    def drop(self, partition: int) -> None:
        self.delete(partition, sorted(self.ids(partition)))

    def scrub(self) -> None:
        with self._lock, self._using() as database:
            database.execute("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)").fetchall()

    def reset(self) -> None:
        self.close()
        remove(self._file.parent)
        self.open()

    def close(self) -> None:
        with self._lock:
            self._disconnect()

"""What Meno reads and clears in chroma.sqlite3 by itself. No call to Chroma may be under way.

A new vector waits in the table `embeddings_queue` until its collection is flushed. Chroma's SQLite does not
clear what it deletes, so the file is made to give up each page as soon as that is free. Stray copies of a
vector can then lie only in the queue's own pages, which are few.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from meno.indexes.chroma.page_gaps import blank_gaps

_AUTO_VACUUM_FULL = 1
_DELETE_OPERATION = 3
_SEGMENTS = "SELECT segments.id FROM segments JOIN collections ON collection = collections.id"
_OF_COLLECTION = f"{_SEGMENTS} WHERE name = ? AND scope = ?"
_IDS = f"SELECT embedding_id FROM embeddings WHERE segment_id = ({_OF_COLLECTION})"
# A topic ends with the id of its collection.
_QUEUED = """
    SELECT seq_id, id, operation FROM embeddings_queue
    WHERE topic LIKE (SELECT '%' || collection FROM segments WHERE segments.id = ?) ORDER BY seq_id DESC
"""
_BLANK_VECTOR = "UPDATE embeddings_queue SET vector = zeroblob(length(vector)) WHERE seq_id = ?"


class ChromaDatabase:
    def __init__(self, path: Path) -> None:
        self._path = path

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        with closing(sqlite3.connect(self._path, isolation_level=None)) as database:
            # After a crash the file has no seal, and is not opened again.
            database.executescript("PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF; PRAGMA secure_delete=ON")
            yield database

    def keeps_free_pages(self) -> bool:
        """True of a file that an earlier release made."""
        with self._connection() as database:
            return bool(database.execute("PRAGMA auto_vacuum").fetchone()[0] != _AUTO_VACUUM_FULL)

    def rewrite(self) -> None:
        """Creates the file, or writes it anew without any trace of what was deleted."""
        with self._connection() as database:
            database.executescript(f"PRAGMA auto_vacuum={_AUTO_VACUUM_FULL}; VACUUM")

    def segment_of(self, collection: str) -> Path:
        with self._connection() as database:
            [(segment,)] = database.execute(_OF_COLLECTION, (collection, "VECTOR"))
        return self._path.with_name(segment)

    def live_segments(self) -> set[Path]:
        with self._connection() as database:
            return {self._path.with_name(segment) for (segment,) in database.execute(_SEGMENTS)}

    def ids(self, collection: str) -> set[str]:
        """Chroma's own `get` would load the whole collection, and push out those that are in use."""
        with self._connection() as database:
            return {one for (one,) in database.execute(_IDS, (collection, "METADATA"))}

    def blank_deleted(self, segment: Path) -> set[str]:
        """Zero the queued vectors that have been deleted. Returns the ids whose deletion is queued."""
        deleted: set[str] = set()
        with self._connection() as database, database:
            database.execute("BEGIN")
            for place, one, operation in database.execute(_QUEUED, (segment.name,)).fetchall():
                if operation == _DELETE_OPERATION:
                    deleted.add(one)
                elif one in deleted:
                    database.execute(_BLANK_VECTOR, (place,))
        return deleted

    def blank_stray_copies(self) -> None:
        with self._connection() as database:
            [(root,)] = database.execute("SELECT rootpage FROM sqlite_master WHERE name = 'embeddings_queue'")
            blank_gaps(self._path, root)
            # Any commit makes Chroma's connections drop their cached pages, which still hold the copies.
            database.execute("PRAGMA user_version=0")

"""Qdrant's local mode, in the data directory.

It tests a filter against every point of a collection, in Python, so each partition has its own.
"""

import json
import re
import sqlite3
import threading
from collections.abc import Sequence
from contextlib import closing, suppress
from importlib.metadata import version
from typing import Any

from qdrant_client import QdrantClient

from meno.core.errors import SetupError
from meno.indexes.local_files import FOLDERS, remove
from meno.indexes.one_at_a_time import if_soon
from meno.indexes.protocol import Hit, IndexDamagedError, Scope
from meno.indexes.qdrant.collection import QdrantCollection
from meno.indexes.rows import require_size, rows_of
from meno.ledger.queries.encodings import Indexable
from meno.ledger.records import Vectors
from meno.settings.stores import IndexChoice

# Points are stored as pickles, and the folder may come from a backup. Older clients run what those name.
_FIRST_SAFE_CLIENT = (1, 21)
_PREFIX = "partition_"


class QdrantLocal:
    name, place, namespace = "qdrant", "", ""
    slow_filters = marks_deleted = False

    def __init__(self, choice: IndexChoice) -> None:
        if tuple(map(int, version("qdrant-client").split(".")[:2])) < _FIRST_SAFE_CLIENT:
            raise SetupError(
                f"{choice.setting}: this qdrant-client would run code from its files. "
                "Run: pip install 'qdrant-client>=1.21'"
            )
        self._folder = choice.directory / FOLDERS["qdrant"]
        self._lock = threading.Lock()
        self._opened: QdrantClient | None = None
        self._partitions: set[int] = set()

    @property
    def _client(self) -> QdrantClient:
        if self._opened is None:
            raise RuntimeError("the index is closed")
        return self._opened

    def _collection(self, partition: int) -> QdrantCollection | None:
        return (
            QdrantCollection(self._client, f"{_PREFIX}{partition}") if partition in self._partitions else None
        )

    def _listed(self) -> set[int]:
        """Read before the client does, which would load any collection that is named."""
        names = json.loads((self._folder / "meta.json").read_text())["collections"]
        if not all(re.fullmatch(rf"{_PREFIX}[0-9]+", name) for name in names):
            raise ValueError("a collection is not Meno's")
        return {int(name.removeprefix(_PREFIX)) for name in names}

    def _remove_unlisted(self) -> None:
        """Left by a crash or under a restore. A new collection of that name would start with their points."""
        listed = {f"{_PREFIX}{partition}" for partition in self._partitions}
        for path in self._folder.glob("collection/*"):
            if path.name not in listed:
                remove(path)

    def _skip_flushes(self, partition: int) -> None:
        """The client waits for the disk after each point, which is most of a write, and has no option.

        What a power cut then takes, the comparison with the ledger at the next start gives back.
        """
        inside: Any = self._client
        with suppress(AttributeError):
            database = inside._client.collections[f"{_PREFIX}{partition}"].storage.storage
            database.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = TRUNCATE")

    def open(self) -> None:
        self.close()
        with self._lock:
            try:
                self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                self._partitions = self._listed() if any(self._folder.iterdir()) else set()
                self._opened = QdrantClient(path=str(self._folder), force_disable_check_same_thread=True)
            except Exception as error:  # A torn pickle can raise anything.
                raise IndexDamagedError(f"Qdrant's files cannot be read: {type(error).__name__}") from error
            self._remove_unlisted()

    def check(self) -> None:
        with suppress(OSError):
            files = (self._folder / f"collection/{_PREFIX}{n}/storage.sqlite" for n in self._partitions)
            if all(path.stat().st_size for path in (self._folder / "meta.json", *files)):
                return
        raise IndexDamagedError("Qdrant's files were removed")

    def upsert(self, partition: int, entries: Sequence[Indexable]) -> None:
        if not (rows := rows_of(entries)):
            return
        with self._lock:
            collection = QdrantCollection(self._client, f"{_PREFIX}{partition}")
            if partition not in self._partitions:
                collection.create(len(rows[0].vector))
                self._partitions.add(partition)
            require_size(collection.size() or 0, rows)
            try:
                self._skip_flushes(partition)
                collection.upsert(partition, rows)
            except sqlite3.DatabaseError as error:
                if error.sqlite_errorcode in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                    raise IndexDamagedError(f"Qdrant failed: {error}") from error
                raise

    def delete(self, partition: int, ids: Sequence[str]) -> None:
        with self._lock:
            if collection := self._collection(partition):
                collection.delete(partition, ids)

    def search(self, partition: int, vector: Vectors, scope: Scope | None, limit: int) -> list[Hit]:
        with if_soon(self._lock):
            collection = self._collection(partition)
            return collection.search(partition, vector, scope, limit) if collection else []

    def ids(self, partition: int) -> set[str]:
        with self._lock:
            collection = self._collection(partition)
            return collection.ids(partition) if collection else set()

    def drop(self, partition: int) -> None:
        with self._lock:
            self._client.delete_collection(f"{_PREFIX}{partition}")
            self._partitions.discard(partition)

    def scrub(self) -> None:
        for path in self._folder.glob("collection/*/storage.sqlite"):
            with closing(sqlite3.connect(path, isolation_level=None)) as database:
                database.execute("VACUUM")

    def reset(self) -> None:
        self.close()
        remove(self._folder)
        self.open()

    def close(self) -> None:
        with self._lock:
            client, self._opened = self._opened, None
            if client:
                client.close()

"""Chroma, embedded in the data directory. Only the process that holds the directory may open it."""

import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import chromadb
from chromadb.config import Settings

from meno.indexes.chroma.collections import ChromaCollections
from meno.indexes.chroma.files import ChromaFiles, Fingerprint
from meno.indexes.one_at_a_time import if_soon
from meno.indexes.protocol import Hit, IndexDamagedError, Scope
from meno.ledger.queries.encodings import Indexable
from meno.ledger.records import Vectors

log = logging.getLogger(__name__)


class EmbeddedChroma:
    name, place, namespace = "chroma", "", ""
    slow_filters = marks_deleted = True

    def __init__(self, directory: Path, open_partitions: int) -> None:
        self._files = ChromaFiles(directory)
        self._open_partitions = open_partitions
        # One call at a time: any other change to the files is then damage, and a call that hangs
        # (Chroma waits 1,000 s for a lock) holds one thread, not all.
        self._lock = threading.Lock()
        self._client: Any = None
        self._collections: ChromaCollections | None = None
        self._fingerprint: Fingerprint = {}
        self._loaded: set[int] = set()

    def _connect(self) -> None:
        settings = Settings(anonymized_telemetry=False, _env_file=None)
        self._client = chromadb.PersistentClient(self._files.directory, settings)
        self._collections = ChromaCollections(self._client, self._client.get_max_batch_size())
        self._collections.collection(1)
        self._files.blank_unused({})
        self._fingerprint = self._files.fingerprint()

    def _disconnect(self) -> None:
        client, self._client, self._collections = self._client, None, None
        self._loaded.clear()
        if client is not None:
            client.close()

    def _intact(self) -> ChromaCollections:
        with suppress(OSError):
            if self._collections and self._files.fingerprint() == self._fingerprint:
                return self._collections
        raise IndexDamagedError("Chroma's files were changed from outside")

    @contextmanager
    def _changing(self, partition: int) -> Iterator[ChromaCollections]:
        """For any call that may write, which includes the first search of a partition."""
        collections = self._intact()
        if partition not in collections.opened and len(collections.opened) >= self._open_partitions:
            # Chroma bounds its cache by open files, not bytes, and only closing the client empties it.
            self._disconnect()
            self._connect()
            collections = self._intact()
        try:
            yield collections
        except chromadb.errors.ChromaError as error:
            raise IndexDamagedError(f"Chroma failed: {error}") from error
        self._files.blank_unused(self._fingerprint)
        self._fingerprint = self._files.fingerprint()

    def open(self) -> None:
        with self._lock:
            if not self._files.unseal() and self._files.entries():
                log.warning("Chroma's files are not those of a clean stop; setting them aside to rebuild")
                self._files.set_aside()
            self._connect()

    def check(self) -> None:
        with self._lock:
            self._intact()

    def upsert(self, partition: int, entries: Sequence[Indexable]) -> None:
        with self._lock, self._changing(partition) as collections:
            collections.upsert(partition, entries)

    def delete(self, partition: int, ids: Sequence[str]) -> None:
        with self._lock, self._changing(partition) as collections:
            collections.delete(partition, ids)

    def search(self, partition: int, vector: Vectors, scope: Scope | None, limit: int) -> list[Hit]:
        with if_soon(self._lock):
            if self._collections and partition in self._loaded:
                return self._collections.search(partition, vector, scope, limit)
            with self._changing(partition) as collections:
                hits = collections.search(partition, vector, scope, limit)
            self._loaded.add(partition)
            return hits

    def ids(self, partition: int) -> set[str]:
        with self._lock, self._changing(partition) as collections:
            return collections.ids(partition)

    def drop(self, partition: int) -> None:
        with self._lock, self._changing(partition) as collections:
            collections.drop(partition)
            self._loaded.discard(partition)

    def scrub(self) -> None:
        with self._lock:
            self._intact()
            self._disconnect()
            self._files.scrub()
            self._connect()

    def reset(self) -> None:
        with self._lock:
            self._disconnect()
            self._files.set_aside()
            self._connect()

    def close(self) -> None:
        with self._lock, suppress(IndexDamagedError, OSError):
            try:
                self._intact()
            finally:
                self._disconnect()
            self._files.seal()

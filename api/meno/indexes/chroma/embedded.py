"""Chroma, embedded in the data directory. Only the process that holds the directory may open it."""

import logging
import shutil
import sqlite3
import threading
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import chromadb
from chromadb.config import Settings

from meno.indexes.chroma.checksums import compare, read_seal
from meno.indexes.chroma.collections import ChromaCollections, collection_name
from meno.indexes.chroma.database import ChromaDatabase
from meno.indexes.chroma.files import ChromaFiles, Fingerprint
from meno.indexes.chroma.segment import blank_deleted, blank_unused
from meno.indexes.chroma.watch import Watch
from meno.indexes.one_at_a_time import if_soon
from meno.indexes.protocol import Hit, IndexBusyError, IndexDamagedError, Scope
from meno.ledger.queries.encodings import Indexable
from meno.ledger.records import Vectors

log = logging.getLogger(__name__)

# How much of the sealed files one call checks: a tenth of a second from the page cache, and about a second
# from a slow disk. A larger index is checked behind a server that already answers.
_CHECKED_AT_ONCE = 128 << 20
# A scrub that follows the rebuilding of this share of the partitions may cost as much as the whole database.
_REWRITE_FROM_SHARE = 0.25


class EmbeddedChroma:
    name, place, namespace = "chroma", "", ""
    slow_filters = marks_deleted = True

    def __init__(self, directory: Path, open_partitions: int) -> None:
        self._files = ChromaFiles(directory)
        self._database = ChromaDatabase(self._files.database)
        self._open_partitions = open_partitions
        # One call at a time: any other change to the files is then damage, and a call that hangs
        # (Chroma waits 1,000 s for a lock) holds one thread, not all.
        self._lock = threading.Lock()
        self._opening: Generator[int, None, None] | None = None
        self._watch: Watch | None = None
        # The files as this object last sealed them. Opening them again, after a failure, need not read them.
        self._closed_as: Fingerprint = {}
        self._client: Any = None
        self._collections: ChromaCollections | None = None
        self._loaded: set[int] = set()
        # The partitions of which Chroma's memory holds deleted vectors, which a flush writes out again.
        self._deleted_from: set[int] = set()

    def _connect(self, watch: Watch) -> None:
        settings = Settings(anonymized_telemetry=False, _env_file=None)
        self._client = chromadb.PersistentClient(self._files.directory, settings)
        self._collections = ChromaCollections(self._client, self._client.get_max_batch_size())
        self._collections.collection(1)
        watch.accept(self._files.database)

    def _disconnect(self) -> None:
        client, self._client, self._collections = self._client, None, None
        self._loaded.clear()
        self._deleted_from.clear()
        if client is not None:
            client.close()

    def _open_sealed(self) -> Generator[int, None, None]:
        """Yields how many bytes it has just read."""
        files = self._files
        sealed = read_seal(files.seal_path, files.database, before := files.fingerprint())
        if before != self._closed_as:
            yield from compare(sealed)
        if files.fingerprint() != before:
            raise IndexDamagedError("Chroma's files were changed while they were checked")
        files.unseal(sealed)
        self._watch = watch = Watch(files, sealed)
        # An earlier release left deleted vectors for its next hourly pass, and stray copies all over its file.
        earlier = self._database.keeps_free_pages()
        for segment in files.segments():
            watch.require_unchanged(files.database, segment)
            blank_unused(segment)
            read = blank_deleted(segment, self._database.blank_deleted(segment)) if earlier else 0
            watch.accept(segment)
            watch.accept(files.database)
            yield read
        if earlier:
            self._database.rewrite()
        self._connect(watch)

    def _go_on_opening(self) -> None:
        opening, self._opening, left = self._opening, None, _CHECKED_AT_ONCE
        for read in opening or ():
            if (left := left - read) <= 0:
                self._opening = opening
                return

    def _open_empty(self) -> None:
        self._files.seal_path.unlink(missing_ok=True)
        self._database.rewrite()
        self._watch = Watch(self._files, {})
        self._connect(self._watch)

    def _intact(self) -> tuple[ChromaCollections, Watch]:
        if self._opening:
            raise IndexBusyError
        if self._collections is None or self._watch is None:
            raise IndexDamagedError("Chroma is not open")
        self._watch.require_unchanged(self._files.database)
        return self._collections, self._watch

    @contextmanager
    def _calling(self) -> Iterator[tuple[ChromaCollections, Watch]]:
        collections, watch = self._intact()
        try:
            yield collections, watch
        except (chromadb.errors.ChromaError, sqlite3.DatabaseError) as error:
            raise IndexDamagedError(f"Chroma failed: {error}") from error
        watch.accept(self._files.database)

    @contextmanager
    def _changing(self, partition: int, *, deleting: bool = False) -> Iterator[ChromaCollections]:
        """For any call that may write to a segment, which includes the first search of a partition."""
        collections, watch = self._intact()
        if partition not in collections.opened and len(collections.opened) >= self._open_partitions:
            # Chroma bounds its cache by open files, not bytes, and only closing the client empties it.
            self._disconnect()
            self._connect(watch)
        with self._calling() as (collections, _):
            segment = self._database.segment_of(collections.collection(partition).name)
            watch.require_unchanged(segment)
            yield collections
            if flushed := watch.has_changed(segment):
                blank_unused(segment)
            if deleting:
                self._deleted_from.add(partition)
                self._database.blank_stray_copies()
            if deleting or (flushed and partition in self._deleted_from):
                blank_deleted(segment, self._database.blank_deleted(segment))
            watch.accept(segment)

    def open(self) -> None:
        with self._lock:
            self._opening = self._open_sealed()
            try:
                self._go_on_opening()
            except IndexDamagedError:
                if self._files.entries():
                    log.warning("Chroma's files are not those of a clean stop; setting them aside to rebuild")
                    self._files.set_aside()
                self._open_empty()

    def check(self) -> None:
        """Raises `IndexBusyError`, as every other call does, until the sealed files have all been read."""
        with self._lock:
            self._go_on_opening()
            self._intact()[1].make_a_round()

    def upsert(self, partition: int, entries: Sequence[Indexable]) -> None:
        with self._lock, self._changing(partition) as collections:
            collections.upsert(partition, entries)

    def delete(self, partition: int, ids: Sequence[str]) -> None:
        """When it returns, their vectors are in none of the files."""
        with self._lock, self._changing(partition, deleting=True) as collections:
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
        with self._lock, self._calling():
            return self._database.ids(collection_name(partition))

    def drop(self, partition: int) -> None:
        with self._lock, self._calling() as (collections, _):
            collections.drop(partition)
            self._loaded.discard(partition)

    def scrub(self) -> None:
        with self._lock:
            _, watch = self._intact()
            self._disconnect()
            live = self._database.live_segments() & (segments := set(self._files.segments()))
            for segment in segments - live:
                shutil.rmtree(segment)
                watch.accept(segment)
            if len(segments - live) >= _REWRITE_FROM_SHARE * len(live):
                self._database.rewrite()
            self._database.blank_stray_copies()
            self._connect(watch)

    def reset(self) -> None:
        with self._lock:
            self._opening = self._watch = None
            self._disconnect()
            self._files.set_aside()
            self._open_empty()

    def close(self) -> None:
        """Files that are still being checked keep the seal that they have."""
        with self._lock, suppress(IndexDamagedError, OSError):
            watch, self._watch, self._opening = self._watch, None, None
            self._disconnect()
            if watch:
                watch.seal()
                self._closed_as = self._files.fingerprint()

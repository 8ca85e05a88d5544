"""Partitions as Chroma collections, for any Chroma client."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from chromadb import Collection
from chromadb.api import ClientAPI
from chromadb.errors import NotFoundError

from meno.ledger.database import batches
from meno.ledger.encodings import Indexable
from meno.ledger.records import Vectors
from meno.memory.indexes.protocol import Hit, Scope, filter_fields

COLLECTION = "conversation_memories"
# What is not yet flushed gets replayed when a collection is opened; Chroma's default is 1,000.
_FLUSH_EVERY = 100


def collection_name(partition: int) -> str:
    return COLLECTION if partition == 1 else f"{COLLECTION}_{partition}"


class ChromaCollections:
    def __init__(self, client: ClientAPI, batch_size: int) -> None:
        self._client = client
        self._batch_size = batch_size
        self.opened: dict[int, Collection] = {}

    def collection(self, partition: int) -> Collection:
        if partition not in self.opened:
            self.opened[partition] = self._client.get_or_create_collection(
                collection_name(partition),
                configuration={"hnsw": {"space": "cosine", "sync_threshold": _FLUSH_EVERY}},
                embedding_function=None,
            )
        return self.opened[partition]

    def upsert(self, partition: int, entries: Sequence[Indexable]) -> None:
        rows = [
            (index_id, vector, filter_fields(entry))
            for entry in entries
            for index_id, vector in zip(entry.row.ids, entry.vectors, strict=True)
        ]
        for batch in batches(rows, self._batch_size):
            ids, vectors, fields = zip(*batch, strict=True)
            # An id's vector never changes, and `add` skips known ids where `upsert` would relink them.
            self.collection(partition).add(list(ids), np.stack(vectors), list(fields))

    def delete(self, partition: int, ids: Sequence[str]) -> None:
        for batch in batches(ids, self._batch_size):
            self.collection(partition).delete(list(batch))

    def search(self, partition: int, vector: Vectors, scope: Scope | None, limit: int) -> list[Hit]:
        conditions = [{field: value} for field, value in scope.conditions().items()] if scope else []
        where: Any = {"$and": conditions} if len(conditions) > 1 else next(iter(conditions), None)
        found = self.collection(partition).query(vector, n_results=limit, where=where, include=["distances"])
        distances = (found["distances"] or [[]])[0]
        return [Hit(hit, 1 - distance) for hit, distance in zip(found["ids"][0], distances, strict=True)]

    def ids(self, partition: int) -> set[str]:
        found: list[str] = []
        while page := self.collection(partition).get(include=[], limit=self._batch_size, offset=len(found))[
            "ids"
        ]:
            found += page
        return set(found)

    def drop(self, partition: int) -> None:
        self.opened.pop(partition, None)
        with suppress(NotFoundError):
            self._client.delete_collection(collection_name(partition))

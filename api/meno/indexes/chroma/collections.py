"""Partitions as Chroma collections, for the embedded client."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from chromadb import Collection
from chromadb.api import ClientAPI
from chromadb.errors import NotFoundError

from meno.indexes.chroma import layout
from meno.indexes.protocol import Hit, Scope
from meno.indexes.rows import rows_of
from meno.ledger.database import batches
from meno.ledger.queries.encodings import Indexable
from meno.ledger.records import Vectors

COLLECTION = "conversation_memories"


def collection_name(partition: int) -> str:
    return layout.collection_name(COLLECTION, partition)


class ChromaCollections:
    def __init__(self, client: ClientAPI, batch_size: int) -> None:
        self._client = client
        self._batch_size = batch_size
        self.opened: dict[int, Collection] = {}

    def collection(self, partition: int) -> Collection:
        if partition not in self.opened:
            self.opened[partition] = self._client.get_or_create_collection(
                collection_name(partition),
                configuration=layout.configuration(),
                embedding_function=None,
            )
        return self.opened[partition]

    def upsert(self, partition: int, entries: Sequence[Indexable]) -> None:
        for batch in batches(rows_of(entries), self._batch_size):
            ids, vectors, fields = zip(*batch, strict=True)
            # An id's vector never changes, and `add` skips known ids where `upsert` would relink them.
            self.collection(partition).add(list(ids), np.stack(vectors), list(fields))

    def delete(self, partition: int, ids: Sequence[str]) -> None:
        for batch in batches(ids, self._batch_size):
            self.collection(partition).delete(list(batch))

    def search(self, partition: int, vector: Vectors, scope: Scope | None, limit: int) -> list[Hit]:
        where = layout.where(scope)
        found = self.collection(partition).query(vector, n_results=limit, where=where, include=["distances"])
        return layout.hits(found["ids"][0], (found["distances"] or [[]])[0])

    def drop(self, partition: int) -> None:
        self.opened.pop(partition, None)
        with suppress(NotFoundError):
            self._client.delete_collection(collection_name(partition))

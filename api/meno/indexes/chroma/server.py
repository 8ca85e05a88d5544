"""A Chroma server. Each partition is a collection, marked as Meno's in its metadata."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from meno.indexes import remote
from meno.indexes.chroma import layout
from meno.indexes.chroma.api import ChromaApi
from meno.indexes.protocol import Hit, Scope
from meno.indexes.remote import NotThereError
from meno.indexes.rows import rows_of
from meno.ledger.database import batches
from meno.ledger.queries.encodings import Indexable
from meno.ledger.records import Vectors
from meno.settings.stores import IndexChoice

_MARK = "meno_namespace"
_ADOPT = " To bring its memories into Meno, run `meno import-chroma`."


class ChromaServer:
    name = "chroma"
    slow_filters = marks_deleted = True
    usual_url, example_url = "", "http://host:8000 or http://host:8000/TENANT/DATABASE"
    # Records in one write or one read. The server may state a lower limit.
    most_records = 5000

    def __init__(self, choice: IndexChoice) -> None:
        self._api = ChromaApi(choice, choice.url or self.usual_url, self.example_url)
        self.place = self._api.place
        self.namespace = choice.namespace
        # Collections' paths. Searches keep their own, so that they cannot hide a loss from the writer.
        self._searched: dict[int, str] = {}
        self._written: dict[int, str] = {}

    @property
    def _batch_size(self) -> int:
        return min(self.most_records, self._api.batch_size)

    def _name(self, partition: int) -> str:
        return layout.collection_name(self.namespace, partition)

    def _path_if_ours(self, collection: dict[str, Any]) -> str:
        if (collection.get("metadata") or {}).get(_MARK) != self.namespace:
            raise remote.foreign(f"collection {collection['name']}", self.place, _ADOPT)
        return f"/collections/{collection['id']}"

    def _find(self, partition: int, *, quick: bool = False) -> str | None:
        with suppress(NotThereError):
            return self._path_if_ours(
                self._api.call("GET", f"/collections/{self._name(partition)}", quick=quick)
            )
        return None

    def _create(self, partition: int) -> str:
        wanted = {
            "name": self._name(partition),
            "metadata": {_MARK: self.namespace},
            "configuration": layout.configuration(),
            "get_or_create": True,
        }
        return self._path_if_ours(self._api.call("POST", "/collections", wanted))

    def _write(self, partition: int, action: str, body: dict[str, Any]) -> None:
        try:
            self._api.call("POST", f"{self._written[partition]}/{action}", body)
        except NotThereError:
            del self._written[partition]
            raise

    def open(self) -> None:
        self._api.open()
        pattern = re.compile(rf"{self.namespace}(?:_([2-9]|[1-9][0-9]+))?")
        self._written = {
            int(named[1] or 1): self._path_if_ours(collection)
            for collection in self._api.collections()
            if (named := pattern.fullmatch(collection["name"]))
        }
        self._searched = dict(self._written)

    def check(self) -> None:
        self._api.call("GET", "/collections_count", quick=True)

    def upsert(self, partition: int, entries: Sequence[Indexable]) -> None:
        for batch in batches(rows_of(entries), self._batch_size):
            if partition not in self._written:
                self._written[partition] = self._find(partition) or self._create(partition)
            ids, vectors, fields = zip(*batch, strict=True)
            packed = [self._api.packed(vector) for vector in vectors]
            # An id's vector never changes, and `add` skips known ids where `upsert` would relink them.
            self._write(partition, "add", {"ids": ids, "embeddings": packed, "metadatas": fields})

    def delete(self, partition: int, ids: Sequence[str]) -> None:
        if path := self._written.get(partition) or self._find(partition):
            self._written[partition] = path
            for batch in batches(ids, self._batch_size):
                self._write(partition, "delete", {"ids": list(batch)})

    def _nearest(self, path: str, query: dict[str, Any]) -> list[Hit]:
        found = self._api.call("POST", f"{path}/query", query, quick=True)
        return layout.hits(found["ids"][0], found["distances"][0])

    def search(self, partition: int, vector: Vectors, scope: Scope | None, limit: int) -> list[Hit]:
        query = {
            "query_embeddings": [vector.tolist()],
            "n_results": min(limit, self.most_records),
            "where": layout.where(scope),
            "include": ["distances"],
        }
        with suppress(NotThereError):
            if path := self._searched.get(partition):
                return self._nearest(path, query)
        # The writer may have dropped it, and made it again.
        self._searched.pop(partition, None)
        with suppress(NotThereError):
            if path := self._find(partition, quick=True):
                self._searched[partition] = path
                return self._nearest(path, query)
        return []

    def ids(self, partition: int) -> set[str]:
        self._written.pop(partition, None)
        found: list[str] = []
        if path := self._find(partition):
            self._written[partition] = path
            page = {"include": [], "limit": self._batch_size}
            while more := self._api.call("POST", f"{path}/get", page | {"offset": len(found)})["ids"]:
                found += more
        return set(found)

    def drop(self, partition: int) -> None:
        self._written.pop(partition, None)
        if self._find(partition):
            with suppress(NotThereError):
                self._api.call("DELETE", f"/collections/{self._name(partition)}")

    def scrub(self) -> None:
        """The server's disk is out of reach."""

    def reset(self) -> None:
        self.open()
        for partition in list(self._written):
            self.drop(partition)

    def close(self) -> None:
        self._api.close()

"""DashVector: one collection, because a cluster has as few as two. It shows a write only after a while."""

import secrets
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from meno.indexes import remote
from meno.indexes.dashvector.api import DashVectorApi
from meno.indexes.protocol import Hit, IndexDamagedError, Scope
from meno.indexes.remote import NotThereError
from meno.indexes.rows import FILTERED, Row, require_size, rows_of
from meno.ledger.database import batches
from meno.ledger.queries.encodings import Indexable
from meno.ledger.records import Vectors, opaque
from meno.settings.stores import IndexChoice

_MOST_DOCS = 1024
_REQUEST_BYTES = 2 * 1024 * 1024
# At most, in JSON: one number of a vector, and the rest of a document.
_NUMBER_BYTES, _FIELD_BYTES = 24, 512
# The hex digits of a hash, by the type of its field. Collections of earlier releases have a LONG, which the
# international service lacks.
_HASH_DIGITS = {"INT": 7, "LONG": 12}
# Meno knows its own collection by these. `meno_hash` is for listing ids, and `meno_write` for seeing a write arrive.
_SCHEMA = {"meno_partition": "INT", "meno_hash": "INT", **dict.fromkeys(("meno_write", *FILTERED), "STRING")}


def _document(partition: int, row: Row, write: str, hash_digits: int) -> dict[str, Any]:
    fields = {
        "meno_partition": partition,
        "meno_hash": int(opaque(row.id)[:hash_digits], 16),
        "meno_write": opaque(write),
    }
    hidden = {name: opaque(str(row.fields[name])) for name in FILTERED}
    return {"id": row.id, "vector": row.vector.tolist(), "fields": fields | hidden}


def _filter(partition: int, equal: Mapping[str, str]) -> str:
    """Only hex digits are quoted, because how to escape anything else is not documented."""
    return " and ".join(
        [f"meno_partition = {partition}", *(f"{k} = '{opaque(v)}'" for k, v in equal.items())]
    )


class DashVector:
    name = "dashvector"
    slow_filters = marks_deleted = False

    def __init__(self, choice: IndexChoice) -> None:
        self._api = DashVectorApi(choice)
        self.place, self.namespace = self._api.place, choice.namespace
        self._namespace = choice.namespace
        self._path = f"/{choice.namespace}"
        # Of the vectors, once the collection has been seen serving.
        self._size: int | None = None
        self._hash_digits = _HASH_DIGITS["INT"]

    def _describe(self) -> dict[str, Any] | None:
        try:
            found: dict[str, Any] = self._api.call("GET", self._path)
        except NotThereError:
            return None
        if not _SCHEMA.keys() <= (found.get("fields_schema") or {}).keys():
            raise remote.foreign(f"collection {self._namespace}", self.place)
        self._hash_digits = _HASH_DIGITS.get(found["fields_schema"]["meno_hash"], _HASH_DIGITS["INT"])
        return found

    def _settled(self) -> bool:
        found = self._describe()
        if found and found["status"] == "ERROR":
            raise IndexDamagedError("DashVector reports its collection as failed")
        self._size = found["dimension"] if found and found["status"] == "SERVING" else None
        return found is None or self._size is not None

    def _exists(self) -> bool:
        if self._size is None:
            self._api.wait_until(self._settled)
        return self._size is not None

    def _matches(self, condition: str, limit: int = _MOST_DOCS) -> list[str]:
        query = {"filter": condition, "topk": limit, "output_fields": ["meno_partition"]}
        return [doc["id"] for doc in self._api.call("POST", f"{self._path}/query", query) or ()]

    def open(self) -> None:
        self._api.open()
        found = self._describe()
        self._size = found["dimension"] if found and found["status"] == "SERVING" else None

    def check(self) -> None:
        self._api.call("GET", "", quick=True)

    def upsert(self, partition: int, entries: Sequence[Indexable]) -> None:
        if not (rows := rows_of(entries)):
            return
        size = len(rows[0].vector)
        if not self._exists():
            wanted = {"name": self._namespace, "dimension": size, "dtype": "FLOAT", "metric": "cosine"}
            self._api.call("POST", "", wanted | {"fields_schema": _SCHEMA})
            self._api.wait_until(self._exists)
        require_size(self._size, rows)
        for batch in batches(rows, min(_MOST_DOCS, _REQUEST_BYTES // (size * _NUMBER_BYTES + _FIELD_BYTES))):
            write = secrets.token_hex(8)
            docs = [_document(partition, row, write, self._hash_digits) for row in batch]
            self._api.write("POST", f"{self._path}/docs/upsert", {"docs": docs})
        # Writes arrive in order, so the last batch speaks for all.
        last = {row.id for row in batch}
        self._api.wait_until(lambda: last.issubset(self._matches(_filter(partition, {"meno_write": write}))))

    def delete(self, partition: int, ids: Sequence[str]) -> None:
        if self._exists():
            for batch in batches(ids, _MOST_DOCS):
                self._api.write("DELETE", f"{self._path}/docs", {"ids": list(batch)})

    def search(self, partition: int, vector: Vectors, scope: Scope | None, limit: int) -> list[Hit]:
        query = {
            "vector": vector.tolist(),
            "filter": _filter(partition, scope.conditions() if scope else {}),
            "topk": min(limit, _MOST_DOCS),
            "output_fields": ["meno_partition"],
        }
        with suppress(NotThereError):
            found = self._api.call("POST", f"{self._path}/query", query, quick=True)
            # Under cosine, the score is a distance.
            return [Hit(doc["id"], 1 - doc["score"]) for doc in found or ()]
        return []

    def ids(self, partition: int) -> set[str]:
        """There is no listing and no paging, so a range of hashes is halved until one query holds it."""
        found: set[str] = set()
        ranges = [(0, 16**self._hash_digits)] if self._exists() else []
        while ranges:
            low, high = ranges.pop()
            page = self._matches(f"{_filter(partition, {})} and meno_hash >= {low} and meno_hash < {high}")
            found.update(page)
            if len(page) == _MOST_DOCS and (middle := (low + high) // 2) > low:
                ranges += (low, middle), (middle, high)
        return found

    def drop(self, partition: int) -> None:
        def emptied() -> bool:
            # Again each time: a write that was still on its way shows up late.
            if left := self.ids(partition):
                self.delete(partition, sorted(left))
            return not left or not self._matches(_filter(partition, {}), 1)

        self._api.wait_until(emptied)

    def scrub(self) -> None:
        """The service's disks are out of reach."""

    def reset(self) -> None:
        self._api.open()
        self._size = None
        if (found := self._describe()) and found["status"] != "DROPPING":
            self._api.call("DELETE", self._path)
        self._api.wait_until(lambda: self._describe() is None)

    def close(self) -> None:
        self._api.close()

"""Rows in one Qdrant collection, through the official client, local or remote."""

import hashlib
import uuid
from collections.abc import Sequence

from qdrant_client import QdrantClient, models

from meno.indexes.protocol import Hit, Scope
from meno.indexes.rows import FILTERED, Row
from meno.ledger.database import batches
from meno.ledger.records import Vectors

# Meno knows its own collection by this name for its vectors.
VECTOR = "meno"
# A server takes 32 MB in a request, and a vector of 4,096 numbers is up to 90 kB of JSON.
_POINTS_PER_WRITE = 256
_IDS_PER_CALL = 2000


def _point_id(partition: int, index_id: str) -> str:
    """Qdrant takes only integers and UUIDs."""
    return str(uuid.UUID(bytes=hashlib.blake2b(f"{partition}/{index_id}".encode(), digest_size=16).digest()))


def _matching(partition: int, scope: Scope | None = None) -> models.Filter:
    equal: dict[str, str | int] = {**(scope.conditions() if scope else {}), "partition": partition}
    return models.Filter(
        must=[
            models.FieldCondition(key=key, match=models.MatchValue(value=value))
            for key, value in equal.items()
        ]
    )


class QdrantCollection:
    def __init__(self, client: QdrantClient, name: str) -> None:
        self._client = client
        self._name = name

    def create(self, size: int) -> None:
        vectors = {VECTOR: models.VectorParams(size=size, distance=models.Distance.COSINE)}
        # No graph: a learner's rows are few, and are compared exactly.
        self._client.create_collection(self._name, vectors, hnsw_config=models.HnswConfigDiff(m=0))

    def size(self) -> int | None:
        """Of its vectors, or None if another app made it."""
        vectors = self._client.get_collection(self._name).config.params.vectors
        return vectors[VECTOR].size if isinstance(vectors, dict) and set(vectors) == {VECTOR} else None

    def upsert(self, partition: int, rows: Sequence[Row]) -> None:
        for batch in batches(rows, _POINTS_PER_WRITE):
            points = models.Batch(
                ids=[_point_id(partition, row.id) for row in batch],
                vectors={VECTOR: [row.vector.tolist() for row in batch]},
                payloads=[
                    {"id": row.id, "partition": partition} | {name: row.fields[name] for name in FILTERED}
                    for row in batch
                ],
            )
            self._client.upsert(self._name, points)

    def delete(self, partition: int, ids: Sequence[str]) -> None:
        for batch in batches(ids, _IDS_PER_CALL):
            points = models.PointIdsList(points=[_point_id(partition, index_id) for index_id in batch])
            self._client.delete(self._name, points)

    def empty(self, partition: int) -> None:
        self._client.delete(self._name, _matching(partition))

    def search(self, partition: int, vector: Vectors, scope: Scope | None, limit: int) -> list[Hit]:
        found = self._client.query_points(
            self._name,
            vector.tolist(),
            using=VECTOR,
            query_filter=_matching(partition, scope),
            limit=limit,
            with_payload=["id"],
        )
        return [Hit(point.payload["id"], point.score) for point in found.points if point.payload]

    def ids(self, partition: int) -> set[str]:
        found: set[str] = set()
        offset = None
        while True:
            points, offset = self._client.scroll(
                self._name, _matching(partition), _IDS_PER_CALL, offset=offset, with_payload=["id"]
            )
            found.update(point.payload["id"] for point in points if point.payload)
            if offset is None:
                return found

"""How partitions, filters and distances are put to Chroma, embedded or on a server."""

from collections.abc import Sequence
from typing import Any

from meno.indexes.protocol import Hit, Scope

# What is not yet flushed gets replayed when a collection is opened; Chroma's default is 1,000.
_FLUSH_EVERY = 100


def collection_name(namespace: str, partition: int) -> str:
    return namespace if partition == 1 else f"{namespace}_{partition}"


def configuration() -> Any:
    return {"hnsw": {"space": "cosine", "sync_threshold": _FLUSH_EVERY}}


def where(scope: Scope | None) -> Any:
    conditions = [{field: value} for field, value in scope.conditions().items()] if scope else []
    return {"$and": conditions} if len(conditions) > 1 else next(iter(conditions), None)


def hits(ids: Sequence[str], distances: Sequence[float]) -> list[Hit]:
    return [Hit(hit, 1 - distance) for hit, distance in zip(ids, distances, strict=True)]

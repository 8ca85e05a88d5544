"""Finds a learner's nearest exchanges: from the index where it can vouch for them, else by exact scan."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from meno.indexes.protocol import Scope
from meno.indexes.sync.breaker import Breaker
from meno.ledger.queries import encodings
from meno.ledger.records import Vectors, key_of
from meno.memory.recall.catalogue import Catalogue

# One passage of a long text is weaker evidence than the same cosine to what was asked and answered.
PASSAGE_DISCOUNT = 0.1
# Chroma's filter costs 2 ms, plus 3 ms for each 1,000 matching vectors; a search without one costs 1 ms.
# So a scope that holds this share of its partition is first looked for among everyone's nearest.
_UNFILTERED_FROM_SHARE = 0.08
_UNFILTERED_MARGIN = 1.6
# A lagging index also returns rows that are deleted or unconfirmed.
_SPARE_HITS = 10

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Closeness:
    """How near one exchange is to the query."""

    cosines: Sequence[float]
    # The cosine of its nearest piece.
    similarity: float
    # The same, but with passages discounted.
    strength: float
    # The nearest passage, or (0, 0) if the exchange is in one piece.
    span: tuple[int, int]


def nearest_in_index(
    breaker: Breaker,
    catalogue: Catalogue,
    *,
    partition: int,
    partition_size: int,
    scope: Scope,
    confirmed: Mask,
    vector: Vectors,
    count: int,
) -> Mask | None:
    """Those `confirmed` rows that own the `count` nearest vectors, or None if the index cannot tell."""
    held = int(catalogue.rows["vector_count"][confirmed].sum())
    count = min(count, held)
    if count == 0:
        return np.zeros_like(confirmed)
    share = held / max(partition_size, held)
    attempts: list[tuple[Scope | None, int]] = [(scope, count + _SPARE_HITS)]
    if breaker.index.slow_filters and share >= _UNFILTERED_FROM_SHARE and held > count:
        attempts.insert(0, (None, round(count * _UNFILTERED_MARGIN / share)))
    for narrowing, limit in attempts:
        hits = breaker.search(partition, vector, narrowing, limit)
        if hits is None:
            return None
        keys = np.array([key_of(hit.id) for hit in hits], dtype=np.int64)
        places = catalogue.keys.searchsorted(keys).clip(max=len(confirmed) - 1)
        own = places[(catalogue.keys[places] == keys) & confirmed[places]]
        if len(own) >= count:
            found = np.zeros_like(confirmed)
            found[own[:count]] = True
            return found
    return None


def gist_of(connection: Connection, learner: str, model: str, key: int) -> Vectors | None:
    """An exchange's first vector, if this model has embedded it."""
    for rows in encodings.vectors(connection, learner, model, [key]):
        for _, vectors, spans in rows:
            pieces = np.frombuffer(spans, "<i4").size // 2
            first: Vectors = np.frombuffer(vectors, "<f4").reshape(pieces, -1)[0]
            return first
    return None


def measure(
    connection: Connection, learner: str, model: str, keys: Sequence[int], vector: Vectors
) -> dict[int, Closeness]:
    """Exact cosines from the ledger. A key that is gone, or is not this learner's, is left out."""
    found: dict[int, Closeness] = {}
    for rows in encodings.vectors(connection, learner, model, keys):
        matrix = np.frombuffer(b"".join(row[1] for row in rows), "<f4").reshape(-1, len(vector))
        # Not a matrix product: BLAS would start threads, and round differently for each batch size.
        cosines: list[float] = np.einsum("ij,j->i", matrix, vector).clip(-1, 1).tolist()
        first = 0
        for key, vectors, spans in rows:
            last = first + len(vectors) // vector.nbytes
            gist, passages = cosines[first], cosines[first + 1 : last]
            if passages:
                best = max(passages)
                start, end = np.frombuffer(spans, "<i4", 2, 8 * (1 + passages.index(best))).tolist()
                found[key] = Closeness(
                    cosines[first:last], max(gist, best), max(gist, best - PASSAGE_DISCOUNT), (start, end)
                )
            else:
                found[key] = Closeness((gist,), gist, gist, (0, 0))
            first = last
    return found

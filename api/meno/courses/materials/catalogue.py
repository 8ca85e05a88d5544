"""What a search ranks by, held in memory for the courses in use: vectors and hashed keywords, no text."""

import threading
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from meno.ledger.queries import material_versions, materials
from meno.ledger.records import Vectors
from meno.search.keywords import Floats, Postings

# A passage takes about 1 KB.
_CACHE_BYTES = 24 << 20
# So many vectors are widened to floats at once, which fits a processor's cache.
_BLOCK_ROWS = 256


@dataclass(frozen=True)
class Catalogue:
    """A row is a passage. The rows of one material are together, and in order."""

    versions: Sequence[str]
    languages: frozenset[str]
    # For each row, the place of its material in `versions`.
    material_of: NDArray[np.intp]
    vectors: NDArray[np.int8]
    # What makes each vector of unit length. Zero for a row that waits to be embedded by a new model.
    scales: Vectors
    # For each material, the length of the sum of its unit vectors. Their cosines' sum over it is its own cosine.
    spreads: Floats
    postings: Postings
    lengths: Floats

    def cosines(self, vector: Vectors) -> Vectors:
        if not self.vectors.size:
            return self.scales
        blocks = (self.vectors[at : at + _BLOCK_ROWS] for at in range(0, len(self.vectors), _BLOCK_ROWS))
        products: Vectors = np.concatenate([block.astype(np.float32) @ vector for block in blocks])
        return products * self.scales

    def passage_at(self, row: int) -> tuple[str, int]:
        """Its version and its number."""
        material = self.material_of[row]
        return self.versions[material], row - int(self.material_of.searchsorted(material)) + 1

    @property
    def nbytes(self) -> int:
        arrays = (self.material_of, self.vectors, self.scales, self.postings, self.lengths)
        return sum(array.nbytes for array in arrays)


def _load(connection: Connection, listed: Sequence[materials.Material], model: str) -> Catalogue:
    rows = [row for one in listed for row in material_versions.encodings(connection, one.version, model)]
    width = max(len(vector) for _, vector in rows)
    joined = b"".join(vector or bytes(width) for _, vector in rows)
    vectors = np.frombuffer(joined, np.int8).reshape(len(rows), width)
    norms = np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float32))
    scales = np.divide(1, norms, out=np.zeros_like(norms), where=norms > 0)
    counts = [one.passage_count for one in listed]
    parts = (slice(*ends) for ends in pairwise(accumulate(counts, initial=0)))
    sums = (np.einsum("ij,i->j", vectors[part], scales[part]) for part in parts)
    postings = Postings.of([terms for terms, _ in rows], 0)
    return Catalogue(
        versions=[one.version for one in listed],
        languages=frozenset(language for one in listed for language in one.languages),
        material_of=np.repeat(np.arange(len(listed)), counts),
        vectors=vectors,
        scales=scales,
        spreads=np.array([np.linalg.norm(total) or count for total, count in zip(sums, counts, strict=True)]),
        postings=postings,
        lengths=postings.lengths(len(rows)),
    )


class Catalogues:
    """Each is known by the versions that it holds, which are read from the ledger at every use."""

    def __init__(self, model: str) -> None:
        self._model = model
        self._cached: OrderedDict[frozenset[tuple[str, int]], Catalogue] = OrderedDict()
        self._lock = threading.Lock()
        # A class that asks all at once must not load one catalogue thirty times over.
        self._loading = threading.Lock()

    def _kept(self, states: frozenset[tuple[str, int]]) -> Catalogue | None:
        with self._lock:
            if states in self._cached:
                self._cached.move_to_end(states)
            return self._cached.get(states)

    def current(
        self, connection: Connection, course_id: str, released_by: datetime | None
    ) -> Catalogue | None:
        """None if there are no such materials."""
        if not (states := materials.states(connection, course_id, released_by)):
            return None
        if found := self._kept(states):
            return found
        with self._loading:
            if found := self._kept(states):
                return found
            found = _load(connection, materials.listed(connection, course_id, released_by), self._model)
            with self._lock:
                self._cached[states] = found
                while len(self._cached) > 1 and sum(c.nbytes for c in self._cached.values()) > _CACHE_BYTES:
                    self._cached.popitem(last=False)
        return found

"""What a search ranks by, held in memory for the courses in use: vectors and hashed keywords, no text."""

import threading
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from meno.ledger.queries import material_versions, materials
from meno.ledger.records import Vectors
from meno.search.embedding import Embedder
from meno.search.keywords import Floats, Postings

# A passage takes about 1 KB.
_CACHE_BYTES = 24 << 20
# So many vectors are widened to floats at once, which fits a processor's cache.
_BLOCK_ROWS = 256
# Of notes' sentences, for one course. They take about as long to search as 1,000 pages.
_MOST_SENTENCES = 4000


@dataclass(frozen=True)
class Embedded:
    vectors: NDArray[np.int8]
    # What makes each vector of unit length. Zero for one that waits to be embedded by a new model.
    scales: Vectors

    @classmethod
    def of(cls, joined: bytes, width: int) -> "Embedded":
        vectors = np.frombuffer(joined, np.int8).reshape(-1, width)
        norms = np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float32))
        return cls(vectors, np.divide(1, norms, out=np.zeros_like(norms), where=norms > 0))

    def cosines(self, vector: Vectors) -> Vectors:
        if not self.vectors.size:
            return self.scales
        blocks = (self.vectors[at : at + _BLOCK_ROWS] for at in range(0, len(self.vectors), _BLOCK_ROWS))
        products: Vectors = np.concatenate([block.astype(np.float32) @ vector for block in blocks])
        return products * self.scales

    @property
    def nbytes(self) -> int:
        return self.vectors.nbytes + self.scales.nbytes


@dataclass(frozen=True)
class Catalogue:
    """A row is a passage. The rows of one material are together, and in order."""

    versions: Sequence[str]
    languages: frozenset[str]
    # For each row, the place of its material in `versions`.
    material_of: NDArray[np.intp]
    passages: Embedded
    # Those of notes, and for each the row of its passage.
    sentences: Embedded
    row_of_sentence: NDArray[np.intp]
    # For each material, the length of the sum of its unit vectors. Their cosines' sum over it is its own cosine.
    spreads: Floats
    postings: Postings
    lengths: Floats

    def nearest_sentences(self, vector: Vectors) -> Vectors:
        """For each row, the cosine of its nearest sentence, or zero."""
        best = np.zeros_like(self.passages.scales)
        np.maximum.at(best, self.row_of_sentence, self.sentences.cosines(vector))
        return best

    def passage_at(self, row: int) -> tuple[str, int]:
        """Its version and its number."""
        material = self.material_of[row]
        return self.versions[material], row - int(self.material_of.searchsorted(material)) + 1

    @property
    def nbytes(self) -> int:
        arrays = (self.material_of, self.passages, self.sentences, self.postings, self.lengths)
        return sum(array.nbytes for array in arrays)


def _load(connection: Connection, listed: Sequence[materials.Material], model: str, width: int) -> Catalogue:
    rows = [row for one in listed for row in material_versions.encodings(connection, one.version, model)]
    passages = Embedded.of(b"".join(vectors[:width] or bytes(width) for _, vectors in rows), width)
    counts = [one.passage_count for one in listed]
    # If there are too many sentences, those of the shortest notes are kept.
    order = np.argsort(np.repeat(counts, counts), kind="stable")
    row_of_sentence = np.repeat(order, [len(rows[row][1][width:]) // width for row in order])[
        :_MOST_SENTENCES
    ]
    joined = b"".join(rows[row][1][width:] for row in dict.fromkeys(row_of_sentence))
    parts = (slice(*ends) for ends in pairwise(accumulate(counts, initial=0)))
    sums = (np.einsum("ij,i->j", passages.vectors[part], passages.scales[part]) for part in parts)
    postings = Postings.of([terms for terms, _ in rows], 0)
    return Catalogue(
        versions=[one.version for one in listed],
        languages=frozenset(language for one in listed for language in one.languages),
        material_of=np.repeat(np.arange(len(listed)), counts),
        passages=passages,
        sentences=Embedded.of(joined[: _MOST_SENTENCES * width], width),
        row_of_sentence=row_of_sentence,
        spreads=np.array([np.linalg.norm(total) or count for total, count in zip(sums, counts, strict=True)]),
        postings=postings,
        lengths=postings.lengths(len(rows)),
    )


class Catalogues:
    """Each is known by the versions that it holds, which are read from the ledger at every use."""

    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self._cached: OrderedDict[frozenset[tuple[str, int]], Catalogue] = OrderedDict()
        self._lock = threading.Lock()
        # A class that asks all at once must not load one catalogue thirty times over.
        self._loading = threading.Lock()

    @cached_property
    def _width(self) -> int:
        return len(self._embedder.embed(["any text"])[0])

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
            listed = materials.listed(connection, course_id, released_by)
            found = _load(connection, listed, self._embedder.model, self._width)
            with self._lock:
                self._cached[states] = found
                while len(self._cached) > 1 and sum(c.nbytes for c in self._cached.values()) > _CACHE_BYTES:
                    self._cached.popitem(last=False)
        return found

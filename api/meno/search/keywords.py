"""BM25 over one learner's exchanges or one course's passages, held in arrays."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from meno.ledger.records import TERM
from meno.search.terms import is_name, term_hash

# Both below the textbook values (1.2, 0.75): a long answer is no less about its words than a short one.
_SATURATION = 0.9
_LENGTH_EFFECT = 0.4
# A name in more than this share of a learner's exchanges (and in more than three) singles none out.
_RARE_SHARE = 0.05

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Postings:
    """Which rows hold which terms, sorted by term."""

    hashes: NDArray[np.uint32]
    rows: NDArray[np.int32]
    weights: NDArray[np.float16]

    @classmethod
    def of(cls, term_lists: Sequence[bytes], first_row: int) -> "Postings":
        entries = np.frombuffer(b"".join(term_lists), TERM)
        rows = np.arange(first_row, first_row + len(term_lists), dtype=np.int32)
        counts = [len(terms) // TERM.itemsize for terms in term_lists]
        return cls(entries["hash"], np.repeat(rows, counts), entries["weight"])._sorted()

    def merged(self, other: "Postings") -> "Postings":
        return Postings(
            np.concatenate([self.hashes, other.hashes]),
            np.concatenate([self.rows, other.rows]),
            np.concatenate([self.weights, other.weights]),
        )._sorted()

    def _sorted(self) -> "Postings":
        order = np.argsort(self.hashes, kind="stable")
        return Postings(self.hashes[order], self.rows[order], self.weights[order])

    def frequencies(self, hashes: NDArray[np.uint32]) -> NDArray[np.intp]:
        """How many rows hold each of these terms."""
        return self.hashes.searchsorted(hashes, "right") - self.hashes.searchsorted(hashes)

    def lengths(self, row_count: int) -> Floats:
        return np.bincount(self.rows, self.weights, row_count).astype(np.float64)

    @property
    def nbytes(self) -> int:
        return self.hashes.nbytes + self.rows.nbytes + self.weights.nbytes


@dataclass(frozen=True)
class KeywordMatch:
    """One value for each row."""

    scores: Floats
    # The share of the query that the row holds, rare words counting most. Unlike a score, it is absolute.
    coverage: Floats
    shares_rare_name: NDArray[np.bool_]


def match(
    segments: Sequence[Postings],
    lengths: Floats,
    query_terms: Sequence[str],
    names: Collection[str] | None = None,
    unseen_rows: int = 0,
) -> KeywordMatch:
    """`names` are the terms that are known to name something. By default, every compound one is taken to.

    A term's rarity is judged as if there were `unseen_rows` more rows, none of which holds it.
    """
    count = len(lengths)
    distinct = list(dict.fromkeys(query_terms))
    hashes = np.array([term_hash(term) for term in distinct], dtype=np.uint32)
    found = [(s, s.hashes.searchsorted(hashes), s.hashes.searchsorted(hashes, "right")) for s in segments]
    frequency = sum((ends - starts for _, starts, ends in found), np.zeros(len(distinct), dtype=np.intp))
    rarity = np.log(1 + (count + unseen_rows - frequency + 0.5) / (frequency + 0.5))
    is_rare_name = np.array(
        [is_name(term) if names is None else term in names for term in distinct], dtype=bool
    )
    if names is None:
        is_rare_name &= frequency <= max(3, _RARE_SHARE * count)

    scores, covered, named = np.zeros(count), np.zeros(count), np.zeros(count, dtype=bool)
    mean_length = max(1.0, float(lengths.mean()))
    for segment, starts, ends in found:
        sizes = ends - starts
        term = np.repeat(np.arange(len(distinct)), sizes)
        places = np.arange(len(term)) + (ends - np.cumsum(sizes))[term]
        rows, weights = segment.rows[places], segment.weights[places].astype(np.float64)
        damping = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * lengths[rows] / mean_length)
        scores += np.bincount(rows, rarity[term] * weights / (weights + damping), count)
        covered += np.bincount(rows, rarity[term], count)
        named[rows[is_rare_name[term]]] = True
    return KeywordMatch(scores, covered / max(float(rarity.sum()), 1e-9), named)

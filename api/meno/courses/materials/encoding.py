"""Derives from a passage what is searched: a vector and hashed keywords, as for memories."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from meno.ledger.queries.material_versions import Passage
from meno.ledger.records import TERM
from meno.search.embedding import Embedder
from meno.search.terms import split_identifiers, term_hash, terms

# So many passages take about a second to embed, and share a transaction.
AT_ONCE = 32
# Rules, dot leaders and addresses. The model would spend a token on each of their marks, and reads only 256.
_NO_WORDS = re.compile(r"([^\w\s])(?: ?\1){3,}|\bhttps?://[^\s)>]+")


def _searched(passage: Passage) -> str:
    return _NO_WORDS.sub(" ", f"{passage.titles}\n{passage.text}")


def keywords_of(passage: Passage) -> bytes:
    counts = Counter(map(term_hash, terms(_searched(passage))))
    return np.array(list(counts.items()), dtype=TERM).tobytes()


def vectors_of(embedder: Embedder, passages: Sequence[Passage]) -> list[bytes]:
    """A byte for each dimension, which is a quarter of the memory and moves a cosine by about 0.001."""
    if not passages:
        return []
    rows = embedder.embed([split_identifiers(_searched(passage)) for passage in passages])
    scaled = rows * (127 / np.abs(rows).max(axis=1, keepdims=True))
    return [row.tobytes() for row in scaled.round().astype(np.int8)]

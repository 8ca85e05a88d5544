"""Rows for an index, and the answer that an exact search of them gives."""

import numpy as np
import pytest

from meno.ledger.queries.encodings import Indexable
from meno.ledger.records import IndexRow

SIZE = 16
LOCAL = ("chroma", "sqlite-vec", "qdrant")
REMOTE = ("chroma-server", "chroma-cloud", "pgvector", "qdrant-server", "dashvector")
EVERY = LOCAL + REMOTE


def only(*kinds):
    return pytest.mark.parametrize("choice", kinds, indirect=True)


def hurry(choice):
    """Shortens the limits of an index that is open already, so that a busy machine cannot fail its start."""
    object.__setattr__(choice, "timeout", 0.05)


def unit(seed, count=1, size=SIZE):
    vectors = np.random.default_rng(seed).standard_normal((count, size), np.float32)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


QUERY = unit(10**9)[0]


def entry(key, learner="ada", agent_type="normal", language="python", *, partition=1, vectors=None):
    vectors = unit(key) if vectors is None else np.asarray(vectors, np.float32)
    row = IndexRow(partition, key, "5a17c0de", len(vectors))
    return Indexable(row, vectors, learner, agent_type, language, "beginner", 1_800_000_000)


def entries(count, first=1, **fields):
    return [entry(key, **fields) for key in range(first, first + count)]


def ids_of(some):
    return {index_id for one in some for index_id in one.row.ids}


def nearest(some, limit):
    cosines = {i: vector @ QUERY for one in some for i, vector in zip(one.row.ids, one.vectors, strict=True)}
    return sorted(cosines, key=cosines.get, reverse=True)[:limit]


def found(index, scope=None, limit=100, partition=1):
    return [hit.id for hit in index.search(partition, QUERY, scope, limit)]

"""A small in-memory outline of each active learner's exchanges: no text, no vectors."""

import threading
import zlib
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from meno.ledger.queries import encodings
from meno.ledger.queries.learners import LearnerState
from meno.search.keywords import Floats, Postings

CACHE_BYTES = 32 << 20
# Python's own share of an entry, so that thousands of empty ones count too.
_ENTRY_BYTES = 3000
# New rows join a small second segment, so that a turn does not re-sort a large learner's postings.
_RECENT_POSTINGS = 20_000
# Exchanges this close in one conversation, or outside any, are taken to be about one thing.
_SITTING_MICROSECONDS = 30 * 60 * 1_000_000

_ROW = np.dtype(
    [
        ("key", "i8"),
        ("microseconds", "i8"),
        ("agent_type", "u8"),
        ("language", "u8"),
        ("conversation", "u8"),
        ("vector_count", "i4"),
        ("small_talk", "?"),
    ],
    align=True,
)


def code(name: str | None) -> int:
    """A stand-in for a name that an array can compare."""
    data = (name or "").encode()
    return zlib.crc32(data) << 32 | zlib.adler32(data)


@dataclass(frozen=True)
class Catalogue:
    """Rows are in key order. `vector_count` is 0 for a row that waits to be embedded by a new model."""

    revision: int
    rewrites: int
    rows: NDArray[np.void]
    segments: tuple[Postings, ...]
    lengths: Floats

    @classmethod
    def empty(cls) -> "Catalogue":
        return cls(-1, -1, np.empty(0, dtype=_ROW), (), np.empty(0))

    @cached_property
    def keys(self) -> NDArray[np.int64]:
        return np.ascontiguousarray(self.rows["key"])

    @cached_property
    def continues(self) -> NDArray[np.bool_]:
        """For each row but the first: whether it carries on from the row before."""
        before, after = self.rows[:-1], self.rows[1:]
        gap = after["microseconds"] - before["microseconds"]
        # Records imported without times share one time, and nothing else.
        near: NDArray[np.bool_] = (gap > 0) & (gap < _SITTING_MICROSECONDS)
        for column in ("conversation", "agent_type", "language"):
            near &= before[column] == after[column]
        return near

    def holding(self, keys: Sequence[int]) -> NDArray[np.bool_]:
        """Marks the rows of these keys. Any other key is ignored."""
        wanted = np.asarray(keys, dtype=np.int64)
        places = self.keys.searchsorted(wanted).clip(max=len(self.keys) - 1)
        marks = np.zeros(len(self.keys), dtype=bool)
        marks[places[self.keys[places] == wanted]] = True
        return marks

    def extended(self, new: Sequence[encodings.Outline], model: str, state: LearnerState) -> "Catalogue":
        rows = [
            (
                row.key,
                row.microseconds,
                code(row.agent_type),
                code(row.language),
                code(row.conversation_id),
                row.vector_count if row.model == model else 0,
                row.kind == "small_talk",
            )
            for row in new
        ]
        added = Postings.of([row.terms for row in new], len(self.rows))
        lengths = np.concatenate([self.lengths, added.lengths(len(self.rows) + len(new))[len(self.rows) :]])
        segments = [*self.segments, added]
        while len(segments) > 1 and (len(segments) > 2 or len(segments[0].rows) < _RECENT_POSTINGS):
            segments[-2:] = [segments[-2].merged(segments[-1])]
        if len(segments) == 2 and len(segments[1].rows) > _RECENT_POSTINGS:
            segments = [segments[0].merged(segments[1])]
        joined = np.concatenate([self.rows, np.array(rows, dtype=_ROW)])
        return Catalogue(state.revision, state.rewrites, joined, tuple(segments), lengths)

    @property
    def nbytes(self) -> int:
        return _ENTRY_BYTES + 2 * self.rows.nbytes + sum(segment.nbytes for segment in self.segments)


class Catalogues:
    """The most recently used catalogues, checked against the ledger at every use."""

    def __init__(self, model: str, capacity: int = CACHE_BYTES) -> None:
        self._model = model
        self._capacity = capacity
        self._cached: OrderedDict[str, Catalogue] = OrderedDict()
        self._lock = threading.Lock()
        self.nbytes = 0

    def current(self, connection: Connection, learner: str, state: LearnerState) -> Catalogue:
        with self._lock:
            catalogue = self._cached.get(learner) or Catalogue.empty()
            if catalogue.revision == state.revision:
                self._cached.move_to_end(learner)
                return catalogue
        if catalogue.rewrites != state.rewrites or catalogue.revision > state.revision:
            catalogue = Catalogue.empty()
        last_key = int(catalogue.keys[-1]) if len(catalogue.keys) else 0
        catalogue = catalogue.extended(encodings.outlines(connection, learner, last_key), self._model, state)
        with self._lock:
            if previous := self._cached.pop(learner, None):
                self.nbytes -= previous.nbytes
            self._cached[learner] = catalogue
            self.nbytes += catalogue.nbytes
            while self.nbytes > self._capacity and len(self._cached) > 1:
                self.nbytes -= self._cached.popitem(last=False)[1].nbytes
        return catalogue

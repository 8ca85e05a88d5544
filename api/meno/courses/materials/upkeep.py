"""Clears away uploads that were cut off, and embeds passages again after a change of model or a recovery."""

import time
from datetime import timedelta
from itertools import groupby
from operator import itemgetter

from meno.core.fields import now
from meno.courses.materials.encoding import AT_ONCE, NOTE_PASSAGES, vectors_of
from meno.ledger.database import Ledger
from meno.ledger.queries import material_versions, materials
from meno.memory.system import Memory

# A running upload writes every second or so.
ABANDONED_AFTER = timedelta(minutes=30)
_SECONDS_BETWEEN_PASSES = 600
_START = ("", 0)


def discard(ledger: Ledger, course_id: str, version: str) -> None:
    """In short transactions, so that no chat waits for a whole book to be overwritten."""
    is_gone = False
    while not is_gone:
        with ledger.write(course_id) as connection:
            is_gone = material_versions.remove_some(connection, version)


class Upkeep:
    def __init__(self, memory: Memory) -> None:
        self._memory, self._ledger = memory, memory.ledger
        self._passed, self._due = _START, time.monotonic()

    def step(self) -> bool:
        """True if there may be more to do."""
        if time.monotonic() < self._due or not self._memory.indexing.leads():
            return False
        if self._embed_some():
            return True
        with self._ledger.read() as connection:
            abandoned = material_versions.unused(connection, now() - ABANDONED_AFTER)
        for course_id, version in abandoned:
            discard(self._ledger, course_id, version)
        self._passed, self._due = _START, time.monotonic() + _SECONDS_BETWEEN_PASSES
        return False

    def _embed_some(self) -> bool:
        embedder = self._memory.embedder
        with self._ledger.read() as connection:
            rows = material_versions.next_unembedded(connection, embedder.model, self._passed, AT_ONCE)
        for (course_id, version), same in groupby(rows, itemgetter(0, 1)):
            passages = [passage for _, _, passage in same]
            with self._ledger.read() as connection:
                is_note = material_versions.passage_count(connection, version) <= NOTE_PASSAGES
            made = vectors_of(embedder, passages, is_note=is_note)
            vectors = dict(zip((one.number for one in passages), made, strict=True))
            with self._ledger.write(course_id) as connection:
                material_versions.set_vectors(connection, version, embedder.model, vectors)
                materials.revise(connection, version)
            self._passed = version, passages[-1].number
        return bool(rows)

"""Writes to an index: what the outbox holds, what the index is found to lack, and rebuilds."""

import time
from collections.abc import Sequence
from itertools import count, groupby, takewhile

from meno.indexes.protocol import Index
from meno.ledger.database import Ledger
from meno.ledger.queries import encodings, holdings, outbox, partitions
from meno.ledger.records import IndexRow

VERIFY_SECONDS = 3600
# Small, because an index in this process answers no search while it writes.
_LOCAL_BATCH = 100
_REMOTE_BATCH = 500


class Feeder:
    """It begins by comparing every partition, so a refill that was cut short goes on where it stopped."""

    def __init__(self, ledger: Ledger, index: Index, index_id: str, model: str) -> None:
        # Set when the index turns out to lack rows that it should have had.
        self.found_gap = False
        self._ledger, self._index, self._id, self._model = ledger, index, index_id, model
        self._batch = _REMOTE_BATCH if index.place else _LOCAL_BATCH
        self._verify_at = 0.0
        self._to_verify: list[int] = []
        self._rebuilding: int | None = None
        self._missing: list[IndexRow] = []

    def step(self) -> bool:
        """A bounded piece of work. True if there may be more."""
        return self._apply_outbox() | (self._fill() or self._verify() or self._rebuild())

    def _add(self, rows: Sequence[IndexRow]) -> None:
        """Rows that were since deleted, moved or embedded again are skipped: a later job covers them."""
        with self._ledger.read() as connection:
            entries = encodings.indexable(connection, self._model, [row.key for row in rows])
        wanted = set(rows)
        if current := [entry for entry in entries if entry.row in wanted]:
            self._index.upsert(rows[0].partition, current)

    def _apply_outbox(self) -> bool:
        with self._ledger.read() as connection:
            jobs = outbox.oldest(connection, self._id, self._batch)
        # No id is added again once deleted, so additions can all go first.
        ordered = sorted(jobs, key=lambda job: (job.action, job.row.partition))
        for (action, partition), group in groupby(ordered, lambda job: (job.action, job.row.partition)):
            rows = [job.row for job in group]
            if action == "add":
                self._add(rows)
            else:
                self._index.delete(partition, [index_id for row in rows for index_id in row.ids])
        if jobs:
            with self._ledger.write() as connection:
                outbox.confirm(connection, jobs)
        return len(jobs) == self._batch

    def _set_doubted(self, partition: int, doubted: bool) -> None:
        with self._ledger.write() as connection:
            holdings.set_doubted(connection, self._id, partition, doubted)

    def _fill(self) -> bool:
        if not self._missing:
            return False
        self._add(batch := self._missing[: self._batch])
        if len(batch) == len(self._missing):
            self._set_doubted(batch[0].partition, False)
        del self._missing[: self._batch]
        return True

    def _verify(self) -> bool:
        if not self._to_verify and time.monotonic() >= self._verify_at:
            with self._ledger.read() as connection:
                self._to_verify = partitions.numbers(connection)
            self._drop_beyond(max(self._to_verify, default=0))
            self._verify_at = time.monotonic() + VERIFY_SECONDS
        if not self._to_verify:
            return False
        self._compare(self._to_verify[0])
        self.found_gap |= bool(self._missing) and self._rebuilding is None
        del self._to_verify[0]
        return True

    def _drop_beyond(self, last: int) -> None:
        """A restored ledger may have fewer partitions than the index, and no erasure would reach the rest."""
        held = list(takewhile(self._index.ids, count(last + 1)))
        with self._ledger.read() as connection:
            unknown = set(held).difference(partitions.numbers(connection))
        # From the last, so that what an interruption leaves is found again.
        for number in sorted(unknown, reverse=True):
            self._index.drop(number)
        if unknown:
            self._index.scrub()

    def _compare(self, number: int) -> None:
        """Delete what the index should not hold of a partition, and list what it lacks."""
        # The index first: a process that froze here and lost the lead must not delete its successor's rows.
        held = self._index.ids(number)
        with self._ledger.read() as connection:
            rows = encodings.rows_in(connection, number, self._model)
            queued = outbox.keys_in(connection, self._id, number)
            doubted = not holdings.vouches(connection, self._id, number, self._model)
        if extra := held.difference(*(row.ids for row in rows)):
            self._index.delete(number, sorted(extra))
        missing = [row for row in rows if row.key not in queued and not held.issuperset(row.ids)]
        if bool(missing) != doubted:
            self._set_doubted(number, bool(missing))
        self._missing = missing

    def _rebuild(self) -> bool:
        """Empty the next stale partition. Later steps fill it, and come back here."""
        with self._ledger.read() as connection:
            stale = holdings.to_rebuild(connection, self._id, marks_deleted=self._index.marks_deleted)
        if (done := self._rebuilding) is not None:
            if not set(stale) - {done}:
                self._index.scrub()
            with self._ledger.write() as connection:
                holdings.note_rebuilt(connection, self._id, done)
            self._rebuilding = None
        elif stale:
            with self._ledger.write() as connection:
                holdings.note_emptying(connection, self._id, stale[0])
            self._index.drop(stale[0])
            self._to_verify.append(stale[0])
            self._rebuilding = stale[0]
        return done is not None or bool(stale)

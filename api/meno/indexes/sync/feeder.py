"""Writes to an index: what the outbox holds, what the index is found to lack, and rebuilds."""

import time
from collections import deque
from collections.abc import Sequence
from itertools import count, groupby, takewhile
from typing import NamedTuple

from meno.indexes.protocol import Index
from meno.indexes.sync.ownership import Ownership
from meno.indexes.sync.term import Term
from meno.ledger.queries import encodings, holdings, outbox, partitions
from meno.ledger.records import IndexRow

VERIFY_SECONDS = 3600
# Small, because an index in this process answers no search while it writes.
_LOCAL_BATCH = 100
_REMOTE_BATCH = 500
# How many of the latest writes are looked for after a failure. A server that loses anything loses those.
_WRITES_REMEMBERED = 3


class _Comparison(NamedTuple):
    rows: list[IndexRow]
    missing: list[IndexRow]
    extra: set[str]
    doubted: bool


class Feeder:
    """It begins by comparing every partition, so a refill that was cut short goes on where it stopped."""

    def __init__(self, term: Term, index: Index, model: str, ownership: Ownership) -> None:
        # Set when the index turns out to lack rows that it should have had.
        self.found_gap = False
        self.term = term
        self._index, self._id, self._model, self._ownership = index, term.index_id, model, ownership
        self._batch = _REMOTE_BATCH if index.place else _LOCAL_BATCH
        self._verify_at = 0.0
        self._to_verify: list[int] = []
        self._rebuilding: int | None = None
        self._missing: list[IndexRow] = []
        self._last_written: deque[int] = deque(maxlen=_WRITES_REMEMBERED)
        self._writing: int | None = None
        self._suspects: set[int] | None = None

    def step(self) -> bool:
        """A bounded piece of work. True if there may be more."""
        return self._apply_outbox() | (self._fill() or self._verify() or self._rebuild())

    def suspect(self, partition: int | None) -> None:
        """The index failed once, in a search of this partition or in something else."""
        self._suspects = {
            *(self._suspects or ()),
            *self._last_written,
            *filter(None, [partition, self._writing]),
        }

    def finds_loss(self) -> bool:
        """Whether a few partitions show that the failure cost the index anything, so that all need comparing."""
        if self._suspects is None:
            return False
        was_marked = self._ownership.is_marked
        self._ownership.require()
        lost = (was_marked and not self._ownership.is_marked) or any(
            found.missing and not found.doubted for found in map(self._compared, self._suspects)
        )
        self._suspects = None
        return lost

    def _add(self, rows: Sequence[IndexRow]) -> None:
        """Rows that were since deleted, moved or embedded again are skipped: a later job covers them."""
        with self.term.read() as connection:
            entries = encodings.indexable(connection, self._model, [row.key for row in rows])
        wanted = set(rows)
        current = sorted((entry for entry in entries if entry.row in wanted), key=lambda e: e.row.partition)
        if current:
            self._ownership.mark(current[0].vectors.shape[1])
        for partition, group in groupby(current, lambda entry: entry.row.partition):
            self.term.before_changing(partition)
            self._writing = partition
            self._index.upsert(partition, list(group))
            self._last_written.append(partition)

    def _apply_outbox(self) -> bool:
        with self.term.read() as connection:
            jobs = outbox.oldest(connection, self._id, self._batch)
        if not jobs:
            return False
        added, deleted, questioned = (
            sorted((job.row for job in jobs if job.action == action), key=lambda row: row.partition)
            for action in ("add", "delete", "compare")
        )
        # No id is added again once deleted, so additions can all go first, and a late deletion does no harm.
        if added:
            self._add(added)
        for partition, rows in groupby(deleted, lambda row: row.partition):
            self._writing = partition
            self._index.delete(partition, [index_id for row in rows for index_id in row.ids])
        with self.term.write() as connection:
            numbers = {row.partition for row in questioned}
            if outbox.EVERY_PARTITION in numbers:
                numbers = set(partitions.numbers(connection))
            for number in numbers:
                holdings.set_doubted(connection, self._id, number, True)
            self._to_verify[:0] = numbers
            outbox.confirm(connection, jobs)
        return len(jobs) == self._batch

    def _set_doubted(self, partition: int, doubted: bool) -> None:
        with self.term.write() as connection:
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
            with self.term.read() as connection:
                numbers = partitions.numbers(connection)
            self._ownership.require()
            self._drop_beyond(max(numbers, default=0))
            self._to_verify, self._verify_at = numbers, time.monotonic() + VERIFY_SECONDS
        if not self._to_verify:
            return False
        self._mend(self._to_verify[0])
        self.found_gap |= bool(self._missing) and self._rebuilding is None
        del self._to_verify[0]
        return True

    def _drop(self, number: int) -> None:
        self.term.before_changing(number)
        self._index.drop(number)

    def _drop_beyond(self, last: int) -> None:
        """A restored ledger may have fewer partitions than the index, and no erasure would reach the rest."""
        held = list(takewhile(self._index.ids, count(last + 1)))
        with self.term.read() as connection:
            unknown = set(held).difference(partitions.numbers(connection))
        # From the last, so that what an interruption leaves is found again.
        for number in sorted(unknown, reverse=True):
            self._drop(number)
        if unknown:
            self._index.scrub()

    def _compared(self, number: int) -> _Comparison:
        # The index first: whatever it holds was committed before the ledger's view is taken.
        held = self._index.ids(number)
        with self.term.read() as connection:
            rows = encodings.rows_in(connection, number, self._model)
            queued = outbox.keys_in(connection, self._id, number)
            doubted = not holdings.vouches(connection, self._id, number, self._model)
        missing = [row for row in rows if row.key not in queued and not held.issuperset(row.ids)]
        return _Comparison(rows, missing, held.difference(*(row.ids for row in rows)), doubted)

    def _mend(self, number: int) -> None:
        """Delete what the index should not hold of a partition, and list what it lacks."""
        found = self._compared(number)
        if found.extra:
            self._ownership.require()
            self._index.delete(number, sorted(found.extra))
        if not (self._ownership.is_marked or found.missing):
            # Adding a row again changes nothing but the marks, which an index that is full may still lack.
            self._add(found.rows[:1])
        if bool(found.missing) != found.doubted:
            self._set_doubted(number, bool(found.missing))
        self._missing = found.missing

    def _rebuild(self) -> bool:
        """Empty the next stale partition. Later steps fill it, and come back here."""
        with self.term.read() as connection:
            stale = holdings.to_rebuild(connection, self._id, marks_deleted=self._index.marks_deleted)
        if (done := self._rebuilding) is not None:
            if not set(stale) - {done}:
                self._index.scrub()
            with self.term.write() as connection:
                holdings.note_rebuilt(connection, self._id, done)
            self._rebuilding = None
        elif stale:
            self._ownership.require()
            with self.term.write() as connection:
                holdings.note_emptying(connection, self._id, stale[0])
            self._drop(stale[0])
            self._to_verify.append(stale[0])
            self._rebuilding = stale[0]
        return done is not None or bool(stale)

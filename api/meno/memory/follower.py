"""Keeps an index in step with the ledger, and says when it may be relied on."""

import logging
import threading
import time
from collections.abc import Sequence
from itertools import groupby

from meno.errors import StorageError
from meno.ledger import encodings, facts, outbox, partitions
from meno.ledger.database import Ledger, batches
from meno.ledger.records import IndexRow, Vectors
from meno.memory.indexes.protocol import Hit, Index, IndexBusyError, Scope

log = logging.getLogger(__name__)

VERIFY_SECONDS = 3600
# Small, because embedded Chroma answers no search while it writes.
_BATCH = 100
_LONGEST_PAUSE_SECONDS = 30
# Chroma only marks deleted rows, and with many marked it stops returning some live ones.
_REBUILD_AT_DELETED_SHARE = 0.25
_REBUILD_AT_LEAST = 200


class Follower:
    """`step` does a bounded piece of work, and is called by one thread. `search` is for any thread."""

    def __init__(self, ledger: Ledger, index: Index, model: str) -> None:
        self.index = index
        self._ledger = ledger
        self._model = model
        self._opened = False
        self._failure: BaseException | None = None
        self._failures = 0
        self._retry_at = 0.0
        self._verify_at = 0.0
        self._to_verify: list[int] = []
        self._rebuilding: int | None = None
        self._missing: list[IndexRow] = []
        # Partitions that may lack rows which the outbox calls done.
        self._doubted: frozenset[int] = frozenset()
        self._repairing = False
        self._work = threading.Lock()

    @property
    def healthy(self) -> bool:
        return self._opened and self._failure is None and not self._repairing

    def search(self, partition: int, vector: Vectors, scope: Scope | None, limit: int) -> list[Hit] | None:
        """None when the index cannot vouch for this partition now."""
        if not self._opened or self._failure is not None or partition in self._doubted:
            return None
        try:
            hits = self.index.search(partition, vector, scope, limit)
        except IndexBusyError:
            return None
        except BaseException as error:  # Chroma's native code panics with a BaseException.
            self._fail(error)
            return None
        return None if partition in self._doubted else hits

    def step(self) -> bool:
        """True if there may be more to do."""
        with self._work:
            if time.monotonic() < self._retry_at:
                return False
            try:
                if not self._opened or self._failure is not None:
                    self._open()
                self.index.check()
                busy = self._apply_outbox() | (
                    self._fill() or self._verify() or self._rebuild() or self._split()
                )
            except StorageError as error:
                log.warning("The index waits for the ledger: %s", error)
                self._retry_at = time.monotonic() + 1
                return False
            except BaseException as error:
                self._fail(error)
                return False
            if not busy:
                self._failures, self._repairing = 0, False
            return busy

    def _fail(self, error: BaseException) -> None:
        if self._failure is None or self._failures:
            log.error("The index %s failed, and recall scans the ledger: %r", self.index.name, error)
        self._failure = error
        self._retry_at = time.monotonic() + min(_LONGEST_PAUSE_SECONDS, 2**self._failures)
        self._failures = min(self._failures + 1, 10)

    def _open(self) -> None:
        with self._ledger.read() as connection:
            numbers = [partition.number for partition in partitions.every(connection)]
            indexed_model = facts.get(connection, facts.INDEXED_MODEL)
        self._doubted, self._to_verify, self._missing = frozenset(numbers), numbers, []
        self._verify_at = time.monotonic() + VERIFY_SECONDS
        if self._failure is not None or indexed_model not in (None, self._model):
            self.index.reset()
            self._repairing = True
        else:
            self.index.open()
        if indexed_model != self._model:
            with self._ledger.write() as connection:
                facts.put(connection, facts.INDEXED_MODEL, self._model)
        self._opened, self._failure = True, None

    def _add(self, rows: Sequence[IndexRow]) -> None:
        """Rows that were since deleted, moved or embedded again are skipped: a later job covers them."""
        with self._ledger.read() as connection:
            entries = encodings.indexable(connection, self._model, [row.key for row in rows])
        wanted = set(rows)
        if current := [entry for entry in entries if entry.row in wanted]:
            self.index.upsert(rows[0].partition, current)

    def _apply_outbox(self) -> bool:
        with self._ledger.read() as connection:
            jobs = outbox.oldest(connection, _BATCH)
        # No id is added again once deleted, so additions can all go first.
        ordered = sorted(jobs, key=lambda job: (job.action, job.row.partition))
        for (action, partition), group in groupby(ordered, lambda job: (job.action, job.row.partition)):
            rows = [job.row for job in group]
            if action == "add":
                self._add(rows)
            else:
                self.index.delete(partition, [index_id for row in rows for index_id in row.ids])
        if jobs:
            with self._ledger.write() as connection:
                outbox.confirm(connection, jobs)
        return len(jobs) == _BATCH

    def _fill(self) -> bool:
        if not self._missing:
            return False
        batch = next(batches(self._missing, _BATCH))
        self._add(batch)
        del self._missing[:_BATCH]
        if not self._missing:
            self._doubted -= {batch[0].partition}
        return True

    def _verify(self) -> bool:
        if not self._to_verify and time.monotonic() >= self._verify_at:
            with self._ledger.read() as connection:
                self._to_verify = [partition.number for partition in partitions.every(connection)]
            self._verify_at = time.monotonic() + VERIFY_SECONDS
        if not self._to_verify:
            return False
        if self._compare(self._to_verify[0]) and self._rebuilding is None:
            self._repairing = True
        del self._to_verify[0]
        return True

    def _compare(self, number: int) -> bool:
        """Bring a partition's ids into line with the ledger's. True if the index had lost rows."""
        with self._ledger.read() as connection:
            rows = encodings.rows_in(connection, number, self._model)
            queued = outbox.keys_in(connection, number)
        held = self.index.ids(number)
        if extra := held.difference(*(row.ids for row in rows)):
            self.index.delete(number, sorted(extra))
        self._missing = [row for row in rows if row.key not in queued and not held.issuperset(row.ids)]
        self._doubted = self._doubted | {number} if self._missing else self._doubted - {number}
        return bool(self._missing)

    def _rebuild(self) -> bool:
        """Empty the next stale partition. Later steps fill it, and come back here."""
        with self._ledger.read() as connection:
            stale = [
                p.number
                for p in partitions.every(connection)
                if p.stale
                or p.deleted_count >= max(_REBUILD_AT_LEAST, _REBUILD_AT_DELETED_SHARE * p.vector_count)
            ]
        if (done := self._rebuilding) is not None:
            if not set(stale) - {done}:
                self.index.scrub()
            with self._ledger.write() as connection:
                partitions.note_rebuilt(connection, done)
            self._rebuilding = None
        elif stale:
            self._doubted |= {stale[0]}
            self._to_verify.append(stale[0])
            self.index.drop(stale[0])
            with self._ledger.write() as connection:
                partitions.note_emptied(connection, stale[0])
            self._rebuilding = stale[0]
        return done is not None or bool(stale)

    def _split(self) -> bool:
        """Move about half of an overgrown partition to a new one. Its largest learner stays."""
        with self._ledger.read() as connection:
            number = None if outbox.backlog(connection) else partitions.overgrown(connection)
        if number is None:
            return False
        with self._ledger.write() as connection:
            room = partitions.size(connection, number) // 2
            target = partitions.open_new(connection)
            for learner, vector_count in partitions.residents(connection, number)[:-1]:
                encodings.move(connection, learner, target)
                if (room := room - vector_count) <= 0:
                    break
        return True

"""One process's time as the feeder of one index.

A process can lose the lead at any instruction, as when it freezes. So each feeder writes a token in the ledger,
and its transactions fail once a successor has written another. An index cannot check a token, so the
partitions that were changed since the last check are reported to the successor, which compares them again.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Connection

from meno.ledger.database import Ledger
from meno.ledger.queries import holdings, outbox
from meno.ledger.records import new_id

# Far less than the silence after which the lead passes on, and longer than a usual batch takes.
_TRUSTED_SECONDS = 1


class TermOverError(Exception):
    """Another process feeds the index now."""


class Term:
    def __init__(self, ledger: Ledger, index_id: str) -> None:
        self.index_id = index_id
        self._ledger = ledger
        self._token = new_id()
        self._checked_at = -float("inf")
        self._changed: set[int] = set()

    def begin(self, connection: Connection) -> None:
        holdings.set_term(connection, self.index_id, self._token)

    def _check(self, connection: Connection, asked_at: float) -> None:
        if holdings.term(connection, self.index_id) != self._token:
            raise TermOverError
        # A successor begins by comparing everything, so it will see what was changed up to here.
        self._checked_at = asked_at
        self._changed.clear()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        asked_at = time.monotonic()
        with self._ledger.read() as connection:
            self._check(connection, asked_at)
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """For the index's own rows. Learners' writes go on beside it."""
        asked_at = time.monotonic()
        with self._ledger.write(self.index_id) as connection:
            self._check(connection, asked_at)
            yield connection

    def before_changing(self, partition: int) -> None:
        """Call it before every write to the index."""
        if time.monotonic() - self._checked_at > _TRUSTED_SECONDS:
            with self.read():
                pass
        self._changed.add(partition)

    def end(self) -> None:
        if self._changed:
            with self._ledger.write(self.index_id) as connection:
                outbox.ask_to_compare(connection, self.index_id, self._changed)
            self._changed.clear()

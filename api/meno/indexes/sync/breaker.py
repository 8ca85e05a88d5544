"""A circuit breaker: once an index has failed, no search waits for it until it is seen to work again."""

import logging
import time

import numpy as np

from meno.indexes.protocol import Hit, Index, IndexBusyError, IndexDamagedError, Scope
from meno.ledger.records import Vectors

log = logging.getLogger(__name__)

_LONGEST_PAUSE_SECONDS = 30
# Some services charge for each call.
_REMOTE_CHECK_SECONDS = 3


class Breaker:
    """`search` is for any thread. One background thread does the rest, and so pays for every retry."""

    def __init__(self, index: Index) -> None:
        self.index = index
        self.failure: BaseException | None = None
        self._opened = False
        self._failures = 0
        self._retry_at = 0.0
        self._check_at = 0.0
        self._failed_search: tuple[int, int] | None = None

    @property
    def usable(self) -> bool:
        return self._opened and self.failure is None

    @property
    def resting(self) -> bool:
        return time.monotonic() < self._retry_at

    @property
    def spoilt(self) -> bool:
        """Whether to empty and refill it. A failing server may only be away; failing files are damaged."""
        return isinstance(self.failure, IndexDamagedError) or (
            self.failure is not None and not self.index.place
        )

    def search(self, partition: int, vector: Vectors, scope: Scope | None, limit: int) -> list[Hit] | None:
        if not self.usable:
            return None
        try:
            return self.index.search(partition, vector, scope, limit)
        except IndexBusyError:
            return None
        except BaseException as error:  # Chroma's native code panics with a BaseException.
            # Searches that were under way together fail together, and count as one.
            if self.failure is None:
                self._failed_search = partition, len(vector)
                self.trip(error)
            return None

    def trip(self, error: BaseException) -> None:
        where = f" at {self.index.place}" if self.index.place else ""
        log.error("The index %s%s failed, and recall does without it: %r", self.index.name, where, error)
        self.failure = error
        self._retry_at = time.monotonic() + min(_LONGEST_PAUSE_SECONDS, 2**self._failures)
        self._failures = min(self._failures + 1, 10)

    def connect(self, *, emptied: bool) -> None:
        if emptied:
            self.index.reset()
        else:
            if self.failure is not None:
                self.index.close()
            self.index.open()
        if self._failed_search and not emptied:
            # A server can answer its heartbeat and still fail every search.
            partition, size = self._failed_search
            self.index.search(partition, np.full(size, size**-0.5, np.float32), None, 1)
        if self.failure is not None:
            log.info("The index %s answers again", self.index.name)
        self._opened, self.failure, self._failed_search = True, None, None

    def check(self) -> None:
        if time.monotonic() >= self._check_at:
            self.index.check()
            self._check_at = time.monotonic() + (_REMOTE_CHECK_SECONDS if self.index.place else 0)

    def note_success(self) -> None:
        if self.failure is None:
            self._failures = 0

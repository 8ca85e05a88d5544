"""A circuit breaker: once an index has failed, no search waits for it until it is seen to work again."""

import logging
import time

import numpy as np

from meno.core.errors import SetupError
from meno.indexes.protocol import Hit, Index, IndexBusyError, IndexDamagedError, Scope
from meno.ledger.records import Vectors

log = logging.getLogger(__name__)

_LONGEST_PAUSE_SECONDS = 30
# Some services charge for each call.
_REMOTE_CHECK_SECONDS = 3
# Files that fail two searches within this time are taken for damaged, even if they work in between.
_SUSPECT_SECONDS = 3600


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
        self._failed_again = False
        self._suspect_until = 0.0

    @property
    def usable(self) -> bool:
        return self._opened and self.failure is None

    @property
    def resting(self) -> bool:
        return time.monotonic() < self._retry_at

    @property
    def failed_partition(self) -> int | None:
        return self._failed_search[0] if self._failed_search else None

    @property
    def may_pass(self) -> bool:
        """Whether the failure may have been one of a kind: it shows no damage, and no retry has failed."""
        if self._failed_again or isinstance(self.failure, IndexDamagedError | SetupError | None):
            return False
        # A write to files that fails may leave them torn, which a search cannot.
        only_searched = self._failed_search is not None and time.monotonic() >= self._suspect_until
        return bool(self.index.place) or only_searched

    @property
    def spoilt(self) -> bool:
        """Whether to empty and refill it. A failing server may only be away; failing files are damaged."""
        return isinstance(self.failure, IndexDamagedError) or (
            self.failure is not None and not self.index.place and not self.may_pass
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
        self._failed_again = self.failure is not None
        self.failure = error
        self._retry_at = time.monotonic() + min(_LONGEST_PAUSE_SECONDS, 2**self._failures)
        self._failures = min(self._failures + 1, 10)

    def connect(self, *, emptied: bool) -> None:
        if emptied:
            self.index.reset()
        elif self.index.place or not self.may_pass:
            if self.failure is not None:
                self.index.close()
            self.index.open()
        if self._failed_search and not emptied:
            # A server can answer its heartbeat and still fail every search.
            partition, size = self._failed_search
            self.index.search(partition, np.full(size, size**-0.5, np.float32), None, 1)
            self._suspect_until = time.monotonic() + _SUSPECT_SECONDS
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

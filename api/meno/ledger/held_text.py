"""Bounds the memory that requests hold in exchanges. A page of the longest ones takes 100 MB."""

import sys
import threading
from contextvars import ContextVar

# A request always has this much: a hundred exchanges with pastes of 40,000 characters.
OWN_BYTES = 4 << 20
# What all requests may hold beyond that.
SHARED_BYTES = 112 << 20


class TooMuchTextError(Exception):
    pass


class Holding:
    """One request's part."""

    _shared = 0
    _changing = threading.Lock()

    def __init__(self) -> None:
        self.bytes = self._borrowed = 0
        self._names: set[object] = set()

    def add(self, name: object, *texts: str) -> None:
        """What is read again under the same name is taken to replace itself."""
        if name in self._names:
            return
        self._names.add(name)
        self.bytes += sum(map(sys.getsizeof, texts))
        if (wanted := self.bytes - OWN_BYTES - self._borrowed) > 0:
            with self._changing:
                if Holding._shared + wanted > SHARED_BYTES:
                    raise TooMuchTextError
                Holding._shared += wanted
                self._borrowed += wanted

    def release(self) -> None:
        with self._changing:
            Holding._shared -= self._borrowed
            self._borrowed = 0


current_holding: ContextVar[Holding | None] = ContextVar("holding", default=None)


def hold(name: object, *texts: str) -> None:
    """Outside a request that is bounded, it does nothing."""
    if holding := current_holding.get():
        holding.add(name, *texts)

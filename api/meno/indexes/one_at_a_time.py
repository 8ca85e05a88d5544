"""One call at a time, for an engine inside this process."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from meno.indexes.protocol import IndexBusyError

# About what an exact scan of a few thousand exchanges costs, which is what a search falls back on.
_SEARCH_PATIENCE_SECONDS = 0.02


@contextmanager
def if_soon(lock: threading.Lock) -> Iterator[None]:
    if not lock.acquire(timeout=_SEARCH_PATIENCE_SECONDS):
        raise IndexBusyError
    try:
        yield
    finally:
        lock.release()

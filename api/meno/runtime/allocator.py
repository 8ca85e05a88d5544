"""Keeps glibc from hoarding freed memory, and from passing on what it held. Elsewhere this does nothing.

By default each thread gets its own arena, which keeps its high-water mark: with 10,000 exchanges the
server grew to 675 MB that way.
"""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager

_M_MMAP_THRESHOLD, _M_PERTURB, _M_ARENA_MAX = -3, -6, -8
_LIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def limit_arenas() -> None:
    """Call it before any thread starts."""
    if _LIBC:
        _LIBC.mallopt(_M_ARENA_MAX, 1)
        _LIBC.mallopt(_M_MMAP_THRESHOLD, 2 << 20)


@contextmanager
def fill_with(byte: int) -> Iterator[None]:
    """Meanwhile `malloc` fills what it hands out, so that nothing is left in it of what was freed."""
    if _LIBC:
        _LIBC.mallopt(_M_PERTURB, byte ^ 0xFF)
    try:
        yield
    finally:
        if _LIBC:
            _LIBC.mallopt(_M_PERTURB, 0)


def give_back() -> bool:
    if _LIBC:
        _LIBC.malloc_trim(0)
    return False

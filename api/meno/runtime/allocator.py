"""Keeps glibc from hoarding freed memory. Elsewhere this does nothing.

By default each thread gets its own arena, which keeps its high-water mark: with 10,000 exchanges the
server grew to 675 MB that way.
"""

import ctypes
import platform

_M_MMAP_THRESHOLD, _M_ARENA_MAX = -3, -8
_LIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def limit_arenas() -> None:
    """Call it before any thread starts."""
    if _LIBC:
        _LIBC.mallopt(_M_ARENA_MAX, 1)
        _LIBC.mallopt(_M_MMAP_THRESHOLD, 2 << 20)


def give_back() -> bool:
    if _LIBC:
        _LIBC.malloc_trim(0)
    return False

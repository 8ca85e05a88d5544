"""Zeroes the unused bytes of the ledger's pages, in the file itself.

Secure delete clears a row where it is. But when SQLite moves rows between pages, it leaves copies in the
space that they no longer use: of about one deleted row in 500. The layout is that of "B-tree Pages" in
https://www.sqlite.org/fileformat2.html.
"""

import os
import struct
import threading
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from meno.core.errors import StorageError

# The page size, and the largest root page, which is 0 unless the file has auto-vacuum's pointer maps.
_FILE_HEADER = struct.Struct(">16xH34xI")
_FILE_HEADER_BYTES = 100
_LARGEST_PAGE = 65536
# A b-tree page begins with its kind, its first free block, its number of cells, and where those begin.
_PAGE_HEADER = struct.Struct(">BHHH")
_HEADER_BYTES_BY_KIND = {2: 12, 5: 12, 10: 8, 13: 8}
# Every other page that is in use begins with a page number. Below this, its first byte is 0 or 1, and no kind.
_MOST_PAGES = 2**25
# A free block begins with the place of the next one, and its own length.
_FREE_BLOCK = struct.Struct(">HH")

# Closing any descriptor of a file drops all of this process's SQLite locks on it. So each stays open until the
# file's last user in the process has gone. By device and inode.
_descriptors: defaultdict[tuple[int, int], list[int]] = defaultdict(list)
_users: Counter[tuple[int, int]] = Counter()
_counting = threading.Lock()


def unused_ranges(page: bytes, header_at: int) -> Iterator[tuple[int, int]]:
    """None at all for a page that is no b-tree page, or whose header makes no sense."""
    kind, free, cells, cells_at = _PAGE_HEADER.unpack_from(page, header_at)
    if kind not in _HEADER_BYTES_BY_KIND:
        return
    start, end = header_at + _HEADER_BYTES_BY_KIND[kind] + 2 * cells, cells_at or _LARGEST_PAGE
    while start <= end <= len(page):
        yield start, end
        if not end <= free <= len(page) - _FREE_BLOCK.size:
            return
        following, length = _FREE_BLOCK.unpack_from(page, free)
        start, end, free = free + _FREE_BLOCK.size, free + length, following


def zero_unused(descriptor: int, page: bytes, offset: int) -> bool:
    """`page` is what the file holds at `offset`. Returns whether anything had to be written."""
    ranges = unused_ranges(page, 0 if offset else _FILE_HEADER_BYTES)
    unclean = [(start, end) for start, end in ranges if page[start:end] != bytes(end - start)]
    for start, end in unclean:
        os.pwrite(descriptor, bytes(end - start), offset + start)
    return bool(unclean)


def read_header(descriptor: int) -> tuple[int, bool]:
    """The size of a page, and whether the file has pointer maps."""
    stated, largest_root = _FILE_HEADER.unpack(os.pread(descriptor, _FILE_HEADER.size, 0))
    return _LARGEST_PAGE if stated == 1 else stated, bool(largest_root)


class Pages:
    def __init__(self, path: Path) -> None:
        with _counting:
            self._descriptor = os.open(path, os.O_RDWR)
            found = os.fstat(self._descriptor)
            self._file = found.st_dev, found.st_ino
            _descriptors[self._file].append(self._descriptor)
            _users[self._file] += 1

    def close(self) -> None:
        """After SQLite's connections."""
        with _counting:
            _users[self._file] -= 1
            if not _users[self._file]:
                del _users[self._file]
                for descriptor in _descriptors.pop(self._file):
                    os.close(descriptor)

    def _shape(self) -> tuple[int, int, bool]:
        """The size of a page, how many there are, and whether their kinds can be told for sure."""
        size, pointer_maps = read_header(self._descriptor)
        count = os.fstat(self._descriptor).st_size // size
        return size, count, count < _MOST_PAGES and not pointer_maps

    def count(self) -> int:
        _, count, clear = self._shape()
        if not clear:
            raise StorageError(
                "Deleted text cannot be cleared in place from a ledger of 128 GiB or with auto_vacuum. "
                "Run `meno compact`, or move to PostgreSQL."
            )
        return count

    def clear(self, numbers: Iterable[int]) -> None:
        """Nobody may write to the file meanwhile. Readers may go on: they never look at these bytes."""
        size, count, clear = self._shape()
        written = False
        for number in numbers if clear else ():
            if 1 <= number <= count:
                page = os.pread(self._descriptor, size, offset := (number - 1) * size)
                written |= zero_unused(self._descriptor, page, offset)
        if written:
            os.fsync(self._descriptor)

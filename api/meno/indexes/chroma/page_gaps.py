"""Zeroes the unused bytes in the pages of one SQLite table, where moved and deleted rows leave copies.

The layout is that of https://www.sqlite.org/fileformat2.html, "B-tree Pages".
"""

import os
import struct
from collections.abc import Iterator
from pathlib import Path

_PAGE_SIZE_AT = 16
_LARGEST_PAGE = 65536
_INTERIOR = 5
# A page's kind, its first free block, its number of cells, and where those begin.
_PAGE_HEADER = struct.Struct(">BHHH")
_LEAF_HEADER_BYTES, _INTERIOR_HEADER_BYTES = 8, 12
# A free block begins with the place of the next one, and its own length.
_FREE_BLOCK = struct.Struct(">HH")


def _children(page: bytes) -> list[int]:
    kind, _, cells, _ = _PAGE_HEADER.unpack_from(page)
    if kind != _INTERIOR:
        return []
    # Each cell begins with a child's number, and the header ends with the last child's.
    places = (*struct.unpack_from(f">{cells}H", page, _INTERIOR_HEADER_BYTES), _LEAF_HEADER_BYTES)
    return [int.from_bytes(page[place : place + 4]) for place in places]


def _gaps(page: bytes) -> Iterator[tuple[int, int]]:
    kind, free, cells, cells_at = _PAGE_HEADER.unpack_from(page)
    header = _INTERIOR_HEADER_BYTES if kind == _INTERIOR else _LEAF_HEADER_BYTES
    yield header + 2 * cells, cells_at or _LARGEST_PAGE
    while free:
        following, length = _FREE_BLOCK.unpack_from(page, free)
        yield free + _FREE_BLOCK.size, free + length
        free = following if following > free else 0


def blank_gaps(database: Path, root_page: int) -> None:
    """No transaction may be open, and any connection's cache of pages is stale afterwards."""
    with database.open("r+b") as file:
        descriptor = file.fileno()
        stated = int.from_bytes(os.pread(descriptor, 2, _PAGE_SIZE_AT))
        size = _LARGEST_PAGE if stated == 1 else stated
        waiting, visited = {root_page}, set[int]()
        while waiting:
            visited.add(number := waiting.pop())
            page = os.pread(descriptor, size, offset := (number - 1) * size)
            waiting.update(child for child in _children(page) if child not in visited)
            for start, end in _gaps(page):
                if page[start:end] != (zeros := bytes(end - start)):
                    os.pwrite(descriptor, zeros, offset + start)

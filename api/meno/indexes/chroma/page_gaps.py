"""Zeroes the unused bytes in the pages of one SQLite table, where moved and deleted rows leave copies.

The layout is that of https://www.sqlite.org/fileformat2.html, "B-tree Pages".
"""

import os
import struct
from pathlib import Path

from meno.ledger.sqlite.pages import read_header, zero_unused

_INTERIOR = 5
# An interior page begins with its kind, its number of cells, and the number of its last child.
_INTERIOR_HEADER = struct.Struct(">B2xH3xI")


def _children(page: bytes) -> list[int]:
    kind, cells, last = _INTERIOR_HEADER.unpack_from(page)
    if kind != _INTERIOR:
        return []
    # Each cell begins with a child's number.
    places = struct.unpack_from(f">{cells}H", page, _INTERIOR_HEADER.size)
    return [last, *(int.from_bytes(page[place : place + 4]) for place in places)]


def blank_gaps(database: Path, root_page: int) -> None:
    """No transaction may be open, and any connection's cache of pages is stale afterwards."""
    with database.open("r+b") as file:
        descriptor = file.fileno()
        size, _ = read_header(descriptor)
        waiting, visited = {root_page}, set[int]()
        while waiting:
            visited.add(number := waiting.pop())
            page = os.pread(descriptor, size, offset := (number - 1) * size)
            waiting.update(child for child in _children(page) if child not in visited)
            zero_unused(descriptor, page, offset)

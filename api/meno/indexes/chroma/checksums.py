"""The seal: a checksum of each of Chroma's files, written at a clean stop.

Chroma overwrites its files in place, and its native code can crash on a torn one. So files that have no
seal, or differ from it, are never opened.
"""

import json
import math
import time
import zlib
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from meno.indexes.protocol import IndexDamagedError

_BLOCK_BYTES = 1 << 20


class Checksum(NamedTuple):
    crc: int
    # How many blocks it covers, if not the whole file.
    blocks: int | None = None


def _running_crc(path: Path) -> Iterator[tuple[int, int]]:
    """After each block: the checksum so far, and the block's length."""
    crc = 0
    with path.open("rb") as file:
        while block := file.read(_BLOCK_BYTES):
            yield (crc := zlib.crc32(block, crc)), len(block)


def checksum_of(path: Path, deadline: float = math.inf) -> Checksum:
    """Of as much as can be read by the deadline, and always of the first block."""
    crc = 0
    for blocks, (crc, length) in enumerate(_running_crc(path), 1):
        if length == _BLOCK_BYTES and time.monotonic() > deadline:
            return Checksum(crc, blocks)
    return Checksum(crc)


def compare(sealed: Mapping[Path, Checksum]) -> Iterator[int]:
    """Yields the bytes of each read, so that the caller can pause. Raises at a file that differs."""
    for path, checksum in sealed.items():
        found = 0
        for blocks, (crc, length) in enumerate(_running_crc(path), 1):
            found = crc
            yield length
            if blocks == checksum.blocks:
                break
        if found != checksum.crc:
            raise IndexDamagedError(f"Chroma's {path.name} is not as the last clean stop left it")


def write_seal(seal: Path, checksums: Mapping[Path, Checksum]) -> None:
    named = {
        str(path.relative_to(seal.parent)): checksum if checksum.blocks else checksum.crc
        for path, checksum in checksums.items()
    }
    seal.write_text(json.dumps(named))


def read_seal(seal: Path, database: Path, present: Collection[Path]) -> dict[Path, Checksum]:
    """Raises unless it names the database, and only files that are `present`."""
    try:
        sealed = {
            seal.parent / name: Checksum(*value) if isinstance(value, list) else Checksum(value)
            for name, value in json.loads(seal.read_text()).items()
        }
    except (OSError, ValueError, TypeError, AttributeError, RecursionError) as error:
        raise IndexDamagedError("Chroma's files have no seal") from error
    if database not in sealed or not all(path in present for path in sealed):
        raise IndexDamagedError("some of Chroma's files are missing")
    return sealed

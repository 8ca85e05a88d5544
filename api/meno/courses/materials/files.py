"""A material's original file, which the ledger holds in chunks."""

import io
from typing import TYPE_CHECKING

from meno.core.errors import NotFoundError
from meno.ledger.database import Ledger
from meno.ledger.queries import material_versions
from meno.ledger.queries.materials import Material

if TYPE_CHECKING:
    from typing_extensions import Buffer

# Part of the ledger's format: a byte's place in the file gives its chunk.
CHUNK_BYTES = 256 << 10


class OriginalFile(io.RawIOBase):
    """Each read is a transaction of its own."""

    def __init__(self, ledger: Ledger, material: Material) -> None:
        self._ledger, self._material = ledger, material
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._material.size)[whence]
        return self._position

    def readinto(self, buffer: "Buffer") -> int:
        if self._position >= self._material.size:
            return 0
        number, start = divmod(self._position, CHUNK_BYTES)
        with self._ledger.read() as connection:
            chunk = material_versions.chunk(connection, self._material.version, number)
        if chunk is None:
            raise NotFoundError("This material was replaced or deleted while it was being sent.")
        target = memoryview(buffer)
        data = chunk[start : start + len(target)]
        target[: len(data)] = data
        self._position += len(data)
        return len(data)

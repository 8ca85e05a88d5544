"""Holds bytes between a quick side and a slow one: uploads, exports, and responses that are not yet read."""

import math
import os
import tempfile
import threading
import time
from io import RawIOBase
from pathlib import Path
from typing import IO, TYPE_CHECKING

from meno.core.errors import StorageError
from meno.runtime.free_disk import require_free_disk

if TYPE_CHECKING:
    from typing_extensions import Buffer

# Each spool may always keep this much in memory, so that short messages pass whatever others hold.
_OWN_BYTES = 16 << 10
# Beyond that, what one may keep in memory and what all may. Pages and usual exports never touch the disk.
_MEMORY_BYTES, _ALL_MEMORY_BYTES = 1 << 20, 16 << 20
# The event loop may be waiting for the lock while this much is written.
_WRITE_BYTES = 256 << 10


class Room:
    """The memory and the disk that spools share."""

    def __init__(self, disk_bytes: float = math.inf) -> None:
        self.disk_bytes = disk_bytes
        self._lock = threading.Lock()
        self._in_memory: dict[Spool, int] = {}
        self._on_disk: dict[Spool, int] = {}

    def take_memory(self, spool: "Spool", size: int) -> bool:
        """`size` is all that the spool wants to hold, here as in `take_disk`."""
        with self._lock:
            others = sum(self._in_memory.values()) - self._in_memory.get(spool, 0)
            if fits := others + size <= _ALL_MEMORY_BYTES:
                self._in_memory[spool] = size
            return fits

    def take_disk(self, spool: "Spool", size: int) -> None:
        """Closes whichever spools have held the most for the longest, which may be the one that asks."""
        while True:
            with self._lock:
                self._on_disk[spool] = size
                if sum(self._on_disk.values()) <= self.disk_bytes:
                    return
                moment = time.monotonic()
                droppable = [one for one in self._on_disk if one is spool or not one.in_use]
                worst = max(droppable, key=lambda one: self._on_disk[one] * (moment - one.opened_at))
            worst.close()
            if worst is spool:
                return

    def free(self, spool: "Spool") -> None:
        with self._lock:
            self._in_memory.pop(spool, None)
            self._on_disk.pop(spool, None)


# This process's. A server limits its disk.
ROOM = Room()


class Spool(RawIOBase):
    """A file that is always written at its end. One thread may write while another reads, and neither waits.

    It may be closed at any moment to make room. Reading or writing is then a `StorageError`.
    """

    def __init__(self, room: Room = ROOM) -> None:
        self.opened_at = time.monotonic()
        # A body that has reached the app is not closed to make room.
        self.in_use = False
        self._room = room
        self._lock = threading.RLock()
        # What is in memory comes before what is in the file.
        self._memory = bytearray()
        self._file: IO[bytes] | None = None
        self._position = self._file_size = 0
        self._holds_room = False

    @property
    def size(self) -> int:
        return len(self._memory) + self._file_size

    def _empty(self) -> None:
        if self._file:
            self._file.close()
        self._memory, self._file, self._position, self._file_size = bytearray(), None, 0, 0
        if self._holds_room:
            self._room.free(self)

    def _require_open(self) -> None:
        if self.closed:
            self._empty()
            raise StorageError("The server has no room for more uploads and downloads.")

    def _keep_in_memory(self, piece: memoryview) -> bool:
        with self._lock:
            self._require_open()
            size = len(self._memory) + len(piece)
            self._holds_room |= size > _OWN_BYTES
            if self._file or size > _MEMORY_BYTES:
                return False
            if size > _OWN_BYTES and not self._room.take_memory(self, size):
                return False
            self._memory += piece
            return True

    def _keep_on_disk(self, piece: memoryview) -> None:
        # Outside the lock, since it takes other spools' locks.
        self._room.take_disk(self, self._file_size + len(piece))
        with self._lock:
            self._require_open()
            try:
                require_free_disk(Path(tempfile.gettempdir()))
                # It has no name, so no crash leaves a learner's words behind.
                self._file = self._file or tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
                while piece:
                    written = self._file.write(piece)
                    self._file_size, piece = self._file_size + written, piece[written:]
            except OSError as error:
                raise StorageError(f"The server cannot write a temporary file: {error.strerror}.") from error

    def write(self, data: "Buffer") -> int:
        whole = memoryview(data)
        for start in range(0, len(whole), _WRITE_BYTES):
            piece = whole[start : start + _WRITE_BYTES]
            if not self._keep_in_memory(piece):
                self._keep_on_disk(piece)
        return len(whole)

    def _read(self, most: int) -> bytes:
        with self._lock:
            self._require_open()
            data = bytes(self._memory[self._position : self._position + most])
            if self._file and len(data) < most:
                offset = self._position + len(data) - len(self._memory)
                data += os.pread(self._file.fileno(), most - len(data), offset)
            self._position += len(data)
            return data

    def readinto(self, buffer: "Buffer") -> int:
        target = memoryview(buffer)
        data = self._read(len(target))
        target[: len(data)] = data
        return len(data)

    def take(self, most: int) -> bytes:
        """Reads as from a queue: a reader that has caught up gives the room back. Empty if nothing waits."""
        with self._lock:
            data = self._read(most)
            if data and self._position == self.size:
                self._empty()
            return data

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        """Moves only the reader."""
        with self._lock:
            self._position = (
                offset + {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: self.size}[whence]
            )
            return self._position

    def readable(self) -> bool:
        return True

    writable = seekable = readable

    def close(self) -> None:
        with self._lock:
            super().close()
            self._empty()

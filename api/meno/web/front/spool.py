"""Holds bodies until they are whole and responses until they are read, within one total for all of them."""

import os
import tempfile
import threading
import time
from io import RawIOBase
from pathlib import Path
from typing import IO, TYPE_CHECKING

from werkzeug.exceptions import ServiceUnavailable

from meno.runtime.free_disk import require_free_disk

if TYPE_CHECKING:
    from typing_extensions import Buffer

# Each spool may always keep this much in memory, so that short messages pass whatever others hold.
_OWN_BYTES = 16 << 10
# Beyond that, what one may keep in memory and what all may. Enough that pages never touch the disk.
_MEMORY_BYTES, _ALL_MEMORY_BYTES = 1 << 20, 16 << 20
# The event loop may be waiting for the lock while this much is written.
_WRITE_BYTES = 256 << 10


def _no_room() -> ServiceUnavailable:
    return ServiceUnavailable("The server has no room for more uploads and downloads. Try again shortly.")


class Room:
    """The memory and the disk that spools share."""

    def __init__(self, disk_bytes: int) -> None:
        self._disk_bytes = disk_bytes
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
                if sum(self._on_disk.values()) <= self._disk_bytes:
                    return
                moment = time.monotonic()
                droppable = (one for one in self._on_disk if one is spool or not one.in_use)
                worst = max(droppable, key=lambda one: self._on_disk[one] * (moment - one.opened_at))
            worst.close()
            if worst is spool:
                return

    def free(self, spool: "Spool") -> None:
        with self._lock:
            self._in_memory.pop(spool, None)
            self._on_disk.pop(spool, None)


class Spool(RawIOBase):
    """A queue of bytes for one writer and one reader. Neither ever waits, and both get a 503 once it is closed."""

    def __init__(self, room: Room, *, is_body: bool = False) -> None:
        """A body leaves the disk's reserve alone. A response may use half, so that learners can still export."""
        self._is_body = is_body
        self.opened_at = time.monotonic()
        # A body that has reached the app is not dropped to make room.
        self.in_use = False
        self._room = room
        self._lock = threading.Lock()
        # What is in memory comes before what is in the file.
        self._memory = bytearray()
        self._file: IO[bytes] | None = None
        self._file_read = self._file_size = 0
        self._holds_room = False

    def _let_go(self) -> None:
        if self._file:
            self._file.close()
        self._memory, self._file, self._file_read, self._file_size = bytearray(), None, 0, 0
        if self._holds_room:
            self._room.free(self)

    def _require_open(self) -> None:
        if self.closed:
            self._let_go()
            raise _no_room()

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
                require_free_disk(Path(tempfile.gettempdir()), 1 if self._is_body else 0.5)
                # It has no name, so no crash leaves a learner's words behind.
                self._file = self._file or tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
                while piece:
                    written = self._file.write(piece)
                    self._file_size, piece = self._file_size + written, piece[written:]
            except OSError as error:
                raise _no_room() from error

    def put(self, data: bytes) -> None:
        for start in range(0, len(data), _WRITE_BYTES):
            piece = memoryview(data)[start : start + _WRITE_BYTES]
            if not self._keep_in_memory(piece):
                self._keep_on_disk(piece)

    def take(self, most: int) -> bytes:
        """Empty if nothing is waiting. The last byte gives the room back."""
        with self._lock:
            self._require_open()
            if self._memory or not self._file:
                data = bytes(self._memory[:most])
                del self._memory[:most]
            else:
                data = os.pread(self._file.fileno(), most, self._file_read)
                self._file_read += len(data)
            if data and not self._memory and self._file_read == self._file_size:
                self._let_go()
            return data

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "Buffer") -> int:
        target = memoryview(buffer)
        data = self.take(len(target))
        target[: len(data)] = data
        return len(data)

    def close(self) -> None:
        with self._lock:
            super().close()
            self._let_go()

"""The snapshot's file: a header, the tables' definitions, batches of row records, then empty room.

A row's last record says what the row is. A batch is appended whole, and nothing in it changes afterwards,
except that a record is zeroed once a later batch has replaced it. See "The snapshot" in docs/architecture.md.
"""

import os
import secrets
import struct
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import astuple, dataclass, replace
from pathlib import Path
from typing import NamedTuple

from meno.ledger.sqlite import ownership

# A table's number in the layout, and a rowid.
Key = tuple[int, int]
# The row's values as JSON, which has no zero bytes. Empty for a row that is gone.
Record = tuple[Key, bytes]

_MAGIC = b"Meno snapshot 2\n"
_HEADER = struct.Struct(">8sIIQQQI")
_LAYOUT_AT = len(_MAGIC) + _HEADER.size
# A batch's header: the length of its records, its commit, and a checksum.
_BATCH = struct.Struct(">QI8s")
# A record begins with its key and its length, which stay for good, and then a checksum.
_RECORD = struct.Struct(">HqI")
_CHECKSUM_BYTES = 4
_BUFFER_BYTES = 1 << 20
_BLOCK_BYTES = 4096
# For the `base_end` and the `size` of a file that is still being filled.
_UNKNOWN = 2**64 - 1


class DamagedSnapshotError(Exception):
    """The file is no snapshot, or a part that is needed cannot be read."""


@dataclass(frozen=True)
class Header:
    # Random. It is part of each batch's checksum, so that no learner's text can pass for a batch.
    salt: bytes
    layout_bytes: int
    # Of the tables' names and columns.
    signature: int
    # The batches up to here hold every row between them.
    base_end: int
    # What the file measured when it got its name. A tar of it reads at least that far.
    size: int
    # The batches up to here are known to have been committed, the last of them as `commit`.
    confirmed_end: int
    commit: int

    @property
    def start(self) -> int:
        return _LAYOUT_AT + self.layout_bytes


class Batch(NamedTuple):
    start: int
    end: int
    # The ledger's count of commits, with this batch's changes in it.
    commit: int


class Place(NamedTuple):
    """Where a record's checksum and values are."""

    offset: int
    length: int


def is_snapshot(path: Path) -> bool:
    """False also for an earlier release's, which is a SQLite database."""
    if not path.exists():
        return False
    with path.open("rb") as file:
        return file.read(len(_MAGIC)) == _MAGIC


def _checksum(prefix: bytes, values: bytes) -> bytes:
    return zlib.crc32(values, zlib.crc32(prefix)).to_bytes(_CHECKSUM_BYTES)


class SnapshotFile:
    """Whoever appends, or changes the header, holds the ledger's write lock."""

    def __init__(self, path: Path, *, writable: bool = True) -> None:
        self._descriptor = os.open(path, os.O_RDWR if writable else os.O_RDONLY)
        try:
            found = os.pread(self._descriptor, _LAYOUT_AT, 0)
            if len(found) < _LAYOUT_AT or not found.startswith(_MAGIC):
                raise DamagedSnapshotError("it is no snapshot")
        except BaseException:
            self.close()
            raise
        self.header = Header(*_HEADER.unpack_from(found, len(_MAGIC)))

    @classmethod
    def create(cls, path: Path, layout: bytes, signature: int, commit: int) -> "SnapshotFile":
        start = _LAYOUT_AT + len(layout)
        header = Header(secrets.token_bytes(8), len(layout), signature, _UNKNOWN, _UNKNOWN, start, commit)
        path.unlink(missing_ok=True)
        ownership.create(path).write_bytes(_MAGIC + _HEADER.pack(*astuple(header)) + layout)
        return cls(path)

    def close(self) -> None:
        os.close(self._descriptor)

    def sync(self) -> None:
        os.fsync(self._descriptor)

    def layout(self) -> bytes:
        return os.pread(self._descriptor, min(self.header.layout_bytes, _BUFFER_BYTES), _LAYOUT_AT)

    def _write(self, data: bytes | bytearray, offset: int) -> int:
        """Returns the offset after it."""
        done = 0
        while done < len(data):
            done += os.pwrite(self._descriptor, data[done:], offset + done)
        return offset + done

    def _set_header(self, header: Header) -> None:
        self._write(_HEADER.pack(*vars(header).values()), len(_MAGIC))
        self.header = header

    def _batch_header(self, batch: Batch) -> bytes:
        checksum = _checksum(self.header.salt, struct.pack(">QQI", *batch))
        return _BATCH.pack(batch.end - batch.start, batch.commit, b"rows" + checksum)

    def batches(self, start: int) -> Iterator[Batch]:
        """Until the first that was not complete when its header was read or copied."""
        while len(found := os.pread(self._descriptor, _BATCH.size, start)) == _BATCH.size:
            length, commit, _ = _BATCH.unpack(found)
            batch = Batch(start, start + length, commit)
            if not _BATCH.size <= length < _UNKNOWN - start or found != self._batch_header(batch):
                return
            yield batch
            start = batch.end

    def records(self, batch: Batch) -> Iterator[tuple[Key, Place, bytes | None]]:
        """The values are None if they were zeroed, or are damaged."""
        offset = batch.start + _BATCH.size
        with open(self._descriptor, "rb", min(_BUFFER_BYTES, batch.end - batch.start), closefd=False) as file:
            file.seek(offset)
            while offset < batch.end:
                prefix = file.read(_RECORD.size)
                if len(prefix) < _RECORD.size:
                    raise DamagedSnapshotError("it is cut short")
                table, rowid, length = _RECORD.unpack(prefix)
                place = Place(offset + _RECORD.size, _CHECKSUM_BYTES + length)
                if (offset := place.offset + place.length) > batch.end:
                    raise DamagedSnapshotError("a record is longer than its batch")
                checksum, values = file.read(_CHECKSUM_BYTES), file.read(length)
                yield (table, rowid), place, values if checksum == _checksum(prefix, values) else None

    def append(self, start: int, commit: int, records: Iterable[Record]) -> Batch:
        """The batch's header is written last, so that whoever finds one finds the records too."""
        offset, buffer = start + _BATCH.size, bytearray()
        for key, values in records:
            prefix = _RECORD.pack(*key, len(values))
            buffer += prefix + _checksum(prefix, values) + values
            if len(buffer) >= _BUFFER_BYTES:
                offset = self._write(buffer, offset)
                buffer.clear()
        batch = Batch(start, self._write(buffer, offset), commit)
        self._write(self._batch_header(batch), start)
        return batch

    def confirm(self, batch: Batch) -> None:
        self._set_header(replace(self.header, confirmed_end=batch.end, commit=batch.commit))

    def finish(self, room: int) -> None:
        """Every row is in it now. The room takes no disk until it is written to."""
        end = self.header.confirmed_end
        os.ftruncate(self._descriptor, end + room)
        self._set_header(replace(self.header, base_end=end, size=end + room))

    def lengthen(self) -> None:
        """To as much room as has been used. A tar that has the file open will not read that far."""
        header = self.header
        if (size := 2 * header.confirmed_end - header.base_end) > header.size:
            os.ftruncate(self._descriptor, size)
            self._set_header(replace(header, size=size))

    def zero(self, key: Key, place: Place) -> None:
        expected = _RECORD.pack(*key, place.length - _CHECKSUM_BYTES)
        if os.pread(self._descriptor, _RECORD.size, place.offset - _RECORD.size) != expected:
            raise DamagedSnapshotError("a record is not in its place")
        self._write(bytes(place.length), place.offset)

    def clear_from(self, end: int) -> None:
        """Zero what a failed or killed `append` left after the last batch."""
        if not any(os.pread(self._descriptor, _BATCH.size + _RECORD.size + _CHECKSUM_BYTES, end)):
            return
        written = []
        while length := len(os.pread(self._descriptor, _BLOCK_BYTES, end).rstrip(b"\0")):
            written.append((end, length))
            end += _BLOCK_BYTES
        # From the back, so that the next call finds the rest if this one is cut short.
        for offset, length in reversed(written):
            self._write(bytes(length), offset)

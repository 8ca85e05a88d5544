"""Finds the files that can be imported in an upload, which may be a zip, or hold zips. Names count for nothing."""

import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from meno.core.errors import InvalidError, StorageError
from meno.core.fields import storable
from meno.documents.zips import DAMAGE, MARKS, METHODS, SmallReads, ZipLimitError
from meno.runtime.free_disk import require_free_disk
from meno.transfer.readers.formats import Format, format_of

PIECE_BYTES = 64 << 10
# Zips inside zips, the outermost included. Real exports have two, and a learner may zip their downloads.
MAX_ZIP_DEPTH = 4
MAX_MEMBERS = 100_000
# Each zip that holds one stays open.
MAX_IMPORTABLE = 500

# Blanks, and the bytes of byte order marks and wide encodings.
_BEFORE_JSON = b" \t\r\n\0\xef\xbb\xbf\xff\xfe"
_DAMAGED = "is a damaged or incomplete zip. Download it again"
_ONLY_LINKS = (
    "is Claude's list of links, and holds no chats. Open it, download the zips of conversations "
    "that it links to, and import those"
)


class _UnreadableError(Exception):
    """Not an `InvalidError`, so that it is not taken for a fault of a member's JSON."""


@dataclass(frozen=True)
class Member:
    # Empty for an upload that is no zip.
    name: str
    format: Format
    size: int
    # Each call reads it from its start.
    pieces: Callable[[], Iterator[bytes]]

    def fault(self, error: InvalidError) -> InvalidError:
        """Says which member of a zip it is in."""
        is_named = error.reason.startswith(self.name)
        return error if is_named else InvalidError(error.field, f"{self.name} {error.reason}")


def _leave_room() -> None:
    require_free_disk(Path(tempfile.gettempdir()))


def _saved(pieces: Iterable[bytes], files: ExitStack) -> IO[bytes]:
    """In a file with no name."""
    try:
        file = files.enter_context(SmallReads(tempfile.TemporaryFile(buffering=0)))  # noqa: SIM115
        for piece in pieces:
            if file.tell():
                _leave_room()
            file.write(piece)
        file.flush()
    except OSError as error:
        raise StorageError(f"The server cannot write a temporary file: {error.strerror}.") from error
    return file


def _pieces(file: IO[bytes]) -> Iterator[bytes]:
    """Whatever reads them writes its records to a second temporary file."""
    file.seek(0)
    while piece := file.read(PIECE_BYTES):
        if file.tell() > PIECE_BYTES:
            _leave_room()
        yield piece


def _unpacked(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, name: str) -> Iterator[bytes]:
    """`zipfile` stops at the size that the entry declares."""
    if entry.flag_bits & 1:
        raise _UnreadableError(f"{name} has a password. Unpack the zip, and import the files in it")
    if entry.compress_type not in METHODS:
        raise _UnreadableError(
            f"{name} is not packed with Deflate. Unpack the zip, and import the files in it"
        )
    try:
        with archive.open(entry) as file:
            yield from _pieces(file)
    except DAMAGE:
        raise _UnreadableError(f"{name} is damaged in the zip. Download it again") from None


class Upload(ExitStack):
    """Its members can be read until it is closed."""

    def __init__(self, most_unpacked: int) -> None:
        super().__init__()
        self._most_unpacked, self._unpacked, self._entries = most_unpacked, 0, 0
        self.members: list[Member] = []
        # Why each member that could not be looked into was passed over.
        self.faults: list[str] = []
        self._why_empty = (
            "is a zip with no conversations from ChatGPT, Claude or Open WebUI, and no Meno export"
        )

    def receive(self, pieces: Iterable[bytes]) -> None:
        file = _saved(pieces, self)
        size, read = file.tell(), partial(_pieces, file)
        if not next(read(), b"").startswith(MARKS):
            if (found := format_of(read())) == "links":
                raise InvalidError("body", _ONLY_LINKS)
            self.members.append(Member("", found or "Meno", size, read))
            return
        try:
            self._search(file, "", 1)
        except ZipLimitError as error:
            raise InvalidError("body", str(error)) from None
        if not self.members:
            raise InvalidError("body", self.faults[0] if self.faults else self._why_empty)

    def _search(self, file: IO[bytes], within: str, depth: int) -> None:
        try:
            archive = zipfile.ZipFile(file)
        except DAMAGE:
            self.faults.append(f"{within.rstrip('/')} {_DAMAGED}".lstrip())
            return
        self._entries += len(archive.filelist)
        if self._entries > MAX_MEMBERS:
            raise ZipLimitError(f"is a zip of more than {MAX_MEMBERS:,} files")
        for entry in archive.filelist:
            name = within + storable(entry.filename)[-100:]
            try:
                self._look_into(partial(_unpacked, archive, entry, name), name, entry.file_size, depth)
            except _UnreadableError as error:
                self.faults.append(str(error))

    def _look_into(self, read: Callable[[], Iterator[bytes]], name: str, size: int, depth: int) -> None:
        start = next(read(), b"")
        is_zip = start.startswith(MARKS)
        if not (is_zip or start.lstrip(_BEFORE_JSON).startswith((b"[", b"{"))):
            return
        self._unpacked += size
        if self._unpacked > self._most_unpacked:
            raise ZipLimitError(f"unpacks to more than the limit of {self._most_unpacked >> 20} MiB")
        if is_zip and depth == MAX_ZIP_DEPTH:
            self.faults.append(f"{name} lies inside {MAX_ZIP_DEPTH} zips, which is too deep to open")
        elif is_zip:
            with ExitStack() as inner:
                before = len(self.members)
                self._search(_saved(read(), inner), f"{name}/", depth + 1)
                if len(self.members) > before:
                    self.enter_context(inner.pop_all())
        elif (found := format_of(read())) == "links":
            self._why_empty = f"{name} {_ONLY_LINKS}"
        elif found:
            if len(self.members) == MAX_IMPORTABLE:
                raise ZipLimitError(f"is a zip of more than {MAX_IMPORTABLE} files of conversations")
            self.members.append(Member(name, found, size, partial(_reported, read)))

    @property
    def chats(self) -> list[Member]:
        return [member for member in self.members if member.format != "Meno"]

    def own_file(self) -> Member:
        """For an upload with no chats."""
        if len(self.members) > 1:
            names = ", ".join(member.name for member in self.members[:3])
            raise InvalidError(
                "body", f"holds {len(self.members)} Meno files ({names}). Import one at a time"
            )
        return self.members[0]


def _reported(read: Callable[[], Iterator[bytes]]) -> Iterator[bytes]:
    try:
        yield from read()
    except _UnreadableError as error:
        raise InvalidError("body", str(error)) from None

"""Finds the files in an upload, which may be a zip, or hold zips."""

import mimetypes
import os
import stat
import tempfile
from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO
from zipfile import ZipFile, ZipInfo

from meno.core.errors import StorageError
from meno.courses.materials.names import tidy
from meno.documents import UnreadableError
from meno.documents.records import MB, damaged, megabytes
from meno.documents.zips import DAMAGE, MARKS, METHODS, SmallReads, ZipLimitError
from meno.runtime.free_disk import require_free_disk

# Of one upload, and of one file in a zip.
MOST_UPLOAD_BYTES = 200 * MB
MOST_UNPACKED_BYTES = 1000 * MB
# In one upload, clutter aside.
MOST_FILES = 500
# Zips inside zips, the outermost included.
MOST_DEPTH = 3

_CLUTTER = {"__macosx", "__pycache__", "node_modules", "site-packages", "venv", "thumbs.db", "desktop.ini"}
# Data and what tools make. They would crowd out the teaching text, so they are taken only when sent singly.
_NOT_TEACHING = (".csv", ".tsv", ".json", ".jsonl", ".log", ".lock", ".svg", ".map", ".min.js", ".min.css")
# Office's formats, OpenDocument and EPUB, Apple's, and Java's programs are zips that hold one of these.
_OF_A_DOCUMENT = {"[Content_Types].xml", "mimetype", "Index/Document.iwa", "META-INF/MANIFEST.MF"}
_PIECE_BYTES = 1 * MB


@dataclass(frozen=True)
class Member:
    name: str
    # Gives its descriptor, or raises `UnreadableError`.
    opened: Callable[[], AbstractContextManager[int]]


@contextmanager
def saved(source: IO[bytes]) -> Generator[IO[bytes]]:
    """In a file with no name."""
    with SmallReads(tempfile.TemporaryFile(buffering=0)) as file:
        while piece := source.read(_PIECE_BYTES):
            require_free_disk(Path(tempfile.gettempdir()))
            try:
                file.write(piece)
                file.flush()
            except OSError as error:
                raise StorageError(f"The server cannot write a temporary file: {error.strerror}.") from error
        yield file


@contextmanager
def _unpacked(archive: ZipFile, entry: ZipInfo) -> Generator[IO[bytes]]:
    """`zipfile` stops at the size that the entry declares."""
    if entry.flag_bits & 1:
        raise UnreadableError("password", "This file has a password. Zip it without one.")
    if entry.compress_type not in METHODS:
        raise UnreadableError("too_complex", "This file is not packed with Deflate. Add it without the zip.")
    if entry.file_size > MOST_UPLOAD_BYTES:
        raise UnreadableError("too_large", f"This file is larger than {megabytes(MOST_UPLOAD_BYTES)}.")
    with ExitStack() as stack:
        try:
            with archive.open(entry) as packed:
                file = stack.enter_context(saved(packed))
        except DAMAGE:
            raise damaged("file") from None
        yield file


@contextmanager
def _descriptor(archive: ZipFile, entry: ZipInfo) -> Generator[int]:
    with _unpacked(archive, entry) as file:
        yield file.fileno()


def _archive(file: IO[bytes], name: str) -> ZipFile | None:
    """None for any other file, and for a document that happens to be a zip."""
    if not os.pread(file.fileno(), 4, 0).startswith(MARKS):
        return None
    is_called_zip = name.lower().endswith(".zip")
    try:
        try:
            # A Mac writes its names in UTF-8 without saying so.
            archive = ZipFile(file, metadata_encoding="utf-8")
        except UnicodeDecodeError:
            archive = ZipFile(file)
    except DAMAGE:
        raise damaged("zip" if is_called_zip else "file") from None
    return archive if is_called_zip or _OF_A_DOCUMENT.isdisjoint(archive.namelist()) else None


def _files(archive: ZipFile) -> Iterator[tuple[str, ZipInfo]]:
    for entry in archive.filelist:
        steps = PurePosixPath((name := tidy(entry.filename)).lower()).parts
        is_clutter = any(step in _CLUTTER or step.startswith((".", "~$")) for step in steps)
        is_folder = entry.filename.endswith(("/", "\\"))
        if name and not (is_clutter or is_folder or stat.S_ISLNK(entry.external_attr >> 16)):
            yield name, entry


class Upload(ExitStack):
    """Its members can be opened until it is closed."""

    def __init__(self) -> None:
        super().__init__()
        self.is_zip = False
        self.members: list[Member] = []
        self.skipped: list[str] = []
        # The name of each inner zip that could not be looked into, and why.
        self.faults: list[tuple[str, str]] = []
        self._unpacked_bytes = self._file_count = 0

    def receive(self, name: str, source: IO[bytes]) -> None:
        """Raises `UnreadableError` or `ZipLimitError`, before any member is read."""
        file = self.enter_context(saved(source))
        if archive := _archive(file, name):
            self.is_zip = True
            self._search(archive, "", 1)
        else:
            self.members.append(Member(name, lambda: nullcontext(file.fileno())))

    def _count(self, entry: ZipInfo) -> None:
        self._file_count += 1
        self._unpacked_bytes += entry.file_size if entry.file_size <= MOST_UPLOAD_BYTES else 0
        if self._file_count > MOST_FILES:
            raise ZipLimitError(f"is a zip of more than {MOST_FILES} files. Split it")
        if self._unpacked_bytes > MOST_UNPACKED_BYTES:
            raise ZipLimitError(
                f"is a zip that unpacks to more than {MOST_UNPACKED_BYTES // MB:,} MB. Split it"
            )

    def _search(self, archive: ZipFile, folder: str, depth: int) -> None:
        for path, entry in _files(archive):
            name = folder + path
            media_type = mimetypes.guess_type(f"/{name}")[0] or ""
            if name.lower().endswith(_NOT_TEACHING) or media_type.startswith("image/") or not entry.file_size:
                self.skipped.append(name)
                continue
            self._count(entry)
            if not name.lower().endswith(".zip"):
                self.members.append(Member(name, partial(_descriptor, archive, entry)))
            elif depth == MOST_DEPTH:
                self.faults.append(
                    (name, f"Zips can be nested only {MOST_DEPTH} deep. Add this one by itself.")
                )
            else:
                try:
                    if (inner := _archive(self.enter_context(_unpacked(archive, entry)), name)) is None:
                        raise damaged("zip")
                    self._search(inner, f"{name[:-4]}/", depth + 1)
                except UnreadableError as error:
                    self.faults.append((name, str(error)))

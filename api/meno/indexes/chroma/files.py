"""Embedded Chroma's files, and whether they are as Chroma left them.

Chroma overwrites its index files in place, and its native code can crash on a torn one. So a clean
stop seals the files with checksums, and files that are unsealed or differ are never opened.
"""

import json
import re
import shutil
import sqlite3
import struct
import zlib
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from meno.runtime.set_aside import SET_ASIDE, set_aside

DATABASE = "chroma.sqlite3"
SEAL = "chroma.seal"
_SEGMENT = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
# The start of a segment's header.bin: how many vectors it holds, and the bytes that each takes.
_HEADER = struct.Struct("<20xQQ")
_LENGTH_BYTES = 4

Fingerprint = dict[Path, tuple[int, int, int]]


def _checksum(path: Path) -> int:
    total = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            total = zlib.crc32(block, total)
    return total


class ChromaFiles:
    def __init__(self, directory: Path) -> None:
        self.directory = directory

    def _segments(self) -> list[Path]:
        return [path for path in self.directory.iterdir() if _SEGMENT.fullmatch(path.name) and path.is_dir()]

    def entries(self) -> list[Path]:
        return [*self.directory.glob(f"{DATABASE}*"), *self._segments()]

    def _files(self) -> Iterator[Path]:
        yield self.directory / DATABASE
        for segment in self._segments():
            yield from segment.iterdir()

    def fingerprint(self) -> Fingerprint:
        return {path: ((s := path.stat()).st_ino, s.st_size, s.st_mtime_ns) for path in self._files()}

    def blank_unused(self, since: Fingerprint) -> None:
        """Chroma fills a new segment's free slots with uncleared memory, which may hold anyone's words."""
        for segment in {path.parent for path, _ in self.fingerprint().items() - since.items()} - {
            self.directory
        }:
            with suppress(FileNotFoundError, struct.error):
                count, size = _HEADER.unpack_from((segment / "header.bin").read_bytes())
                for name, used in (("data_level0.bin", count * size), ("length.bin", count * _LENGTH_BYTES)):
                    with (segment / name).open("r+b") as file:
                        file.seek(used)
                        if (rest := file.read()).strip(b"\0"):
                            file.seek(used)
                            file.write(bytes(len(rest)))

    def seal(self) -> None:
        checksums = {str(path.relative_to(self.directory)): _checksum(path) for path in self._files()}
        (self.directory / SEAL).write_text(json.dumps(checksums))

    def sealed_files(self) -> set[Path] | None:
        """The files of the last clean stop, if they are all still exactly so."""
        try:
            sealed = json.loads((self.directory / SEAL).read_text())
            found = {str(path.relative_to(self.directory)): path for path in self._files()}
            if DATABASE in sealed and all(_checksum(found[name]) == sealed[name] for name in sealed):
                return {found[name] for name in sealed}
        except (OSError, ValueError, LookupError, TypeError):
            pass
        return None

    def look_whole(self) -> bool:
        """As far as can be seen while another process has them open."""
        with suppress(OSError), (self.directory / DATABASE).open("rb") as file:
            return file.read(6) == b"SQLite"
        return False

    def unseal(self) -> bool:
        """Whether the files may be opened. Any others, left under a restore, are removed."""
        sealed = self.sealed_files()
        (self.directory / SEAL).unlink(missing_ok=True)
        if sealed is None:
            return False
        for path in {*self._files(), *self.directory.glob(f"{DATABASE}-*")} - sealed:
            path.unlink()
        for segment in self._segments():
            if not any(segment.iterdir()):
                segment.rmdir()
        return True

    def discard_set_aside(self) -> None:
        for earlier in (self.directory / SET_ASIDE).glob("index-*"):
            shutil.rmtree(earlier, ignore_errors=True)

    def set_aside(self) -> None:
        """Only the latest copy is kept, until the next maintenance pass: the ledger has all that it held."""
        self.discard_set_aside()
        (self.directory / SEAL).unlink(missing_ok=True)
        if entries := self.entries():
            set_aside(self.directory, entries, "index")

    def scrub(self) -> None:
        """Remove what Chroma leaves of a deleted collection. Chroma must be closed."""
        with closing(sqlite3.connect(self.directory / DATABASE, isolation_level=None)) as database:
            live = {segment for (segment,) in database.execute("SELECT id FROM segments")}
            database.execute("VACUUM")
        for segment in self._segments():
            if segment.name not in live:
                shutil.rmtree(segment)

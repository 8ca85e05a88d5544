"""Embedded Chroma's files: one database, and a folder for each collection's segment of vectors."""

import re
import shutil
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from meno.indexes.chroma.checksums import checksum_of, compare, read_seal, write_seal
from meno.indexes.protocol import IndexDamagedError
from meno.ledger.records import opaque
from meno.runtime.set_aside import SET_ASIDE, set_aside

DATABASE = "chroma.sqlite3"
SEAL = "chroma.seal"
# What the ledger calls this index: its name, with no place and no namespace.
INDEX_ID = opaque("chroma", "", "")
_SEGMENT = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")

# Each file's inode, size and time of modification.
Fingerprint = dict[Path, tuple[int, int, int]]


def fingerprint_of(entry: Path) -> Fingerprint:
    """Of the database or of one segment. Empty if it is gone, in whole or in part."""
    with suppress(OSError):
        paths = entry.iterdir() if entry.is_dir() else [entry]
        return {path: ((s := path.stat()).st_ino, s.st_size, s.st_mtime_ns) for path in paths}
    return {}


class ChromaFiles:
    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.database, self.seal_path = directory / DATABASE, directory / SEAL

    def segments(self) -> list[Path]:
        return [path for path in self.directory.iterdir() if _SEGMENT.fullmatch(path.name) and path.is_dir()]

    def entries(self) -> list[Path]:
        return [*self.directory.glob(f"{DATABASE}*"), *self.segments()]

    def fingerprint(self) -> Fingerprint:
        entries = (self.database, *self.segments())
        return {path: seen for entry in entries for path, seen in fingerprint_of(entry).items()}

    def seal(self) -> None:
        """Reads every file. An open index has most checksums already, and seals through its `Watch`."""
        write_seal(self.seal_path, {path: checksum_of(path) for path in self.fingerprint()})

    def sealed_files(self) -> set[Path] | None:
        """The files of the last clean stop, if they are all still exactly so."""
        with suppress(IndexDamagedError, OSError):
            sealed = read_seal(self.seal_path, self.database, self.fingerprint())
            sum(compare(sealed))
            return set(sealed)
        return None

    def look_whole(self) -> bool:
        """As far as can be seen while another process has them open."""
        with suppress(OSError), self.database.open("rb") as file:
            return file.read(6) == b"SQLite"
        return False

    def unseal(self, sealed: Collection[Path]) -> None:
        """Before they are opened. Files that the seal does not name were left under a restore, and go."""
        self.seal_path.unlink()
        for path in {*self.fingerprint(), *self.directory.glob(f"{DATABASE}-*")}.difference(sealed):
            path.unlink()
        for segment in self.segments():
            if not any(segment.iterdir()):
                segment.rmdir()

    def discard_set_aside(self) -> None:
        for earlier in (self.directory / SET_ASIDE).glob("index-*"):
            shutil.rmtree(earlier, ignore_errors=True)

    def set_aside(self) -> None:
        """Only the latest copy is kept, until the next maintenance pass: the ledger has all that it held."""
        self.discard_set_aside()
        self.seal_path.unlink(missing_ok=True)
        if entries := self.entries():
            set_aside(self.directory, entries, "index")

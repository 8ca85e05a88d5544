"""Exact, verified backups, taken beside a running server."""

import hashlib
import io
import tarfile
import tempfile
import time
from pathlib import Path
from typing import IO

from meno.core.errors import SetupError
from meno.core.fields import now
from meno.indexes.chroma.files import SEAL
from meno.ledger.database import Ledger
from meno.ledger.queries import facts
from meno.ledger.sqlite.files import CONTENT_FILES, LEDGER_FILE, LOCK_FILE, RECOVERY_MARK, put_in_place
from meno.ledger.sqlite.soundness import fault_in
from meno.ops.reporting import Progress, ReportingReader, quietly

BACKUP_SCRATCH = ".backup-"
# Untarred over another directory, these empty files cancel that directory's log, snapshot and index,
# and tell a running server that it has been replaced.
_BLANKS = (LOCK_FILE, *(name for name in CONTENT_FILES if name not in (LEDGER_FILE, RECOVERY_MARK)), SEAL)
# Vectors, which are most of a ledger, hardly compress, so more effort gains little.
_COMPRESSION = 1


def _member(name: str, size: int) -> tarfile.TarInfo:
    member = tarfile.TarInfo(name)
    member.size, member.mode, member.mtime = size, 0o600, int(time.time())
    return member


def _digest(file: IO[bytes]) -> bytes:
    digest = hashlib.sha256()
    while block := file.read(1 << 20):
        digest.update(block)
    return digest.digest()


def _pack(copy: Path, archive: Path, folder: str, progress: Progress) -> None:
    size = copy.stat().st_size
    with tarfile.open(archive, "w:gz", compresslevel=_COMPRESSION) as tar, copy.open("rb") as file:
        for name in _BLANKS:
            tar.addfile(_member(f"{folder}/{name}", 0), io.BytesIO())
        tar.addfile(
            _member(f"{folder}/{LEDGER_FILE}", size), ReportingReader(file, "Packing", size, progress)
        )
    with tarfile.open(archive) as tar, copy.open("rb") as file:
        packed = tar.extractfile(f"{folder}/{LEDGER_FILE}")
        if packed is None or _digest(packed) != _digest(file):
            raise SetupError("The backup did not read back as it was written. Check the disk.")


def write_archive(
    ledger: Ledger, folder: str, target: Path, progress: Progress, *, sound_only: bool = True
) -> None:
    """It holds the ledger alone, as a SQLite file in `folder`: the index is rebuilt from that."""
    try:
        with tempfile.TemporaryDirectory(prefix=BACKUP_SCRATCH, dir=target.parent) as scratch:
            copy, archive = Path(scratch, LEDGER_FILE), Path(scratch, "archive")
            ledger.copy_to(copy, progress)
            if sound_only and (fault := fault_in(copy)):
                raise SetupError(
                    f"The ledger is damaged ({fault}), so no backup was written. Run `meno doctor`."
                )
            archive.touch(0o600)
            _pack(copy, archive, folder, progress)
            put_in_place(archive, target)
    except OSError as error:
        raise SetupError(f"Cannot write {target}: {error.strerror}.") from error


def write_backup(ledger: Ledger, data_dir: Path, target: Path, progress: Progress = quietly) -> None:
    directory = data_dir.resolve()
    if target.resolve().is_relative_to(directory):
        raise SetupError(f"A backup inside {directory} would be lost with it. Choose another place.")
    write_archive(ledger, directory.name, target, progress)
    with ledger.write() as connection:
        facts.put_time(connection, facts.BACKED_UP, now())

"""A backup archive: one copy of the ledger as a SQLite file, checked and read back."""

import hashlib
import io
import tarfile
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import IO

from meno.core.errors import SetupError
from meno.ledger.sqlite.files import CONTENT_FILES, LEDGER_FILE, LOCK_FILE, RECOVERY_MARK, put_in_place
from meno.ledger.sqlite.soundness import fault_in
from meno.runtime.reporting import Progress, ReportingReader

BACKUP_SCRATCH = ".backup-"
INDEX_SEAL = "chroma.seal"
# Untarred over another directory, these empty files cancel that directory's log, snapshot and index,
# and tell a running server that it has been replaced.
_BLANKS = dict.fromkeys(
    (LOCK_FILE, *(name for name in CONTENT_FILES if name not in (LEDGER_FILE, RECOVERY_MARK)), INDEX_SEAL),
    b"",
)
# Vectors, which are most of a ledger, hardly compress, so more effort gains little.
_COMPRESSION = 1


class DamagedLedgerError(SetupError):
    """The copy that was made for a backup did not pass its check."""


def _member(name: str, size: int) -> tarfile.TarInfo:
    member = tarfile.TarInfo(name)
    member.size, member.mode, member.mtime = size, 0o600, int(time.time())
    return member


def _digest(file: IO[bytes]) -> bytes:
    digest = hashlib.sha256()
    while block := file.read(1 << 20):
        digest.update(block)
    return digest.digest()


def _pack(copy: Path, archive: Path, folder: str, beside: Mapping[str, bytes], progress: Progress) -> None:
    size = copy.stat().st_size
    with tarfile.open(archive, "w:gz", compresslevel=_COMPRESSION) as tar, copy.open("rb") as file:
        for name, content in {**_BLANKS, **beside}.items():
            tar.addfile(_member(f"{folder}/{name}", len(content)), io.BytesIO(content))
        tar.addfile(
            _member(f"{folder}/{LEDGER_FILE}", size), ReportingReader(file, "Packing", size, progress)
        )
    with tarfile.open(archive) as tar, copy.open("rb") as file:
        packed = tar.extractfile(f"{folder}/{LEDGER_FILE}")
        if packed is None or _digest(packed) != _digest(file):
            raise SetupError("The backup did not read back as it was written. Check the disk.")


def archive_copy(
    copy_to: Callable[[Path, Progress], object],
    folder: str,
    target: Path,
    progress: Progress,
    *,
    sound_only: bool = True,
    beside: Mapping[str, bytes] | None = None,
) -> None:
    """`folder` in the archive holds what `copy_to` writes, in any format, and the small files `beside` it."""
    try:
        with tempfile.TemporaryDirectory(prefix=BACKUP_SCRATCH, dir=target.parent) as scratch:
            copy, archive = Path(scratch, LEDGER_FILE), Path(scratch, "archive")
            copy_to(copy, progress)
            if sound_only and (fault := fault_in(copy)):
                raise DamagedLedgerError(
                    f"The ledger is damaged ({fault}), so no backup was written. Run `meno doctor`."
                )
            archive.touch(0o600)
            _pack(copy, archive, folder, beside or {}, progress)
            put_in_place(archive, target)
    except OSError as error:
        raise SetupError(f"Cannot write {target}: {error.strerror}.") from error

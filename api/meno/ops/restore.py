"""Restoring: an archive is checked and staged at any time, and swapped in while no server runs."""

import gzip
import logging
import shutil
import tarfile
import tempfile
import zlib
from contextlib import closing
from pathlib import Path, PurePosixPath

from meno.core.errors import SetupError, StorageError
from meno.indexes.chroma.files import ChromaFiles
from meno.ledger.queries import counts, holdings
from meno.ledger.sqlite.files import CONTENT_FILES, LEDGER_FILE, LOCK_FILE, format_of, put_in_place
from meno.ledger.sqlite.ledger import SqliteLedger
from meno.runtime.locks import PathLock
from meno.runtime.reporting import Progress, ReportingReader, quietly
from meno.runtime.set_aside import set_aside
from meno.settings import Settings

log = logging.getLogger(__name__)

RESTORE_SCRATCH = "restore."
_STAGED = "restore.staged"
_MAX_MEMBERS = 100_000


def _is_safe(member: tarfile.TarInfo) -> bool:
    path = PurePosixPath(member.name)
    return (member.isdir() or member.isfile()) and not path.is_absolute() and ".." not in path.parts


def _ledger_members(tar: tarfile.TarFile) -> list[tarfile.TarInfo]:
    members = []
    for count, member in enumerate(tar):
        if not _is_safe(member):
            raise SetupError(
                f"The archive is unsafe: {member.name!r} is a link, a device or outside its folder."
            )
        if count == _MAX_MEMBERS:
            raise SetupError(f"The archive holds more than {_MAX_MEMBERS:,} files, so it is no Meno backup.")
        if member.isfile() and PurePosixPath(member.name).name in CONTENT_FILES:
            members.append(member)
    homes = {PurePosixPath(m.name).parent for m in members if PurePosixPath(m.name).name == LEDGER_FILE}
    outermost = [home for home in homes if not any(other in home.parents for other in homes)]
    if len(outermost) != 1:
        raise SetupError(f"The archive must hold one {LEDGER_FILE}, and holds {len(outermost)}.")
    return [member for member in members if PurePosixPath(member.name).parent == outermost[0]]


def _unpack(archive: Path, folder: Path, progress: Progress) -> None:
    try:
        with tarfile.open(archive) as tar:
            members = _ledger_members(tar)
            # tarfile stops before the end of a compressed stream, which is where its checksum is.
            while tar.fileobj and tar.fileobj.read(1 << 20):
                pass
            if 2 * (size := sum(member.size for member in members)) > shutil.disk_usage(folder).free:
                raise SetupError(f"Restoring needs {2 * size >> 20:,} MiB of free disk beside the data.")
            for member in members:
                name = PurePosixPath(member.name).name
                if source := tar.extractfile(member):
                    with (folder / name).open("wb") as file:
                        shutil.copyfileobj(
                            ReportingReader(source, f"Unpacking {name}", member.size, progress), file
                        )
    except (tarfile.TarError, EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise SetupError(f"{archive} is not a whole tar archive ({str(error).splitlines()[0]})") from error


def unpacked(archive: Path, scratch: Path, progress: Progress) -> SqliteLedger:
    """The archive's ledger, verified and open."""
    _unpack(archive, scratch, progress)
    if not any(format_of(scratch / file) for file in CONTENT_FILES):
        raise SetupError(f"The {LEDGER_FILE} in {archive} is not a Meno ledger.")
    # Opening it verifies it, mends a tar that was taken during writes, and upgrades an older format.
    ledger = SqliteLedger(scratch, keep=scratch, disposable=True)
    try:
        # The indexes have moved on since it was taken.
        with ledger.write() as connection:
            for index in holdings.enrolled(connection):
                holdings.doubt_all(connection, index)
    except BaseException:
        ledger.close()
        raise
    return ledger


def is_staged(directory: Path) -> bool:
    return any(directory.glob(f"{_STAGED}.*"))


def stage_file(ledger: Path, directory: Path) -> None:
    for earlier in directory.glob(f"{_STAGED}.*"):
        earlier.unlink()
    # The name ties it to this directory: a copy of it, inside a later tar, is not applied.
    put_in_place(ledger, directory / f"{_STAGED}.{ledger.stat().st_ino}")


def stage(settings: Settings, archive: Path, progress: Progress = quietly) -> int:
    """Returns how many exchanges it holds. Nothing else in the data directory changes."""
    directory = settings.data_dir
    try:
        directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=RESTORE_SCRATCH, suffix=".draft", dir=directory) as name:
            with closing(unpacked(archive, Path(name), progress)) as ledger, ledger.read() as connection:
                total = counts.total_exchanges(connection)
            stage_file(ledger.path, directory)
            return total
    except (OSError, StorageError) as error:
        raise SetupError(f"Cannot restore {archive}: {error}") from error


def apply_staged(settings: Settings) -> Path | None:
    """The caller holds the directory. Returns where the replaced data went. Safe to repeat after a crash."""
    directory, kept = settings.data_dir, None
    for staged in directory.glob(f"{_STAGED}.*"):
        if staged.suffix != f".{staged.stat().st_ino}":
            log.warning(
                "Ignored a copy of a staged restore; it is in %s",
                set_aside(settings.backups, [staged], "staged"),
            )
            continue
        (directory / LOCK_FILE).touch()
        users = PathLock(directory / LOCK_FILE)
        try:
            if not users.try_exclusive():
                raise SetupError(
                    "A restore is staged, but a meno command is using the ledger. Let it finish."
                )
            kept = set_aside(settings.backups, [directory / name for name in CONTENT_FILES], "replaced")
            ChromaFiles(directory).set_aside()
            put_in_place(staged, directory / LEDGER_FILE)
        finally:
            users.release()
        log.warning("Restored a backup. What it replaced is in %s", kept)
    return kept

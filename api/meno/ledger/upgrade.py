"""What an upgrade does on either database: a verified backup first, and a plain account of a failure."""

import logging
import shutil
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from meno.core.errors import SetupError, StorageError
from meno.ledger.archive import archive_copy
from meno.ledger.schema import MigrationError, known_formats
from meno.runtime.reporting import Progress, quietly
from meno.runtime.set_aside import SET_ASIDE, set_aside

log = logging.getLogger(__name__)

# Lies beside the backup until the migrations have succeeded.
_UNFINISHED = "unfinished"
# The copy, and the archive that is made of it.
_ROOM_FACTOR = 2


def older_release_running(where: str) -> SetupError:
    return SetupError(
        f"{where} has an older format, and cannot be upgraded while an older Meno is using it. Stop its "
        "servers and commands, then try again. Nothing was changed."
    )


def back_up(
    copy_to: Callable[[Path, Progress], object],
    size: int,
    found: str,
    keep: Path,
    folder: str,
    beside: Mapping[str, bytes] | None = None,
) -> Path:
    """In the format `found`, which the older release can restore. It expires with all that is set aside."""
    label, place = f"before-upgrade-{found}", None
    log.warning("Backing up the ledger, to upgrade it from format %s to %s", found, known_formats()[0])
    try:
        keep.mkdir(mode=0o700, parents=True, exist_ok=True)
        # A server that is restarted after every failed attempt would fill the disk with equal backups.
        for earlier in list((keep / SET_ASIDE).glob(f"{label}-*/{_UNFINISHED}")):
            shutil.rmtree(earlier.parent)
        if (free := shutil.disk_usage(keep).free) < _ROOM_FACTOR * size:
            raise SetupError(
                f"It needs {_ROOM_FACTOR * size / 1e6:,.1f} MB of free disk, and there are {free / 1e6:,.1f} MB."
            )
        place = set_aside(keep, [], label)
        (place / _UNFINISHED).touch()
        archive_copy(copy_to, folder, backup := place / "backup.tar.gz", quietly, beside=beside)
    except (OSError, SetupError, StorageError) as error:
        if place:
            shutil.rmtree(place, ignore_errors=True)
        cause = f"{error.strerror}." if isinstance(error, OSError) else error
        raise SetupError(
            f"The ledger was not upgraded, because no backup could be written in {keep} first. {cause} "
            "MENO_BACKUP_DIR chooses the place. Nothing was changed."
        ) from error
    return backup


def _cause(error: Exception) -> str:
    """Other exceptions' messages may quote a learner, so only their type and place are told."""
    if isinstance(error, MigrationError | StorageError):
        return str(error).removeprefix("The ledger failed: ").rstrip(".")
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if Path(frame.filename).parent.name == "versions"] or frames
    return f"{type(error).__name__} at {Path(own[-1].filename).name}:{own[-1].lineno}"


@contextmanager
def upgrading(found: str, backup: Path | None) -> Iterator[None]:
    """Around migrations whose transaction is rolled back if they fail."""
    try:
        yield
    except Exception as error:
        raise SetupError(
            f"The upgrade from format {found} to {known_formats()[0]} failed: {_cause(error)}. "
            "Nothing was changed, and the release that wrote the data can still use it."
        ) from error
    if backup:
        with suppress(OSError):
            backup.with_name(_UNFINISHED).unlink()
        log.warning("Upgraded the ledger. To go back, restore %s with the earlier release", backup)

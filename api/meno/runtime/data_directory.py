"""The data directory, which one server at a time may own."""

import time
from contextlib import suppress
from pathlib import Path

from meno.core.errors import SetupError
from meno.runtime.locks import PathLock

# A server that was just told to stop, or killed, may still be letting go.
_LOCK_WAIT_SECONDS = 4
_LONGEST_UNTAR_SECONDS = 240


def try_claim(directory: Path) -> PathLock | None:
    """Create the directory if need be, and lock it. A lock file would not survive being untarred over."""
    try:
        directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = PathLock(directory)
    except OSError as error:
        raise SetupError(f"MENO_DATA_DIR: cannot use {directory}: {error.strerror}.") from None
    if lock.try_exclusive():
        return lock
    lock.release()
    return None


def in_use(directory: Path) -> bool:
    if not directory.is_dir():
        return False
    if lock := try_claim(directory):
        lock.release()
    return lock is None


def claim(directory: Path) -> PathLock:
    deadline = time.monotonic() + _LOCK_WAIT_SECONDS
    while (lock := try_claim(directory)) is None:
        if time.monotonic() > deadline:
            raise SetupError(
                f"Another Meno server is already using {directory}. Stop it, or set MENO_DATA_DIR."
            )
        time.sleep(0.1)
    return lock


def _last_change(directory: Path) -> float:
    # Unlike the time of modification, tar cannot set this one back.
    with suppress(FileNotFoundError):
        return max((path.stat().st_ctime for path in directory.rglob("*")), default=0)
    return time.time()


def wait_until_still(directory: Path, seconds: float) -> None:
    """Lets an untar finish, so that a half-written ledger is not taken for a damaged one."""
    deadline = time.monotonic() + _LONGEST_UNTAR_SECONDS
    while 0 <= time.time() - _last_change(directory) < seconds and time.monotonic() < deadline:
        time.sleep(0.1)

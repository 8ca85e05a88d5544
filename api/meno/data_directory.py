"""The data directory, which one server at a time may own."""

import time
from pathlib import Path

from meno.errors import SetupError
from meno.locks import PathLock

# A server that was just told to stop, or killed, may still be letting go.
_LOCK_WAIT_SECONDS = 4


def claim(directory: Path) -> PathLock:
    """Create the directory if need be, and lock it. A lock file would not survive being untarred over."""
    try:
        directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = PathLock(directory)
    except OSError as error:
        raise SetupError(f"MENO_DATA_DIR: cannot use {directory}: {error.strerror}.") from None
    deadline = time.monotonic() + _LOCK_WAIT_SECONDS
    while not lock.try_exclusive():
        if time.monotonic() > deadline:
            lock.release()
            raise SetupError(
                f"Another Meno server is already using {directory}. Stop it, or set MENO_DATA_DIR."
            )
        time.sleep(0.1)
    return lock

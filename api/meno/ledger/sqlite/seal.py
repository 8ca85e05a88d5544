"""Tells the files that Meno left from copies of them, so that a start after a clean stop checks nothing.

The kernel sets a file's change time (ctime) at every write, and no program can set it back. So a file that
was copied, untarred or edited, whatever its bytes and its other times, does not match the seal.
"""

import json
import time
from contextlib import suppress
from pathlib import Path

from meno.ledger.sqlite.ownership import create

_SEAL_FILE = "ledger.seal"
_CHECK_MARK = "ledger.suspect"
# The coarsest file systems count time in steps of two seconds.
_LONGEST_TICK_SECONDS = 2.5


def _fingerprint(path: Path) -> list[int]:
    found = path.stat()
    return [found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns]


def seal(directory: Path, *names: str) -> None:
    """A failure only costs the next start a check."""
    path, deadline = directory / _SEAL_FILE, time.monotonic() + _LONGEST_TICK_SECONDS
    with suppress(OSError):
        path.unlink(missing_ok=True)
        fingerprints = {name: _fingerprint(directory / name) for name in names}
        create(path)
        # Until the file system's clock has moved on, a change would leave a file's times as they are.
        while path.stat().st_ctime_ns <= max(times[-1] for times in fingerprints.values()):
            if time.monotonic() > deadline:
                return
            time.sleep(0.001)
            path.touch()
        path.write_text(json.dumps(fingerprints))


def unchanged_files(directory: Path) -> set[str]:
    """Those that are as they were sealed."""
    unchanged = set()
    with suppress(OSError, ValueError, AttributeError):
        for name, fingerprint in json.loads((directory / _SEAL_FILE).read_bytes()).items():
            if (directory / name).exists() and _fingerprint(directory / name) == fingerprint:
                unchanged.add(name)
    return unchanged


def was_restored(path: Path) -> bool:
    """Whether its times were set after it was written, as `rsync -a`, `cp -p` and tar do."""
    with suppress(FileNotFoundError):
        found = path.stat()
        return found.st_ctime_ns != found.st_mtime_ns
    return False


def ask_for_check(directory: Path) -> None:
    """Damage was seen. The next start checks the whole ledger, even after a clean stop."""
    with suppress(OSError):
        create(directory / _CHECK_MARK)


def check_is_asked_for(directory: Path) -> bool:
    return (directory / _CHECK_MARK).exists()


def note_checked(directory: Path) -> None:
    if check_is_asked_for(directory):
        (directory / _CHECK_MARK).unlink()

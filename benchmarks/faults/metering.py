"""Measures a server from outside: what it writes, how long its writes wait, and what its files hold."""

import os
import threading
import time
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from tests.support.server import Server

_BLOCK_BYTES = 8 << 20
_PROBE_PAUSE_SECONDS = 0.2


class Written(NamedTuple):
    """Megabytes, by the two counts of /proc/PID/io."""

    # `wchar`: what was passed to `write`.
    passed: float
    # `write_bytes`: the cached pages that this made dirty.
    dirtied: float

    def __str__(self) -> str:
        return f"{self.passed:.1f} MB passed to write, {self.dirtied:.1f} MB of pages dirtied"

    def since(self, before: "Written", minutes: float = 1) -> "Written":
        return Written((self.passed - before.passed) / minutes, (self.dirtied - before.dirtied) / minutes)


def written_by(server: Server) -> Written:
    master = psutil.Process(server.process.pid)
    counts = [process.io_counters() for process in (master, *master.children(recursive=True))]
    return Written(sum(c.write_chars for c in counts) / 1e6, sum(c.write_bytes for c in counts) / 1e6)


def seconds_for(call: Callable[[], object]) -> float:
    began = time.monotonic()
    call()
    return time.monotonic() - began


@contextmanager
def probing(write: Callable[[], object]) -> Iterator[list[float]]:
    """Makes a write several times a second, and lists how long each took."""
    stop, waits = threading.Event(), list[float]()

    def keep_probing() -> None:
        waits.append(seconds_for(write))
        while not stop.wait(_PROBE_PAUSE_SECONDS):
            waits.append(seconds_for(write))

    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(keep_probing)
        try:
            yield waits
        finally:
            stop.set()
    running.result()


def files_holding(directory: Path, needles: Collection[bytes]) -> dict[bytes, set[str]]:
    """The names of the files that hold each, for those that any file holds."""
    found: dict[bytes, set[str]] = {}
    overlap = max(map(len, needles))
    for folder, _, names in os.walk(directory):
        for name in names:
            with suppress(FileNotFoundError), Path(folder, name).open("rb") as file:
                for start in range(0, os.fstat(file.fileno()).st_size, _BLOCK_BYTES):
                    block = os.pread(file.fileno(), _BLOCK_BYTES + overlap, start)
                    for needle in filter(block.__contains__, needles):
                        found.setdefault(needle, set()).add(name)
    return found


def drop_from_cache(directory: Path) -> None:
    """As after a restart of the machine."""
    for path in filter(Path.is_file, directory.rglob("*")):
        with path.open("rb") as file:
            os.fsync(file.fileno())
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)

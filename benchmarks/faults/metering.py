"""Measures a server from outside: what it writes, how long its writes wait, and what its files hold."""

import math
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from tests.support.server import Server

_BLOCK_BYTES = 8 << 20
_PROBE_PAUSE_SECONDS = 0.2
# In a block device's `stat`.
_SECTORS_WRITTEN, _SECTOR_BYTES = 6, 512


class Written(NamedTuple):
    """In megabytes.

    A process's own `write_bytes` is of no use: it counts a whole folio of the cache, up to 2 MB, for one byte.
    """

    # What the server passed to `write`.
    passed: float
    # What its disk took from anyone, the file system's journal included. NaN if it is on no block device.
    on_device: float

    def __str__(self) -> str:
        return f"{self.passed:.1f} MB written by the server, {self.on_device:.1f} MB by the whole machine"

    def since(self, before: "Written", minutes: float = 1) -> "Written":
        return Written((self.passed - before.passed) / minutes, (self.on_device - before.on_device) / minutes)


def _synced_files(directory: Path) -> Iterator[int]:
    for path in filter(Path.is_file, directory.rglob("*")):
        with suppress(FileNotFoundError), path.open("rb") as file:
            os.fsync(file.fileno())
            yield file.fileno()


def _written_to_device(directory: Path) -> float:
    deque(_synced_files(directory), maxlen=0)
    device = directory.stat().st_dev
    with suppress(FileNotFoundError):
        counts = Path(f"/sys/dev/block/{os.major(device)}:{os.minor(device)}/stat").read_text().split()
        return int(counts[_SECTORS_WRITTEN]) * _SECTOR_BYTES
    return math.nan


def written_by(server: Server) -> Written:
    master = psutil.Process(server.process.pid)
    passed = sum(process.io_counters().write_chars for process in (master, *master.children(recursive=True)))
    return Written(passed / 1e6, _written_to_device(server.data_dir) / 1e6)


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
    for descriptor in _synced_files(directory):
        os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_DONTNEED)

"""A full disk: a small tmpfs filled to its last byte, or else a limit on the size of the server's files."""

import errno
import resource
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from benchmarks.faults.stage import Stage, report, worker_of
from benchmarks.faults.unwritable import endure
from tests.support.server import Server

_DISK_MEGABYTES = 32


@contextmanager
def _filled(disk: Path) -> Iterator[None]:
    filler = disk / "filler"
    try:
        with filler.open("wb", buffering=0) as file:
            try:
                for _ in range(_DISK_MEGABYTES + 1):
                    file.write(bytes(1 << 20))
            except OSError as error:
                assert error.errno == errno.ENOSPC
        yield
    finally:
        filler.unlink()


@contextmanager
def _limited(server: Server) -> Iterator[None]:
    worker = worker_of(server)
    before = worker.rlimit(resource.RLIMIT_FSIZE)
    worker.rlimit(resource.RLIMIT_FSIZE, (1 << 16, before[1]))
    try:
        yield
    finally:
        worker.rlimit(resource.RLIMIT_FSIZE, before)


def run(stage: Stage) -> None:
    (disk := stage.folder / "disk").mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", f"size={_DISK_MEGABYTES}m", "tmpfs", str(disk)]
    if mounted := subprocess.run(mount, capture_output=True, check=False).returncode == 0:
        stage.undo.callback(subprocess.run, ["umount", "--lazy", disk], check=True)
    report("method", "a full tmpfs" if mounted else "a file-size limit")
    server = stage.server(MENO_DATA_DIR=disk / "chroma_memory")
    server.data_dir = disk / "chroma_memory"
    endure(stage, server.start(), partial(_filled, disk) if mounted else partial(_limited, server))

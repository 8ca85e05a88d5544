"""Storage that turns read-only. The immutable flag stops root, and files that are already open."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from benchmarks.faults.stage import Stage, UnavailableError
from benchmarks.faults.unwritable import endure


def _flag(change: str, paths: list[Path]) -> None:
    subprocess.run(["chattr", change, *paths], capture_output=True, check=False)


@contextmanager
def _immutable(directory: Path) -> Iterator[None]:
    try:
        # The directory goes first, so that the list of its files stays true.
        _flag("+i", [directory])
        # SQLite maps its -shm file into memory, where a refused write is a SIGBUS and not an error.
        _flag("+i", [path for path in directory.rglob("*") if not path.name.endswith("-shm")])
        yield
    finally:
        _flag("-i", [*directory.rglob("*"), directory])


def _flag_stops_writes(folder: Path) -> bool:
    folder.mkdir()
    with (folder / "file").open("wb") as file, _immutable(folder):
        try:
            os.write(file.fileno(), b"?")
        except PermissionError:
            return True
    return False


def run(stage: Stage) -> None:
    if not (shutil.which("chattr") and _flag_stops_writes(stage.folder / "probe")):
        raise UnavailableError(
            "`chattr +i` stops no write here; it needs root, and TMPDIR on a disk such as ext4"
        )
    server = stage.server().start()
    endure(stage, server, partial(_immutable, server.data_dir))

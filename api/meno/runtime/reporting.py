"""How long work reports how far it is."""

from collections.abc import Callable
from typing import IO

# What is being done, how much of it is done, and how much there is.
Progress = Callable[[str, int, int], None]


def quietly(label: str, done: int, total: int) -> None:
    """For work that nobody watches."""


class ReportingReader:
    """A file that reports how much of it has been read."""

    def __init__(self, file: IO[bytes], label: str, size: int, progress: Progress) -> None:
        self._file, self._label, self._size, self._progress = file, label, size, progress
        self._done = 0

    def read(self, size: int = -1) -> bytes:
        block = self._file.read(size)
        self._done += len(block)
        self._progress(self._label, self._done, self._size)
        return block

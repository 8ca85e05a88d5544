"""Holds an upload or an export between a quick side and a slow one, without filling the memory."""

import gzip
import io
import sqlite3
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from meno.core.errors import StorageError
from meno.runtime.free_disk import require_free_disk

CHUNK = 1 << 16
# Compressed, this is the export of about a thousand exchanges, which therefore works on a full disk too.
_IN_MEMORY_BYTES = 512 << 10


class Spool(tempfile.SpooledTemporaryFile[bytes]):
    """In memory while it is small, and then in a file that has no name, so that no crash leaves it behind."""

    def __init__(self) -> None:
        super().__init__(_IN_MEMORY_BYTES)

    def write(self, data: Any) -> int:
        with temporary_file_errors():
            if self.tell() + len(data) > _IN_MEMORY_BYTES:
                require_free_disk(Path(tempfile.gettempdir()))
            written = super().write(data)
            self.flush()
        return written


@contextmanager
def temporary_file_errors() -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.OperationalError) as error:
        reason = getattr(error, "strerror", None) or error
        raise StorageError(f"The server cannot write a temporary file: {reason}.") from error


class _Unpacked(gzip.GzipFile):
    """Reads a spool, and closes it when it is closed itself."""

    def __init__(self, spool: Spool) -> None:
        super().__init__(fileobj=spool, mode="rb")
        self._spool = spool

    def close(self) -> None:
        super().close()
        self._spool.close()


def spooled(parts: Iterable[str]) -> io.TextIOWrapper:
    """Takes all the parts now, and gives their text back at the reader's own pace."""
    with ExitStack() as on_failure:
        spool = on_failure.enter_context(Spool())
        with gzip.open(spool, "wt", compresslevel=1, encoding="utf-8", newline="") as text:
            text.writelines(parts)
        spool.seek(0)
        on_failure.pop_all()
    return io.TextIOWrapper(_Unpacked(spool), encoding="utf-8", newline="")

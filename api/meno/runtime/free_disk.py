"""The part of a disk that is kept free, so that chats and deletions still work when the rest is used up."""

import shutil
from pathlib import Path

from meno.core.errors import StorageError

# Room for some twenty thousand turns. A small disk keeps a tenth of its size instead.
RESERVED_BYTES = 256 << 20


def require_free_disk(folder: Path, share: float = 1) -> None:
    """`share` is how much of the reserve must be left."""
    disk = shutil.disk_usage(folder)
    if disk.free < share * min(RESERVED_BYTES, disk.total // 10):
        raise StorageError("The server's disk is nearly full, and what is left is kept for chats.")

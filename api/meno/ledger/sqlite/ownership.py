"""New files in the data directory belong to its owner, as SQLite's own do."""

import os
from contextlib import suppress
from pathlib import Path


def create(path: Path) -> Path:
    """Empty, unless it exists. Otherwise one command under sudo would leave files that the server cannot open."""
    if not path.exists():
        path.touch(0o600)
        if os.geteuid() == 0:
            owner = path.parent.stat()
            with suppress(PermissionError):
                os.lchown(path, owner.st_uid, owner.st_gid)
    return path

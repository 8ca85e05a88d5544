"""Where the local indexes, other than embedded Chroma, keep their files in the data directory."""

import shutil
from pathlib import Path

from meno.settings.stores import IndexKind

FOLDERS: dict[IndexKind, str] = {"sqlite-vec": "sqlite-vec", "qdrant": "qdrant"}


def remove(path: Path) -> None:
    """Whatever is there. A link goes, and what it points to stays."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)

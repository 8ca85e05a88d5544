"""How much memory and disk a built-in model could have."""

import os
import shutil
from contextlib import suppress
from pathlib import Path


def memory_bytes(root: Path = Path("/")) -> int:
    """The machine's, or less if a control group limits this process, as a container's does."""
    limits = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    try:
        groups = [line.split(":", 2) for line in (root / "proc/self/cgroup").read_text().splitlines()]
    except OSError:
        groups = []
    for _, controllers, group in groups:
        if controllers and "memory" not in controllers.split(","):
            continue
        # Version 1 names its controllers, and version 2 does not.
        mount, name = ("memory", "memory.limit_in_bytes") if controllers else ("", "memory.max")
        own = Path(group.lstrip("/"))
        # A parent's limit binds too, and a container sees its own group at the top.
        for folder in (own, *own.parents):
            with suppress(OSError, ValueError):
                limits.append(int((root / "sys/fs/cgroup" / mount / folder / name).read_text()))
    return min(limits)


def disk_bytes(folder: Path) -> int:
    """Free space, plus what an interrupted download has in `folder` already. It need not exist."""
    # Unlike `Path.exists`, this does not raise for a folder that may not be entered.
    nearest = next(filter(os.path.exists, (folder, *folder.parents)))
    free = shutil.disk_usage(nearest).free
    # Another server may be moving these files.
    with suppress(OSError):
        free += sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
    return free

"""Files that cannot be trusted, or were replaced, are moved out of the way for a while, not deleted."""

import shutil
import time
from collections.abc import Iterable
from datetime import timedelta
from pathlib import Path

from meno.core.fields import now

SET_ASIDE = "set-aside"


def set_aside(under: Path, paths: Iterable[Path], label: str) -> Path:
    target = under / SET_ASIDE / f"{label}-{now():%Y%m%dT%H%M%S%fZ}"
    target.mkdir(mode=0o700, parents=True)
    for path in paths:
        if path.exists():
            shutil.move(path, target / path.name)
    return target


def expire(under: Path, after: timedelta) -> None:
    for folder in (under / SET_ASIDE).glob("*"):
        if folder.stat().st_mtime < time.time() - after.total_seconds():
            shutil.rmtree(folder)

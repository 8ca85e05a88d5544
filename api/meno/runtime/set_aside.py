"""Files that cannot be trusted, or were replaced, are moved out of the way for a while, not deleted."""

import os
import shutil
from collections.abc import Iterable
from datetime import timedelta
from pathlib import Path

from meno.core.fields import now
from meno.runtime.clock import SKEW, Time

SET_ASIDE = "set-aside"


def set_aside(under: Path, paths: Iterable[Path], label: str) -> Path:
    target = under / SET_ASIDE / f"{label}-{now():%Y%m%dT%H%M%S%fZ}"
    target.mkdir(mode=0o700, parents=True)
    for path in paths:
        if path.exists():
            shutil.move(path, target / path.name)
    return target


def older_than(age: timedelta, paths: Iterable[Path], time: Time) -> list[Path]:
    """One that is dated in the future would never grow old, so it is dated now, unless the clock is in doubt."""
    old = []
    for path in paths:
        if (changed := path.stat().st_mtime) < (time.sure - age).timestamp():
            old.append(path)
        elif changed > (time.shown + SKEW).timestamp() and not time.doubted:
            os.utime(path, (time.shown.timestamp(),) * 2)
    return old


def expire(under: Path, after: timedelta, time: Time | None = None) -> None:
    """Without a `time`, the clock is taken at its word."""
    for folder in older_than(after, (under / SET_ASIDE).glob("*"), time or Time(now(), now())):
        shutil.rmtree(folder)

"""Files that cannot be trusted are moved out of the way, not deleted."""

from collections.abc import Iterable
from pathlib import Path

from meno.fields import now

SET_ASIDE = "set-aside"


def set_aside(directory: Path, paths: Iterable[Path], label: str) -> Path:
    target = directory / SET_ASIDE / f"{label}-{now():%Y%m%dT%H%M%S%fZ}"
    target.mkdir(parents=True)
    for path in paths:
        if path.exists():
            path.rename(target / path.name)
    return target

"""What commands share: the ledger, which they may open beside a running server, and progress bars."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Any

import click

from meno.settings import Settings

if TYPE_CHECKING:
    from meno.ledger.database import Ledger
    from meno.runtime.reporting import Progress

UNKNOWN = "meno.unknown_variables"


def current_settings() -> Settings:
    settings: Settings = click.get_current_context().obj
    return settings


def unknown_settings() -> list[str]:
    """A sentence for each `MENO_` variable that nothing reads."""
    sentences: list[str] = click.get_current_context().meta[UNKNOWN]
    return sentences


@contextmanager
def opened() -> Iterator[tuple[Settings, "Ledger"]]:
    from meno.ledger.opening import open_ledger

    settings = current_settings()
    with closing(open_ledger(settings, create=False)) as ledger:
        yield settings, ledger


@contextmanager
def progress_bars() -> Iterator["Progress"]:
    """One bar for each label, on standard error."""
    from tqdm import tqdm  # type: ignore[import-untyped]

    bars: dict[str, Any] = {}

    def show(label: str, done: int, total: int) -> None:
        if label not in bars:
            for bar in bars.values():
                bar.close()
            bars[label] = tqdm(desc=label, total=total, unit="", unit_scale=total > 9999)
        bars[label].update(done - bars[label].n)

    try:
        yield show
    finally:
        for bar in bars.values():
            bar.close()

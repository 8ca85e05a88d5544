"""Moves the ledger between SQLite and PostgreSQL, while no server runs on either."""

import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from meno.core.errors import SetupError
from meno.ledger.opening import open_sqlite, require_own_index
from meno.ledger.postgres.ledger import PostgresLedger
from meno.ledger.postgres.opening import inspect, named
from meno.ledger.sqlite.files import LEDGER_FILE, holds_learners
from meno.ledger.sqlite.soundness import fault_in
from meno.ops.postgres_target import alone_with, fill, has_learners, keep_as_backup
from meno.ops.restore import RESTORE_SCRATCH, apply_staged, is_staged, stage_file
from meno.runtime import data_directory
from meno.runtime.reporting import Progress, quietly
from meno.settings import Settings


@dataclass(frozen=True)
class Moved:
    # By table.
    counts: dict[str, int]
    # Where what the target held before is.
    kept: Path | None


@contextmanager
def _claimed(directory: Path) -> Iterator[None]:
    if (lock := data_directory.try_claim(directory)) is None:
        raise SetupError(f"A Meno server is using {directory}. Stop it first. Nothing was changed.")
    try:
        if is_staged(directory):
            raise SetupError(
                f"A restore is staged in {directory}. Start a server on SQLite once, then migrate."
            )
        yield
    finally:
        lock.release()


def to_postgres(
    settings: Settings, url: str, setting: str, *, replace: bool = False, progress: Progress = quietly
) -> Moved:
    """`setting` is where the URL came from, for messages."""
    where = named(url, setting)
    if not (settings.data_dir / LEDGER_FILE).exists():
        raise SetupError(f"There is no SQLite ledger in {settings.data_dir} to copy. Set MENO_DATA_DIR.")
    with _claimed(settings.data_dir), alone_with(url, where) as target:
        if (occupied := has_learners(target, where)) and not replace:
            raise SetupError(
                f"{where} already holds learners. Name an empty database, or add --replace, which first "
                "keeps them as a backup. Nothing was changed."
            )
        with closing(open_sqlite(settings, create=False)) as source:
            kept = keep_as_backup(settings, target, where, progress) if occupied else None
            return Moved(fill(target, where, source, progress), kept)


def to_sqlite(settings: Settings, url: str, *, replace: bool = False, progress: Progress = quietly) -> Moved:
    """PostgreSQL is only read. An older format is copied as it is, and upgraded when it is next opened."""
    directory, where = settings.data_dir, named(url)
    with closing(PostgresLedger(url)) as source:
        if inspect(source, url) is None:
            raise SetupError(f"There is no Meno data in {where}.")
    with alone_with(url, where) as source, _claimed(directory):
        require_own_index(directory, source)
        if holds_learners(directory / LEDGER_FILE) and not replace:
            raise SetupError(
                f"{directory} already holds a ledger with learners, perhaps the one that was moved to "
                "PostgreSQL. Add --replace to set it aside, or set MENO_DATA_DIR to an empty directory. "
                "Nothing was changed."
            )
        earlier = (directory / LEDGER_FILE).exists()
        try:
            with tempfile.TemporaryDirectory(prefix=RESTORE_SCRATCH, suffix=".draft", dir=directory) as name:
                counts = source.copy_counting(draft := Path(name, LEDGER_FILE), progress)
                if fault := fault_in(draft):
                    raise SetupError(f"The ledger is damaged ({fault}). Use `meno restore`.")
                stage_file(draft, directory)
            kept = apply_staged(settings)
        except OSError as error:
            raise SetupError(f"Cannot write the ledger in {directory}: {error.strerror}.") from None
    return Moved(counts, kept if earlier else None)

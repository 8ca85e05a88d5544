"""Filling a PostgreSQL database with a whole ledger, for a migration or a restore."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from meno.core.errors import SetupError
from meno.ledger.copying import copy_ledger
from meno.ledger.postgres.ledger import PostgresLedger
from meno.ledger.postgres.opening import as_setup_errors, bring_up_to_date, format_in
from meno.ledger.postgres.peers import PostgresPeers
from meno.ledger.postgres.rows import PostgresRows
from meno.ledger.queries import counts
from meno.ledger.sqlite.ledger import SqliteLedger
from meno.ledger.sqlite.rows import SqliteRows
from meno.ops.backup import write_archive
from meno.runtime.reporting import Progress
from meno.runtime.set_aside import set_aside
from meno.settings import Settings


@contextmanager
def alone_with(url: str, where: str) -> Iterator[PostgresLedger]:
    """No server is on the database, and none can start on it until the block ends."""
    with closing(PostgresLedger(url)) as ledger, closing(PostgresPeers(url)) as peers:
        with as_setup_errors(where):
            with ledger.read() as connection:
                format_in(connection, where)
            if not peers.attend(alone=True):
                raise SetupError(
                    f"A Meno server, migration or restore is using {where}. Stop every one of them first. "
                    "Nothing was changed."
                )
        yield ledger


def has_learners(ledger: PostgresLedger, where: str) -> bool:
    with ledger.read() as connection:
        return format_in(connection, where) is not None and counts.any_learner(connection)


def keep_as_backup(settings: Settings, ledger: PostgresLedger, where: str, progress: Progress) -> Path:
    try:
        kept = set_aside(settings.backups, [], "replaced") / "backup.tar.gz"
    except OSError as error:
        raise SetupError(f"MENO_BACKUP_DIR: cannot use {settings.backups}: {error.strerror}.") from None

    def report(label: str, done: int, total: int) -> None:
        progress(f"{label} what is replaced", done, total)

    # Even if it is damaged, which may be why it is being replaced.
    write_archive(ledger, settings.data_dir.resolve().name, kept, report, sound_only=False)
    return kept


def fill(target: PostgresLedger, where: str, source: SqliteLedger, progress: Progress) -> dict[str, int]:
    """In one transaction, tables and all. Whatever the target held is gone."""
    # This way round, a failure is put into words by the database that it came from.
    with source.read() as reading, target.write(long=True) as writing:
        bring_up_to_date(writing, where)
        rows = PostgresRows(writing)
        rows.empty()
        return copy_ledger(SqliteRows(reading), rows, progress)

"""Puts the ledger's files in order before they are opened, whatever was crashed, copied or untarred there."""

import logging
import os
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from meno.core.errors import SetupError
from meno.ledger.erasure_log import ERASURES_FILE
from meno.ledger.schema import require_known_format
from meno.ledger.sqlite.snapshot import SNAPSHOT_FILE, ledger_from
from meno.ledger.sqlite.soundness import fault_in
from meno.ledger.sqlite.write_ahead_log import log_is_foreign, log_of
from meno.runtime.set_aside import set_aside

log = logging.getLogger(__name__)

LEDGER_FILE = "ledger.sqlite3"
LOCK_FILE = "ledger.lock"
# Present from the start of a recovery until the deletions that the ledger missed have been repeated.
RECOVERY_MARK = "ledger.recovering"
CONTENT_FILES = (LEDGER_FILE, f"{LEDGER_FILE}-wal", SNAPSHOT_FILE, ERASURES_FILE, RECOVERY_MARK)


def format_of(path: Path) -> str | None:
    """Read without touching any file. None if the ledger is new or unreadable."""
    uri = f"{path.resolve().as_uri()}?immutable=1"
    with suppress(sqlite3.DatabaseError, TypeError), closing(sqlite3.connect(uri, uri=True)) as database:
        return str(database.execute("SELECT version_num FROM alembic_version").fetchone()[0])
    return None


def run_of(path: Path) -> int | None:
    """The run that the file itself is stamped with. Unlike `read_stamp`, safe beside open connections."""
    uri = f"{path.resolve().as_uri()}?immutable=1"
    with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(uri, uri=True)) as database:
        return int(database.execute("PRAGMA application_id").fetchone()[0])
    return None


def holds_learners(path: Path) -> bool:
    """Changes neither the file nor its log."""
    logged = log_of(path).exists() and log_of(path).stat().st_size > 0
    uri = f"{path.resolve().as_uri()}?mode=ro&immutable={int(not logged)}"
    with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(uri, uri=True)) as database:
        return database.execute("SELECT 1 FROM learners LIMIT 1").fetchone() is not None
    return False


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def put_in_place(draft: Path, target: Path) -> None:
    sync(draft)
    draft.replace(target)
    sync(target.parent)


def _never_got_tables(ledger: Path) -> bool:
    """A first start that was cut short leaves one page at most."""
    return ledger.stat().st_size <= 3 * 4096 and format_of(ledger) is None


def put_in_order(directory: Path, keep: Path) -> None:
    """No process may have the ledger open. What is taken out of the directory goes under `keep`."""
    ledger, snapshot = directory / LEDGER_FILE, directory / SNAPSHOT_FILE
    shared_memory = directory / f"{LEDGER_FILE}-shm"
    for stale in (shared_memory, *directory.glob("ledger.*.draft")):
        stale.unlink(missing_ok=True)
    if not ledger.exists():
        return
    if log_is_foreign(ledger):
        # A tar that read the file before a checkpoint and the log after it lacks the deletions between.
        (directory / RECOVERY_MARK).touch()
        target = set_aside(keep, [log_of(ledger)], "foreign-log")
        log.warning("The write-ahead log belongs to another copy of the ledger; moved it to %s", target)
    if (_never_got_tables(ledger) and not snapshot.exists()) or (fault := fault_in(ledger)) is None:
        return
    if (snapshot_format := format_of(snapshot)) is None:
        raise SetupError(f"The ledger is damaged ({fault}), and so is its snapshot. Use `meno restore`.")
    require_known_format(snapshot_format, str(snapshot))
    draft = directory / f"{LEDGER_FILE}.draft"
    ledger_from(snapshot, ledger, draft)
    if snapshot_fault := fault_in(draft):
        draft.unlink()
        raise SetupError(f"The ledger is damaged ({fault}), and so is its snapshot ({snapshot_fault}).")
    target = set_aside(keep, [log_of(ledger)], "torn-ledger")
    shutil.copyfile(ledger, target / LEDGER_FILE)
    (directory / RECOVERY_MARK).touch()
    shared_memory.unlink(missing_ok=True)
    put_in_place(draft, ledger)
    log.error(
        "THE LEDGER WAS DAMAGED (%s) and has been RECOVERED FROM ITS SNAPSHOT. Exchanges from the last few "
        "minutes before it was copied may be missing. The damaged file is in %s",
        fault,
        target,
    )

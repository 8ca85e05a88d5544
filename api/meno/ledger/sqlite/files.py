"""Puts the ledger's files in order before they are opened, whatever was crashed, copied or untarred there."""

import logging
import os
import shutil
import sqlite3
from collections.abc import Set
from contextlib import closing, suppress
from pathlib import Path

from meno.core.errors import SetupError
from meno.ledger.erasure_log import ERASURES_FILE
from meno.ledger.schema import require_known_format
from meno.ledger.sqlite import seal
from meno.ledger.sqlite.snapshot import SNAPSHOT_FILE, ledger_from, missed_by, snapshot_format
from meno.ledger.sqlite.snapshot_erasing import PLACES_FILE
from meno.ledger.sqlite.snapshot_file import DamagedSnapshotError, is_snapshot
from meno.ledger.sqlite.soundness import fault_in
from meno.ledger.sqlite.write_ahead_log import CLOSED, log_is_foreign, log_of
from meno.runtime.set_aside import set_aside

log = logging.getLogger(__name__)

LEDGER_FILE = "ledger.sqlite3"
LOCK_FILE = "ledger.lock"
_SHARED_MEMORY_FILE = f"{LEDGER_FILE}-shm"
# Present from the start of a recovery until the deletions that the ledger missed have been repeated.
RECOVERY_MARK = "ledger.recovering"
CONTENT_FILES = (LEDGER_FILE, f"{LEDGER_FILE}-wal", SNAPSHOT_FILE, ERASURES_FILE, RECOVERY_MARK)
SEALED_FILES = (LOCK_FILE, LEDGER_FILE, SNAPSHOT_FILE, PLACES_FILE)
# Checking a ledger of this size takes under half a second, and also finds what a failing disk has done.
_ALWAYS_CHECKED_BYTES = 32 << 20


def format_of(path: Path) -> str | None:
    """Read without touching any file. None if the ledger is new or unreadable."""
    if path.name == SNAPSHOT_FILE and is_snapshot(path):
        return snapshot_format(path)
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


def _has_log(ledger: Path) -> bool:
    return log_of(ledger).exists() and log_of(ledger).stat().st_size > 0


def holds_learners(path: Path) -> bool:
    """Changes neither the file nor its log."""
    uri = f"{path.resolve().as_uri()}?mode=ro&immutable={int(not _has_log(path))}"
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


def _may_be_a_copy(snapshot: Path, unchanged: Set[str]) -> bool:
    """The lock file alone cannot tell: rsync skips it when it brings back a copy that was made in the last run."""
    return LOCK_FILE not in unchanged or (SNAPSHOT_FILE not in unchanged and seal.was_restored(snapshot))


def put_in_order(directory: Path, keep: Path, unchanged: Set[str] = frozenset()) -> bool:
    """No process may have the ledger open. What is taken out of the directory goes under `keep`.

    `unchanged` are the files that match their seal. Returns whether all is as a clean stop left it.
    """
    ledger, snapshot = directory / LEDGER_FILE, directory / SNAPSHOT_FILE
    for stale in (directory / _SHARED_MEMORY_FILE, *directory.glob("ledger.*.draft")):
        stale.unlink(missing_ok=True)
    if not ledger.exists():
        return False
    if log_is_foreign(ledger):
        # Earlier releases: a tar that read the file before a checkpoint and the log after it lacks the
        # deletions between, which are in their erasure log.
        (directory / RECOVERY_MARK).touch()
        target = set_aside(keep, [log_of(ledger)], "foreign-log")
        log.warning("The write-ahead log belongs to another copy of the ledger; moved it to %s", target)
    if _never_got_tables(ledger) and not snapshot.exists():
        return False
    closed = run_of(ledger) == CLOSED
    clean = closed and unchanged >= set(SEALED_FILES) and not _has_log(ledger)
    if clean and ledger.stat().st_size > _ALWAYS_CHECKED_BYTES and not seal.check_is_asked_for(directory):
        return True
    if fault := fault_in(ledger):
        _recover(directory, keep, fault)
    # In the directory that Meno left, a sound ledger is the truth. In a copy made while it ran, it may not be.
    elif not closed and _may_be_a_copy(snapshot, unchanged) and (missed := missed_by(ledger, snapshot)):
        try:
            _recover(directory, keep, missed)
        except SetupError as error:
            log.error("%s It is used as it is, and recent changes and deletions may be missing", error)
    seal.note_checked(directory)
    return clean and not fault


def _recover(directory: Path, keep: Path, fault: str) -> None:
    ledger, snapshot = directory / LEDGER_FILE, directory / SNAPSHOT_FILE
    if (found := format_of(snapshot)) is None:
        raise SetupError(f"The ledger is damaged ({fault}), and so is its snapshot. Use `meno restore`.")
    require_known_format(found, str(snapshot))
    draft = directory / f"{LEDGER_FILE}.draft"
    try:
        ledger_from(snapshot, ledger, draft)
        snapshot_fault = fault_in(draft)
    except DamagedSnapshotError as error:
        snapshot_fault = str(error)
    if snapshot_fault:
        draft.unlink()
        raise SetupError(f"The ledger is damaged ({fault}), and so is its snapshot ({snapshot_fault}).")
    target = set_aside(keep, [log_of(ledger)], "torn-ledger")
    try:
        # On the same volume, this takes no room.
        os.link(ledger, target / LEDGER_FILE)
    except OSError:
        shutil.copyfile(ledger, target / LEDGER_FILE)
    (directory / RECOVERY_MARK).touch()
    (directory / _SHARED_MEMORY_FILE).unlink(missing_ok=True)
    put_in_place(draft, ledger)
    log.error(
        "THE LEDGER WAS DAMAGED (%s) and has been RECOVERED FROM ITS SNAPSHOT. What was stored while it was "
        "being copied may be missing. The damaged file is in %s",
        fault,
        target,
    )

"""Zeroes the snapshot's records that later ones have replaced.

A small database beside it says where each row's latest record is. It holds no text, and can be made again.
"""

import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from meno.ledger.sqlite.ownership import create
from meno.ledger.sqlite.snapshot_file import DamagedSnapshotError, Place, SnapshotFile

PLACES_FILE = "ledger.places"
_TABLES = """
    CREATE TABLE IF NOT EXISTS places (part, row, offset, length, PRIMARY KEY (part, row)) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS progress (salt, offset);
"""
# Work is committed this often, so that a stop loses little of it.
_STEP_BYTES = 16 << 20


def _resume_at(places: sqlite3.Connection, file: SnapshotFile) -> int:
    if found := places.execute("SELECT offset FROM progress WHERE salt = ?", [file.header.salt]).fetchone():
        return int(found[0])
    places.execute("DELETE FROM places")
    places.execute("DELETE FROM progress")
    places.execute("INSERT INTO progress VALUES (?, ?)", [file.header.salt, file.header.start])
    return file.header.start


def _erase_some(file: SnapshotFile, places: sqlite3.Connection, start: int, end: int) -> int:
    """Returns how far it got."""
    reached = start
    for batch in file.batches(start):
        for key, place, values in file.records(batch):
            if old := places.execute(
                "SELECT offset, length FROM places WHERE part = ? AND row = ?", key
            ).fetchone():
                file.zero(key, Place(*old))
            if values == b"":
                places.execute("DELETE FROM places WHERE part = ? AND row = ?", key)
            else:
                places.execute("REPLACE INTO places VALUES (?, ?, ?, ?)", (*key, *place))
        if (reached := batch.end) >= min(end, start + _STEP_BYTES):
            return reached
    raise DamagedSnapshotError("a batch is missing")


def erase_replaced(file: SnapshotFile, places_path: Path, go_on: Callable[[], None]) -> None:
    """Only one may run at a time. Writers need not wait, since they only append. `go_on` raises to stop it."""
    end = file.header.confirmed_end
    # A tar that is under way may not read as far as the replacements. A new file is needed instead.
    if end > file.header.size:
        return
    with closing(sqlite3.connect(create(places_path))) as places:
        places.executescript(_TABLES)
        if (reached := _resume_at(places, file)) < end:
            # After a power cut too, a replacement must be there if what it replaced is not.
            file.sync()
        while reached < end:
            reached = _erase_some(file, places, reached, end)
            file.sync()
            places.execute("UPDATE progress SET offset = ?", [reached])
            places.commit()
            if reached < end:
                go_on()

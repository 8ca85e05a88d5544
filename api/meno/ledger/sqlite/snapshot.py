"""A second copy of the ledger's rows, which is whole in any tar: writing one, and recovering from one.

An earlier release's snapshot is a SQLite database without vectors and SQL indexes. Those are still read.
"""

import shutil
import sqlite3
from contextlib import closing, suppress
from itertools import takewhile
from pathlib import Path

from meno.ledger.sqlite.ownership import create
from meno.ledger.sqlite.snapshot_file import Batch, DamagedSnapshotError, Key, SnapshotFile, is_snapshot
from meno.ledger.sqlite.snapshot_rows import BEFORE_ALL, COUNTERS, Layout, LedgerRows, decoded, pragma
from meno.ledger.sqlite.soundness import vectors_are_whole
from meno.ledger.sqlite.write_ahead_log import is_later

SNAPSHOT_FILE = "ledger.snapshot"
# Even a new ledger's snapshot has room for some dozens of turns.
LEAST_ROOM_BYTES = 1 << 20


def _connect(path: Path) -> sqlite3.Connection:
    database = sqlite3.connect(path.resolve().as_uri(), uri=True, isolation_level=None)
    # The file is a draft until its caller has synced and renamed it.
    for setting in ("journal_mode=OFF", "synchronous=OFF", "secure_delete=ON"):
        database.execute(f"PRAGMA {setting}")
    return database


def _reading(ledger: Path) -> sqlite3.Connection:
    database = sqlite3.connect(f"{ledger.resolve().as_uri()}?mode=ro", uri=True, isolation_level=None)
    database.execute("BEGIN")
    return database


def begin_snapshot(rows: LedgerRows, target: Path) -> SnapshotFile:
    layout = rows.layout.model_dump_json().encode()
    return SnapshotFile.create(target, layout, rows.signature, pragma(rows.database, "user_version"))


def finish_snapshot(file: SnapshotFile) -> None:
    """With as much room as it has rows, rewriting it when that is used costs about what filling it did."""
    file.finish(max(LEAST_ROOM_BYTES, file.header.confirmed_end))


def write_snapshot(ledger: Path, target: Path) -> None:
    """Of one moment, so for a ledger that nobody is writing to."""
    with closing(_reading(ledger)) as database:
        rows = LedgerRows(database)
        with closing(begin_snapshot(rows, target)) as file:
            file.confirm(file.append(file.header.start, file.header.commit, rows.after(BEFORE_ALL)))
            finish_snapshot(file)


def _layout_in(file: SnapshotFile) -> Layout:
    try:
        return Layout.model_validate_json(file.layout())
    except ValueError:
        raise DamagedSnapshotError("its list of tables is unreadable") from None


def snapshot_format(snapshot: Path) -> str | None:
    with suppress(DamagedSnapshotError), closing(SnapshotFile(snapshot, writable=False)) as file:
        return _layout_in(file).format
    return None


def missed_by(ledger: Path, snapshot: Path) -> str | None:
    """What a ledger that looks sound has missed of the snapshot that was copied with it, if anything.

    Nothing, if the snapshot can give only an earlier moment. A power cut may leave it so.
    """
    with (
        suppress(DamagedSnapshotError, FileNotFoundError),
        closing(SnapshotFile(snapshot, writable=False)) as file,
        closing(_reading(ledger)) as database,
    ):
        rows, commit = LedgerRows(database), pragma(database, "user_version")
        if rows.signature != file.header.signature:
            return None
        ends = [batch.end for batch in file.batches(file.header.start) if batch.commit == commit]
        if is_later(file.header.commit, commit):
            missed = "it was copied without its latest changes"
        elif ends and _differs(rows, file, ends[-1]):
            missed = "some of its pages are of another moment"
        else:
            return None
        with suppress(DamagedSnapshotError):
            if is_later(commit, _last_whole_moment(file).commit):
                return None
        return missed
    return None


def _differs(rows: LedgerRows, file: SnapshotFile, end: int) -> bool:
    """Whether any row is not what its last record before `end` says. A zeroed record says nothing."""
    differing = set[Key]()
    for batch in takewhile(lambda batch: batch.end <= end, file.batches(file.header.start)):
        for key, _, values in file.records(batch):
            if values is None or values == rows.values(key):
                differing.discard(key)
            else:
                differing.add(key)
    return bool(differing)


def _last_whole_moment(file: SnapshotFile) -> Batch:
    """The last batch at which every row's latest record can be read."""
    unreadable, whole = set[Key](), None
    with suppress(DamagedSnapshotError):
        for batch in file.batches(file.header.start):
            for key, _, values in file.records(batch):
                if values is None:
                    unreadable.add(key)
                else:
                    unreadable.discard(key)
            if not unreadable and batch.end >= file.header.base_end:
                whole = batch
    if whole is None:
        raise DamagedSnapshotError("some of its rows cannot be read")
    return whole


def _define(database: sqlite3.Connection, definition: str) -> None:
    if not definition.startswith("CREATE "):
        raise DamagedSnapshotError("its list of tables is unreadable")
    database.execute(definition)


def _replay(file: SnapshotFile, database: sqlite3.Connection) -> None:
    layout, end = _layout_in(file), _last_whole_moment(file).end
    statements = []
    for table in layout.tables:
        _define(database, table.definition)
        columns, marks = ", ".join(f'"{name}"' for name in table.columns), ", ?" * len(table.columns)
        put = f'REPLACE INTO "{table.name}" (rowid, {columns}) VALUES (?{marks})'
        statements.append((put, f'DELETE FROM "{table.name}" WHERE rowid = ?'))
    counters = []
    for batch in file.batches(file.header.start):
        for key, _, values in file.records(batch):
            if key == COUNTERS:
                counters = decoded(values or b"[]")
            elif values:
                database.execute(statements[key[0]][0], [key[1], *decoded(values)])
            else:
                database.execute(statements[key[0]][1], key[1:])
        if batch.end == end:
            database.execute(f"PRAGMA user_version={batch.commit}")
            break
    database.execute("DELETE FROM sqlite_sequence")
    database.executemany(
        "INSERT INTO sqlite_sequence VALUES (?, ?)", zip(counters[::2], counters[1::2], strict=True)
    )
    for definition in layout.others:
        _define(database, definition)


def _salvage_vectors(database: sqlite3.Connection, torn: Path) -> None:
    """Most of a torn file is readable, and reading a vector is far quicker than embedding it again."""
    uri = f"{torn.resolve().as_uri()}?immutable=1"
    with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(uri, uri=True)) as source:
        # Makes SQLite read a file that is shorter than its header says.
        source.execute("PRAGMA writable_schema=ON")
        for key, salt, count in database.execute("SELECT key, salt, vector_count FROM encodings").fetchall():
            with suppress(sqlite3.DatabaseError):
                found = source.execute(
                    "SELECT vectors FROM encodings WHERE key = ? AND salt = ?", (key, salt)
                )
                if (row := found.fetchone()) and vectors_are_whole(row[0], count):
                    database.execute("UPDATE encodings SET vectors = ? WHERE key = ?", (row[0], key))


def ledger_from(snapshot: Path, torn: Path, target: Path) -> None:
    """Rows left without vectors name no model, so they are embedded again like those of a changed model."""
    create(target)
    if not (of_records := is_snapshot(snapshot)):
        shutil.copyfile(snapshot, target)
    with closing(_connect(target)) as database:
        database.execute("BEGIN")
        if of_records:
            with closing(SnapshotFile(snapshot, writable=False)) as file:
                try:
                    _replay(file, database)
                except (IndexError, TypeError, ValueError, sqlite3.IntegrityError, sqlite3.ProgrammingError):
                    raise DamagedSnapshotError("its rows do not fit its tables") from None
        else:
            for (definition,) in database.execute("SELECT sql FROM left_out").fetchall():
                _define(database, definition)
            database.execute("DROP TABLE left_out")
        _salvage_vectors(database, torn)
        database.execute("UPDATE encodings SET model = '' WHERE length(vectors) = 0")
        database.execute("COMMIT")

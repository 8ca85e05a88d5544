"""A compact copy of the ledger, replaced atomically, so that a tar taken at any moment holds one whole.

It leaves out vectors and SQL indexes, which are most of the ledger's size and can be made again.
"""

import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from meno.ledger.sqlite.soundness import vectors_are_whole

SNAPSHOT_FILE = "ledger.snapshot"


def _connect(path: Path) -> sqlite3.Connection:
    database = sqlite3.connect(path.resolve().as_uri(), uri=True, isolation_level=None)
    # The file is a draft until its caller has synced and renamed it.
    database.execute("PRAGMA journal_mode=OFF")
    database.execute("PRAGMA synchronous=OFF")
    return database


def write_snapshot(ledger: Path, target: Path) -> None:
    with closing(_connect(target)) as copy:
        copy.execute("ATTACH ? AS ledger", [f"{ledger.resolve().as_uri()}?mode=ro"])
        copy.execute("BEGIN")
        tables = (
            "SELECT name, sql FROM ledger.sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite_%'"
        )
        for table, definition in copy.execute(tables).fetchall():
            copy.execute(definition)
            names = [column[1] for column in copy.execute(f'PRAGMA table_info("{table}")')]
            columns = ", ".join("x''" if name == "vectors" else f'"{name}"' for name in names)
            copy.execute(f'INSERT INTO main."{table}" SELECT {columns} FROM ledger."{table}"')
        copy.execute("DELETE FROM main.sqlite_sequence")
        copy.execute("INSERT INTO main.sqlite_sequence SELECT * FROM ledger.sqlite_sequence")
        copy.execute(
            "CREATE TABLE left_out AS SELECT sql FROM ledger.sqlite_master WHERE type = 'index' AND sql NOT NULL"
        )
        (commits,) = copy.execute("PRAGMA ledger.user_version").fetchone()
        copy.execute(f"PRAGMA main.user_version={commits}")
        copy.execute("COMMIT")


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
    shutil.copyfile(snapshot, target)
    with closing(_connect(target)) as database:
        database.execute("BEGIN")
        for (definition,) in database.execute("SELECT sql FROM left_out").fetchall():
            database.execute(definition)
        database.execute("DROP TABLE left_out")
        _salvage_vectors(database, torn)
        database.execute("UPDATE encodings SET model = '' WHERE length(vectors) = 0")
        database.execute("COMMIT")

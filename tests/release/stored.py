"""The releases' fixtures, and their rows as the databases themselves give them, with no code of Meno's."""

import json
import shutil
import sqlite3
import subprocess
import tarfile
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path

import psycopg
from psycopg.types.string import TextLoader

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/keys.json"))
# Meno changes these when it opens, restores or closes a ledger: its format, a doubt about the index, a scrub.
_FORMAT, _DOUBT, _SCRUB = "alembic_version", "doubted", "unscrubbed"
_COUNTERS = """
    SELECT relname AS name, pg_sequence_last_value(objid) AS seq FROM pg_depend
    JOIN pg_class ON pg_class.oid = refobjid JOIN pg_sequence ON seqrelid = objid
"""


def keys_of(release):
    return json.loads((release / "keys.json").read_text())


def untar(archive, parent):
    parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(["tar", "-xf", archive, "-C", parent], check=True)
    with tarfile.open(archive) as tar:
        return parent / tar.getnames()[0].partition("/")[0]


def load_sql(release, url):
    with psycopg.connect(url) as connection:
        connection.execute((release / "postgres.sql").read_text())
    return url


def _records(cursor):
    names = [column[0] for column in cursor.description]
    return [dict(zip(names, row, strict=True)) for row in cursor]


def rows_in_directory(directory):
    """Of a copy, since opening the ledger would move its log into it."""
    with tempfile.TemporaryDirectory() as scratch:
        for path in directory.glob("ledger.sqlite3*"):
            shutil.copy(path, scratch)
        with closing(sqlite3.connect(Path(scratch, "ledger.sqlite3"))) as database:
            names = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
            return {name: _records(database.execute(f"SELECT * FROM {name}")) for (name,) in names}


def rows_in_archive(archive):
    with tempfile.TemporaryDirectory() as scratch:
        return rows_in_directory(untar(archive, Path(scratch)))


def rows_in_postgres(url):
    with psycopg.connect(url) as connection:
        connection.adapters.register_loader("json", TextLoader)
        names = connection.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'").fetchall()
        rows = {name: _records(connection.execute(f"SELECT * FROM {name}")) for (name,) in names}
        counters = [row for row in _records(connection.execute(_COUNTERS)) if row["seq"]]
        return rows | {"sqlite_sequence": counters}


def format_among(rows):
    return rows[_FORMAT][0]["version_num"]


def differences(before, after):
    """For each table of `before`, how many rows were lost and gained. Later tables and columns are left out."""
    found = {}
    for table in before.keys() - {_FORMAT, "sqlite_sequence"}:
        columns = [name for row in before[table][:1] for name in row if name != _DOUBT]
        old, new = (
            Counter(tuple(map(row.get, columns)) for row in rows.get(table, ()) if row.get("name") != _SCRUB)
            for rows in (before, after)
        )
        if old != new:
            found[table] = {"lost": (old - new).total(), "gained": (new - old).total()}
    counters = {row["name"]: row["seq"] for row in after.get("sqlite_sequence", ())}
    for row in before.get("sqlite_sequence", ()):
        if counters.get(row["name"], 0) < row["seq"]:
            found[f"the last key of {row['name']}"] = {"was": row["seq"], "is": counters.get(row["name"])}
    return found

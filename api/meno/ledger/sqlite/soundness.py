"""Whether a ledger file is whole. A copy taken during writes can mix pages of different moments."""

import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np

from meno.ledger.records import content_digest

_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


def vectors_are_whole(vectors: object, count: int) -> bool:
    if not isinstance(vectors, bytes) or not vectors or len(vectors) % (4 * count):
        return False
    rows = np.frombuffer(vectors, "<f4").reshape(count, -1)
    with np.errstate(all="ignore"):
        return bool((abs(np.einsum("ij,ij->i", rows, rows) - 1) < 0.01).all())


def _first_fault(database: sqlite3.Connection) -> str | None:
    (verdict,) = database.execute("PRAGMA integrity_check(1)").fetchone()
    if verdict != b"ok":
        return " ".join(verdict.decode(errors="replace").split())
    if database.execute("PRAGMA foreign_key_check").fetchone():
        return "a row refers to one that is missing"
    # SQLite checks its structure, but not that a long value's pages belong together.
    for digest, *content in database.execute(
        "SELECT digest, agent_type, language, question, answer FROM exchanges"
    ):
        if content_digest(b"\0".join(content)).encode() != digest:
            return "an exchange does not match its checksum"
    for vectors, count in database.execute("SELECT vectors, vector_count FROM encodings WHERE model != ''"):
        if not vectors_are_whole(vectors, count):
            return "a vector is damaged"
    unencoded = "SELECT 1 FROM exchanges WHERE NOT stopped AND key NOT IN (SELECT key FROM encodings)"
    return "an exchange has no vectors" if database.execute(unencoded).fetchone() else None


def fault_in_transaction(database: sqlite3.Connection) -> str | None:
    """What the next start would find wrong, if this were committed."""
    database.text_factory = bytes
    try:
        return _first_fault(database)
    finally:
        database.text_factory = str


def fault_in(path: Path) -> str | None:
    """What is wrong with it, if anything. A full or failing disk is no fault of the file, and raises."""
    # Read-only, so that closing does not write the log into a file that is about to be set aside.
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
        database.text_factory = bytes
        try:
            database.execute("BEGIN")
            return _first_fault(database)
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode & 0xFF not in _DAMAGE:
                raise
            return str(error)
        except (TypeError, UnicodeDecodeError):
            return "a row is unreadable"

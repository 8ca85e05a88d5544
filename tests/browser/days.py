"""Time passing, for a server that is running."""

import sqlite3
from contextlib import closing
from datetime import timedelta

from meno.ledger import tables
from meno.ledger.sqlite.files import LEDGER_FILE

AGEING = (
    tables.exchanges,
    tables.conversations,
    tables.problems,
    tables.cards,
    tables.reviews,
    tables.attempts,
)


def let_days_pass(server, days):
    """Moves all that is stored into the past, which is the same to the learner."""
    shift = timedelta(days=days) // timedelta(microseconds=1)
    moments = [(table, c.name) for table in AGEING for c in table.c if isinstance(c.type, tables.Moment)]
    with closing(sqlite3.connect(server.data_dir / LEDGER_FILE, timeout=30)) as ledger, ledger:
        for table, column in moments:
            ledger.execute(f"UPDATE {table.name} SET {column} = {column} - ?", [shift])
        ledger.execute("UPDATE learners SET revision = revision + 1, rewrites = rewrites + 1")

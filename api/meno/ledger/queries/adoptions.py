"""Marks of the records that `meno import-chroma` has given to a learner. They outlive the exchanges."""

from collections.abc import Collection

from sqlalchemy import Connection, insert, select

from meno.ledger.database import batches
from meno.ledger.tables import adoptions


def marks(connection: Connection, learner: str) -> set[str]:
    return set(connection.scalars(select(adoptions.c.mark).where(adoptions.c.learner_id == learner)))


def add(connection: Connection, learner: str, given: Collection[str]) -> None:
    """Those that are there already are skipped."""
    for batch in batches(sorted(given)):
        held = select(adoptions.c.mark).where(adoptions.c.learner_id == learner, adoptions.c.mark.in_(batch))
        if new := set(batch).difference(connection.scalars(held)):
            connection.execute(insert(adoptions), [{"learner_id": learner, "mark": mark} for mark in new])

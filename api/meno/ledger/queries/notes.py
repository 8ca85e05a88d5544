"""Notes: lasting facts about a learner."""

from collections.abc import Sequence

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from meno.ledger.erasure_log import note_erasure
from meno.ledger.records import Note
from meno.ledger.tables import notes

_EVERY = (
    select(*notes.c["id", "text", "source_id", "created_at"])
    .where(notes.c.learner_id == bindparam("learner"))
    .order_by("created_at", "id")
)


def every(connection: Connection, learner: str) -> list[Note]:
    """Oldest first."""
    return [Note(*row) for row in connection.execute(_EVERY, {"learner": learner})]


def add(connection: Connection, learner: str, note: Note) -> None:
    connection.execute(insert(notes).values(learner_id=learner, **vars(note)))


def remove(connection: Connection, learner: str, ids: Sequence[str]) -> int:
    note_erasure(connection, "note", learner, ids)
    return connection.execute(
        delete(notes).where(notes.c.learner_id == learner, notes.c.id.in_(ids))
    ).rowcount


def relink(connection: Connection, learner: str, old_source: str, new_source: str) -> None:
    chosen = update(notes).where(notes.c.learner_id == learner, notes.c.source_id == old_source)
    connection.execute(chosen.values(source_id=new_source))


def remove_taken_from(connection: Connection, learner: str, source_ids: Sequence[str]) -> None:
    connection.execute(delete(notes).where(notes.c.learner_id == learner, notes.c.source_id.in_(source_ids)))

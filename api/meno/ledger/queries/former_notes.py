"""Notes that no longer hold."""

from collections.abc import Sequence
from dataclasses import fields

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from meno.core.vocabulary import MAX_FORMER_NOTES, MAX_REPLACED_NOTES
from meno.ledger.database import batches
from meno.ledger.erasure_log import note_erasure
from meno.ledger.records import FormerNote
from meno.ledger.tables import former_notes as table

_EVERY = (
    select(*(table.c[field.name] for field in fields(FormerNote)))
    .where(table.c.learner_id == bindparam("learner"))
    .order_by("ended_at", "created_at", "id")
)


def every(connection: Connection, learner: str) -> list[FormerNote]:
    """In the order in which they ended."""
    return [FormerNote(*row) for row in connection.execute(_EVERY, {"learner": learner})]


def add(connection: Connection, learner: str, ended: Sequence[FormerNote]) -> int:
    """Returns how many were new. Beyond the limits, the oldest lose their text, and then their row."""
    if not ended:
        return 0
    known = {former.id for former in every(connection, learner)}
    new = {former.id: former for former in ended if former.id not in known}
    if new:
        connection.execute(insert(table), [{"learner_id": learner, **vars(one)} for one in new.values()])
    held = every(connection, learner)
    drop_texts(connection, learner, [former.id for former in held if former.text][:-MAX_REPLACED_NOTES])
    remove(connection, learner, [former.id for former in held[:-MAX_FORMER_NOTES]])
    return len(new)


def drop_texts(connection: Connection, learner: str, ids: Sequence[str]) -> None:
    note_erasure(connection, "note", learner, ids)
    for batch in batches(ids):
        connection.execute(
            update(table).where(table.c.learner_id == learner, table.c.id.in_(batch)).values(text=None)
        )


def remove(connection: Connection, learner: str, ids: Sequence[str]) -> None:
    note_erasure(connection, "note", learner, ids)
    for batch in batches(ids):
        connection.execute(delete(table).where(table.c.learner_id == learner, table.c.id.in_(batch)))


def remove_taken_from(connection: Connection, learner: str, source_ids: Sequence[str]) -> None:
    connection.execute(delete(table).where(table.c.learner_id == learner, table.c.source_id.in_(source_ids)))


def relink(connection: Connection, learner: str, old_source: str, new_source: str) -> None:
    chosen = update(table).where(table.c.learner_id == learner, table.c.source_id == old_source)
    connection.execute(chosen.values(source_id=new_source))


def rename(connection: Connection, learner: str, old_id: str, new_id: str) -> None:
    chosen = update(table).where(table.c.learner_id == learner, table.c.id == old_id)
    connection.execute(chosen.values(id=new_id))
    hand_on(connection, learner, old_id, new_id)


def hand_on(connection: Connection, learner: str, old_successor: str, new_successor: str) -> None:
    chosen = update(table).where(table.c.learner_id == learner, table.c.successor_id == old_successor)
    connection.execute(chosen.values(successor_id=new_successor))

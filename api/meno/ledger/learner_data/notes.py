"""Notes, which go with the exchange that they were taken from."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from sqlalchemy import Connection

from meno.core import fields
from meno.core.errors import ConflictError
from meno.core.records import Record
from meno.core.vocabulary import MAX_NOTES
from meno.ledger import tables
from meno.ledger.erasure_log import note_erasure
from meno.ledger.learner_data.declaration import Arrival, LearnerData, id_after_merge
from meno.ledger.queries import exchanges, notes
from meno.ledger.records import Exchange, Note, new_id


class NoteRecord(Record):
    id: fields.Id | None = None
    text: fields.NoteText
    source_id: fields.Id | None = None
    created_at: fields.Moment | None = None


def _add(arrival: Arrival, arriving: Sequence[Note]) -> int:
    connection, learner = arrival.connection, arrival.learner
    present = notes.every(connection, learner)
    notes.remove(connection, learner, [note.id for note in present if note.text in arrival.outdated])
    kept = [note for note in present if note.text not in arrival.outdated]
    ids, texts, added = {note.id for note in kept}, {note.text for note in kept}, 0
    for note in arriving:
        if note.id not in ids and note.text not in texts and note.text not in arrival.outdated:
            ids.add(note.id)
            texts.add(note.text)
            notes.add(connection, learner, note)
            added += 1
    if arrival.limited and added and len(ids) > MAX_NOTES:
        raise ConflictError(f"notes: together with those already here, there would be over {MAX_NOTES}.")
    return added


def note_from(record: NoteRecord, now: datetime) -> Note:
    # One that is dated in the future would win against every later import.
    return Note(record.id or new_id(), record.text, record.source_id, min(record.created_at or now, now))


def _load(arrival: Arrival, records: Sequence[NoteRecord]) -> int:
    return _add(arrival, [note_from(record, arrival.now) for record in records])


def _merge(arrival: Arrival, guest: str) -> None:
    taken = {note.id for note in notes.every(arrival.connection, arrival.learner)}
    theirs = [
        replace(note, id=id_after_merge(guest, note.id)) if note.id in taken else note
        for note in notes.every(arrival.connection, guest)
    ]
    # A recovery repeats the merge without knowing which notes lost, so it is told to delete them.
    lost = [note.id for note in theirs if note.text in arrival.outdated]
    note_erasure(arrival.connection, "note", arrival.learner, lost)
    _add(arrival, theirs)


def _forget(connection: Connection, learner: str, gone: Sequence[Exchange]) -> None:
    """A note comes from the question, so it outlasts a new answer."""
    standing = exchanges.by_ids(connection, learner, [exchange.id for exchange in gone])
    changed = [e.id for e in gone if e.id not in standing or standing[e.id].question != e.question]
    notes.remove_taken_from(connection, learner, changed)


NOTES = LearnerData(
    name="notes",
    tables=(tables.notes,),
    export=notes.every,
    record=NoteRecord,
    most=MAX_NOTES,
    arrives_with=None,
    load=_load,
    merge=_merge,
    relink=notes.relink,
    forget=_forget,
)

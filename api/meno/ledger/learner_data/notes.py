"""Notes, which go with the exchange that they were taken from."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import Annotated

from pydantic import Field
from sqlalchemy import Connection

from meno.core import fields
from meno.core.errors import ConflictError
from meno.core.records import Record
from meno.core.vocabulary import MAX_FORMER_NOTES, MAX_MESSAGE_CHARS, MAX_NOTES
from meno.ledger import tables
from meno.ledger.erasure_log import note_erasure
from meno.ledger.learner_data.declaration import Arrival, LearnerData, id_after_merge
from meno.ledger.queries import exchanges, former_notes, notes
from meno.ledger.records import Exchange, FormerNote, Note, new_id


class NoteRecord(Record):
    id: fields.Id | None = None
    text: fields.NoteText
    source_id: fields.Id | None = None
    created_at: fields.Moment | None = None


class FormerNoteRecord(Record):
    id: fields.Id
    text: fields.NoteText | None = None
    source_id: fields.Id | None = None
    created_at: fields.Moment
    ended_at: fields.Moment
    successor_id: fields.Id | None = None
    start: Annotated[int, Field(ge=0, le=MAX_MESSAGE_CHARS)] = 0
    length: Annotated[int, Field(ge=0, le=MAX_MESSAGE_CHARS)] = 0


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
    standing = {note.text: note.id for note in notes.every(connection, learner)}
    replaced = [
        FormerNote(note.id, note.text, note.source_id, note.created_at, arrival.now, standing.get(winner))
        for note in (*present, *arriving)
        if (winner := arrival.outdated.get(note.text))
    ]
    former_notes.add(connection, learner, replaced)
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


def without_their_question(connection: Connection, learner: str, gone: Sequence[Exchange]) -> list[str]:
    """A note comes from the question, so it outlasts a new answer."""
    standing = exchanges.by_ids(connection, learner, [exchange.id for exchange in gone])
    return [e.id for e in gone if e.id not in standing or standing[e.id].question != e.question]


def _forget(connection: Connection, learner: str, gone: Sequence[Exchange]) -> None:
    notes.remove_taken_from(connection, learner, without_their_question(connection, learner, gone))


def _load_former(arrival: Arrival, records: Sequence[FormerNoteRecord]) -> int:
    # One that ended in the future would outlast every later one.
    ended = [replace(FormerNote(**vars(r)), ended_at=min(r.ended_at, arrival.now)) for r in records]
    return former_notes.add(arrival.connection, arrival.learner, ended)


def _merge_former(arrival: Arrival, guest: str) -> None:
    former_notes.add(arrival.connection, arrival.learner, former_notes.every(arrival.connection, guest))


def _forget_former(connection: Connection, learner: str, gone: Sequence[Exchange]) -> None:
    former_notes.remove_taken_from(connection, learner, without_their_question(connection, learner, gone))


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
FORMER_NOTES = LearnerData(
    name="former_notes",
    tables=(tables.former_notes,),
    export=former_notes.every,
    record=FormerNoteRecord,
    most=MAX_FORMER_NOTES,
    arrives_with=None,
    load=_load_former,
    merge=_merge_former,
    relink=former_notes.relink,
    forget=_forget_former,
)

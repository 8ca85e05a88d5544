"""A learner's notes, which both tutors see in every language."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from sqlalchemy import Connection

from meno.core.errors import ConflictError, NotFoundError
from meno.core.fields import now
from meno.core.vocabulary import MAX_NOTES
from meno.ledger.database import Ledger
from meno.ledger.queries import learners, notes
from meno.ledger.records import Exchange, Note, new_id
from meno.memory.notes.claims import names, replaces
from meno.memory.notes.extraction import notes_in, withdrawn_in


def _write(connection: Connection, learner: str, note: Note) -> bool:
    """False if it is out of date already, or the notebook is full: no other note is dropped to make room."""
    present = notes.every(connection, learner)
    if any(other.created_at > note.created_at and replaces(other.text, note.text) for other in present):
        return False
    outdated = [old.id for old in present if replaces(note.text, old.text)]
    if len(present) - len(outdated) >= MAX_NOTES:
        return False
    notes.remove(connection, learner, outdated)
    notes.add(connection, learner, note)
    return True


def take_notes(connection: Connection, learner: str, exchange: Exchange) -> None:
    # A note dated in the future could never be replaced.
    said = min(exchange.created_at, now())
    for fact in withdrawn_in(exchange.question):
        earlier = (note for note in notes.every(connection, learner) if note.created_at < said)
        notes.remove(connection, learner, [note.id for note in earlier if names(fact, note.text)])
    for place, text in enumerate(notes_in(exchange.question)):
        moment = said + timedelta(microseconds=place)
        _write(connection, learner, Note(new_id(), text, exchange.id, moment))


def import_notes(ledger: Ledger, learner: str, given: Sequence[Note]) -> None:
    """Notes of one file never replace each other; against those already here, the newer wins."""
    with ledger.read() as connection:
        present = notes.every(connection, learner)
    # Comparing is slow, so it is done while nobody waits for the ledger.
    taken, wanted, outdated = {name for note in present for name in (note.id, note.text)}, [], set()
    for note in given:
        if taken.isdisjoint((note.id, note.text)):
            taken |= {note.id, note.text}
            rivals = [
                old for old in present if replaces(note.text, old.text) or replaces(old.text, note.text)
            ]
            if all(old.created_at < note.created_at for old in rivals):
                wanted.append(replace(note, created_at=min(note.created_at, now())))
                outdated |= {old.id for old in rivals}
    with ledger.write() as connection:
        learners.state(connection, learner)
        notes.remove(connection, learner, list(outdated))
        held = {note.id for note in notes.every(connection, learner)}
        if len(held | {note.id for note in wanted}) > MAX_NOTES:
            raise ConflictError(f"notes: together with those already here, there would be over {MAX_NOTES}.")
        for note in wanted:
            if note.id not in held:
                notes.add(connection, learner, note)


def _require(connection: Connection, learner: str, note_id: str) -> Note:
    for note in notes.every(connection, learner):
        if note.id == note_id:
            return note
    raise NotFoundError("There is no such note.")


class Notebook:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def every(self, learner: str) -> list[Note]:
        with self._ledger.read() as connection:
            return notes.every(connection, learner)

    def add(self, learner: str, text: str) -> Note:
        note = Note(new_id(), text, None, now())
        with self._ledger.write() as connection:
            learners.state(connection, learner)
            if not _write(connection, learner, note):
                raise ConflictError(f"You have {MAX_NOTES} notes, which is the limit. Delete one first.")
        return note

    def correct(self, learner: str, note_id: str, text: str) -> Note:
        with self._ledger.write() as connection:
            note = replace(
                _require(connection, learner, note_id), text=text, source_id=None, created_at=now()
            )
            notes.remove(connection, learner, [note_id])
            _write(connection, learner, note)
        return note

    def delete(self, learner: str, note_id: str) -> None:
        with self._ledger.write() as connection:
            notes.remove(connection, learner, [_require(connection, learner, note_id).id])

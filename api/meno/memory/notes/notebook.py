"""A learner's notes, which both tutors see in every language."""

from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import Connection

from meno.core.errors import ConflictError, NotFoundError
from meno.core.fields import now
from meno.core.vocabulary import MAX_NOTES
from meno.ledger.database import Ledger
from meno.ledger.queries import clock, learners, notes
from meno.ledger.records import Exchange, Note, new_id
from meno.memory.notes.claims import names, replaces
from meno.memory.notes.extraction import notes_in, withdrawn_in


def _write(connection: Connection, learner: str, note: Note, *, latest: bool = True) -> bool:
    """False if it is out of date already, or the notebook is full: no other note is dropped to make room.

    `latest` says that it was written just now, and so after all the others, whatever their times say.
    """
    present = notes.every(connection, learner)
    if not latest and any(
        old.created_at > note.created_at and replaces(old.text, note.text) for old in present
    ):
        return False
    outdated = [old.id for old in present if replaces(note.text, old.text)]
    if len(present) - len(outdated) >= MAX_NOTES:
        return False
    notes.remove(connection, learner, outdated)
    notes.add(connection, learner, note)
    return True


def take_notes(connection: Connection, learner: str, exchange: Exchange, *, latest: bool = False) -> None:
    present = clock.next_time(connection, learner, now())
    said = present if latest else min(exchange.created_at, present)
    for fact in withdrawn_in(exchange.question):
        earlier = (note for note in notes.every(connection, learner) if latest or note.created_at < said)
        notes.remove(connection, learner, [note.id for note in earlier if names(fact, note.text)])
    for place, text in enumerate(notes_in(exchange.question)):
        _write(
            connection, learner, Note(new_id(), text, exchange.id, said + place * clock.TICK), latest=latest
        )


def add_drawn_from(
    connection: Connection, learner: str, exchange: Exchange, texts: Sequence[str]
) -> list[Note]:
    """Notes that were read from an exchange afterwards, dated by it. Returns those that were new."""
    said, added = min(exchange.created_at, now()), []
    for place, text in enumerate(texts):
        note = Note(new_id(), text, exchange.id, said + place * clock.TICK)
        is_known = any(
            replaces(old.text, text)
            for old in notes.every(connection, learner)
            if old.source_id == exchange.id
        )
        if not is_known and _write(connection, learner, note, latest=False):
            added.append(note)
    return added


def outdated_by_meeting(own: Sequence[Note], arriving: Sequence[Note]) -> set[str]:
    """The texts that lose to a newer note of the other side. Slow, so call it outside any transaction."""
    outdated, known = set(), {note.text for note in own}
    for note in arriving:
        if note.text not in known:
            rivals = [old for old in own if replaces(note.text, old.text) or replaces(old.text, note.text)]
            wins = all(old.created_at < note.created_at for old in rivals)
            outdated |= {old.text for old in rivals} if wins else {note.text}
    return outdated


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
        with self._ledger.write() as connection:
            note = Note(new_id(), text, None, clock.next_time(connection, learner, now()))
            learners.state(connection, learner)
            if not _write(connection, learner, note):
                raise ConflictError(f"You have {MAX_NOTES} notes, which is the limit. Delete one first.")
        return note

    def correct(self, learner: str, note_id: str, text: str) -> Note:
        with self._ledger.write() as connection:
            note = replace(
                _require(connection, learner, note_id),
                text=text,
                source_id=None,
                created_at=clock.next_time(connection, learner, now()),
            )
            notes.remove(connection, learner, [note_id])
            _write(connection, learner, note)
        return note

    def delete(self, learner: str, note_id: str) -> None:
        with self._ledger.write() as connection:
            notes.remove(connection, learner, [_require(connection, learner, note_id).id])

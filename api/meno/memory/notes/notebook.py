"""A learner's notes, which both tutors see in every language."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from typing import Literal, TypeVar

from sqlalchemy import Connection

from meno.core.errors import ConflictError, InvalidError, NotFoundError
from meno.core.fields import now
from meno.core.vocabulary import MAX_NOTES
from meno.ledger.database import Ledger
from meno.ledger.queries import exchanges, former_notes, learners, notes
from meno.ledger.records import Exchange, FormerNote, Note, new_id
from meno.memory.notes.changes import NoteChanges, as_note
from meno.memory.notes.claims import replaced_by, replaces
from meno.memory.notes.clauses import TUTORS_WORDS
from meno.memory.notes.corrections import Corrections, corrections_for
from meno.memory.notes.extraction import asks_for_a_note, notes_in
from meno.search.once import reusing_results

T = TypeVar("T")

_FULL = f"You have {MAX_NOTES} notes, which is the limit. Delete one first."
_NONE_TAKEN = "No note was taken from this message. To keep it, save it as a note."
_MISSING = "There is no such note."
# A change is worked out again if another request got to the same notes first, up to this many times in all.
_TRIES = 5


class _OvertakenError(Exception):
    """Rolls back a change that no longer fits the notes."""


def take_notes(connection: Connection, learner: str, exchange: Exchange, *, latest: bool = False) -> None:
    """For outside callers. It compares within their transaction, so Meno itself uses `NoteChanges`."""
    changes = NoteChanges(lambda: nullcontext(connection), learner)
    changes.take_from(exchange, latest=latest)
    changes.write(connection)


def notices_for(message: str, present: Sequence[Note]) -> list[str]:
    """Says so when a note that the learner expects will not be taken."""
    if not (texts := notes_in(message)):
        return [_NONE_TAKEN] if asks_for_a_note(message) else []
    room = MAX_NOTES - len(present)
    if room < len(texts) and room < sum(not replaced_by(t, (n.text for n in present)) for t in texts):
        return [f"Not all of this was noted. {_FULL}"]
    return []


@reusing_results()
def outdated_by_meeting(own: Sequence[Note], arriving: Sequence[Note]) -> dict[str, str]:
    """The texts that lose to a newer note of the other side, each with the winner's.

    Slow, so call it outside any transaction.
    """
    outdated, known = dict[str, str](), {note.text for note in own}
    for note in arriving:
        if note.text not in known:
            rivals = [old for old in own if replaces(note.text, old.text) or replaces(old.text, note.text)]
            newer = [old for old in rivals if old.created_at >= note.created_at]
            outdated |= {note.text: newer[-1].text} if newer else {old.text: note.text for old in rivals}
    return outdated


def _found(changes: NoteChanges, note_id: str) -> Note | None:
    return next((note for note in changes.present if note.id == note_id), None)


def _restorable(ended: Sequence[FormerNote], note_id: str) -> FormerNote:
    for former in ended:
        if former.id == note_id and former.text:
            return former
    raise NotFoundError(_MISSING)


def _unless_full(note: Note | None) -> Note:
    if note is None:
        raise ConflictError(_FULL)
    return note


class Notebook:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def every(self, learner: str) -> list[Note]:
        with self._ledger.read() as connection:
            return notes.every(connection, learner)

    def former(self, learner: str) -> list[FormerNote]:
        with self._ledger.read() as connection:
            return former_notes.every(connection, learner)

    def corrections(self, learner: str) -> Corrections:
        with self._ledger.read() as connection:
            return corrections_for(connection, learner)

    @reusing_results()
    def _change(
        self,
        learner: str,
        work_out: Callable[[NoteChanges], T],
        finish: Callable[[Connection, T], None] | None = None,
    ) -> T:
        """`work_out` runs outside any transaction, and `finish` within the one that writes its changes."""
        for _ in range(_TRIES):
            result = work_out(changes := NoteChanges(self._ledger.read, learner))
            with suppress(_OvertakenError), self._ledger.write(learner) as connection:
                learners.state(connection, learner)
                if not changes.write(connection):
                    raise _OvertakenError
                if finish:
                    finish(connection, result)
                return result
        raise ConflictError("Your notes are being changed from somewhere else. Try again.")

    def add(self, learner: str, text: str, note_id: str | None = None) -> Note:
        def added(changes: NoteChanges) -> Note:
            if note_id and _found(changes, note_id):
                raise ConflictError("id: you already have a note with this id.")
            note = Note(note_id or new_id(), text, None, changes.next_time())
            return _unless_full(note if changes.add(note) else None)

        def free_its_id(connection: Connection, note: Note) -> None:
            """A former note may have had it, and this one will need it when it is replaced in its turn."""
            former_notes.rename(connection, learner, note.id, new_id())

        return self._change(learner, added, free_its_id if note_id else None)

    def save(self, learner: str, exchange_id: str, part: Literal["question", "answer"]) -> Note:
        """Keeps a message as a note, dated when it was written: its "tomorrow" is of that day."""

        def saved(changes: NoteChanges) -> Note:
            with self._ledger.read() as connection:
                source = exchanges.require(connection, learner, exchange_id)[1]
            message, opening = (source.question, "") if part == "question" else (source.answer, TUTORS_WORDS)
            if (text := as_note(message, opening)) == opening:
                raise InvalidError("part", "that message is empty")
            note = Note(new_id(), text, source.id, min(source.created_at, now()))
            return _unless_full(changes.add_beside(note, source))

        return self._change(learner, saved)

    def correct(self, learner: str, note_id: str, text: str) -> Note:
        def corrected(changes: NoteChanges) -> Note:
            if (old := _found(changes, note_id)) is None:
                raise NotFoundError(_MISSING)
            return changes.reword(old, text)

        return self._change(learner, corrected)

    def restore(self, learner: str, note_id: str) -> Note:
        """The note that replaced it stays too, since both may hold."""

        def restored(changes: NoteChanges) -> Note:
            former = _restorable(changes.former, note_id)
            # The old id is in the erasure log, which a recovery would repeat.
            note = Note(new_id(), former.text or "", former.source_id, former.created_at)
            return _unless_full(changes.add_beside(note))

        def take_its_place(connection: Connection, note: Note) -> None:
            _restorable(former_notes.every(connection, learner), note_id)
            former_notes.remove(connection, learner, [note_id])
            former_notes.hand_on(connection, learner, note_id, note.id)

        return self._change(learner, restored, take_its_place)

    def delete(self, learner: str, note_id: str) -> None:
        """Also for a replaced note, which can then no longer be brought back."""

        def deleted(changes: NoteChanges) -> Note | None:
            if note := _found(changes, note_id):
                changes.delete(note)
            return note

        def drop_replaced(connection: Connection, note: Note | None) -> None:
            if note is None:
                _restorable(former_notes.every(connection, learner), note_id)
                former_notes.drop_texts(connection, learner, [note_id])

        self._change(learner, deleted, drop_replaced)

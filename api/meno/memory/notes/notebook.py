"""A learner's notes, which both tutors see in every language."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import Literal

from sqlalchemy import Connection

from meno.core.errors import ConflictError, InvalidError, NotFoundError
from meno.core.fields import now
from meno.core.vocabulary import MAX_NOTE_CHARS, MAX_NOTES
from meno.ledger.database import Ledger
from meno.ledger.queries import clock, exchanges, former_notes, learners, notes
from meno.ledger.records import Exchange, FormerNote, Note, new_id
from meno.memory.notes.claims import names, repeats, replaced_by, replaces
from meno.memory.notes.clauses import TUTORS_WORDS
from meno.memory.notes.corrections import Corrections, corrections_for, place_of
from meno.memory.notes.extraction import asks_for_a_note, notes_in, withdrawn_in
from meno.search.parts import parts_of, shortened, without_boilerplate
from meno.search.subject import foreign_stop_words

_FULL = f"You have {MAX_NOTES} notes, which is the limit. Delete one first."
_NONE_TAKEN = "No note was taken from this message. To keep it, save it as a note."
_MISSING = "There is no such note."


def _as_note(message: str, opening: str = "") -> str:
    """Of a message that is too long, the sentences are kept before the code."""
    text, room = without_boilerplate(message).strip(), MAX_NOTE_CHARS - len(opening)
    return opening + shortened(text if len(text) <= room else parts_of(text).prose.strip() or text, room)


def _states_nothing(note: Note, source: Exchange) -> bool:
    """A reply or a question that was saved whole. It is no less true for ceasing to be a note."""
    if note.text != _as_note(source.question):
        return note.text.startswith(TUTORS_WORDS)
    is_asked = "?" in note.text or "\n" in note.text
    return is_asked or not (notes_in(note.text) or foreign_stop_words(note.text) is not None)


def _ended(connection: Connection, learner: str, note: Note, successor: Note | None) -> FormerNote:
    """With where its source says it, and without its text."""
    source = exchanges.by_ids(connection, learner, [note.source_id or ""]).get(note.source_id or "")
    moment, heir = (successor.created_at, successor.id) if successor else (now(), None)
    if source and _states_nothing(note, source):
        return FormerNote(note.id, None, None, note.created_at, moment, heir)
    place = place_of(note.text, source.question) if source else (0, 0)
    return FormerNote(note.id, None, note.source_id, note.created_at, moment, heir, *place)


def _replaced(connection: Connection, learner: str, note: Note, successor: Note) -> FormerNote:
    text = None if repeats(successor.text, note.text) else note.text
    return replace(_ended(connection, learner, note, successor), text=text)


def _delete(connection: Connection, learner: str, note: Note) -> None:
    notes.remove(connection, learner, [note.id])
    earlier = former_notes.every(connection, learner)
    former_notes.drop_texts(
        connection, learner, [f.id for f in earlier if f.text and repeats(f.text, note.text)]
    )
    if (former := _ended(connection, learner, note, None)).source_id:
        former_notes.add(connection, learner, [former])


def _newer_rival(note: Note, present: Sequence[Note]) -> Note | None:
    return next((n for n in present if n.created_at > note.created_at and replaces(n.text, note.text)), None)


def _write(connection: Connection, learner: str, note: Note, *, latest: bool = True) -> bool:
    """False if it is out of date already, or the notebook is full: no other note is dropped to make room.

    `latest` says that it was written just now, and so after all the others, whatever their times say.
    """
    present = notes.every(connection, learner)
    if not latest and (rival := _newer_rival(note, present)):
        former_notes.add(connection, learner, [_replaced(connection, learner, note, rival)])
        return False
    texts = replaced_by(note.text, (old.text for old in present))
    outdated = [old for old in present if old.text in texts]
    if len(present) - len(outdated) >= MAX_NOTES:
        return False
    notes.remove(connection, learner, [old.id for old in outdated])
    former_notes.add(connection, learner, [_replaced(connection, learner, old, note) for old in outdated])
    notes.add(connection, learner, note)
    return True


def take_notes(connection: Connection, learner: str, exchange: Exchange, *, latest: bool = False) -> None:
    present = clock.next_time(connection, learner, now())
    said = present if latest else min(exchange.created_at, present)
    for fact in withdrawn_in(exchange.question):
        for note in notes.every(connection, learner):
            if (latest or note.created_at < said) and names(fact, note.text):
                _delete(connection, learner, note)
    texts = notes_in(exchange.question, lambda: [note.text for note in notes.every(connection, learner)])
    for place, text in enumerate(texts):
        _write(
            connection, learner, Note(new_id(), text, exchange.id, said + place * clock.TICK), latest=latest
        )


def notices_for(message: str, present: Sequence[Note]) -> list[str]:
    """Says so when a note that the learner expects will not be taken."""
    if not (texts := notes_in(message)):
        return [_NONE_TAKEN] if asks_for_a_note(message) else []
    room = MAX_NOTES - len(present)
    if room < len(texts) and room < sum(not replaced_by(t, (n.text for n in present)) for t in texts):
        return [f"Not all of this was noted. {_FULL}"]
    return []


def _takes_up(former: FormerNote, text: str, exchange: Exchange) -> bool:
    """Whether a text may say what a former note did. A deleted one is known only by its place."""
    if former.text and repeats(former.text, text):
        return former.ended_at >= exchange.created_at
    if former.source_id != exchange.id:
        return False
    start, length = place_of(text, exchange.question)
    return not (length and former.length) or (
        start < former.start + former.length and former.start < start + length
    )


def add_drawn_from(
    connection: Connection, learner: str, exchange: Exchange, texts: Sequence[str]
) -> list[Note]:
    """Notes that were read from an exchange afterwards, dated by it. Returns those that were new.

    None brings back what the learner deleted, corrected or replaced.
    """
    said, added = min(exchange.created_at, now()), []
    ended = former_notes.every(connection, learner)
    for place, text in enumerate(texts):
        note, present = (
            Note(new_id(), text, exchange.id, said + place * clock.TICK),
            notes.every(connection, learner),
        )
        own = [old.text for old in present if old.source_id == exchange.id]
        is_known = (
            replaced_by(text, own) or any(replaces(old, text) for old in own) or _newer_rival(note, present)
        )
        if not (is_known or any(_takes_up(f, text, exchange) for f in ended)) and _write(
            connection, learner, note
        ):
            added.append(note)
    return added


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


def _require(connection: Connection, learner: str, note_id: str) -> Note:
    for note in notes.every(connection, learner):
        if note.id == note_id:
            return note
    raise NotFoundError(_MISSING)


def _next_time(connection: Connection, learner: str) -> datetime:
    learners.state(connection, learner)
    return clock.next_time(connection, learner, now())


def _add_beside(connection: Connection, learner: str, note: Note) -> Note:
    """Replaces nothing. Returns the note that says the same already, if there is one."""
    present = notes.every(connection, learner)
    if twin := next((old for old in present if repeats(note.text, old.text)), None):
        return twin
    if len(present) >= MAX_NOTES:
        raise ConflictError(_FULL)
    notes.add(connection, learner, note)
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

    def add(self, learner: str, text: str) -> Note:
        with self._ledger.write() as connection:
            note = Note(new_id(), text, None, _next_time(connection, learner))
            if not _write(connection, learner, note):
                raise ConflictError(_FULL)
        return note

    def save(self, learner: str, exchange_id: str, part: Literal["question", "answer"]) -> Note:
        """Keeps a message as a note, dated when it was written: its "tomorrow" is of that day."""
        with self._ledger.write() as connection:
            learners.state(connection, learner)
            source = exchanges.require(connection, learner, exchange_id)[1]
            message, opening = (source.question, "") if part == "question" else (source.answer, TUTORS_WORDS)
            if (text := _as_note(message, opening)) == opening:
                raise InvalidError("part", "that message is empty")
            return _add_beside(
                connection, learner, Note(new_id(), text, source.id, min(source.created_at, now()))
            )

    def correct(self, learner: str, note_id: str, text: str) -> Note:
        with self._ledger.write() as connection:
            old = _require(connection, learner, note_id)
            note = Note(old.id, text, None, _next_time(connection, learner))
            notes.remove(connection, learner, [note_id])
            if (former := _ended(connection, learner, old, note)).source_id:
                former_notes.add(connection, learner, [replace(former, id=new_id())])
            _write(connection, learner, note)
        return note

    def restore(self, learner: str, note_id: str) -> Note:
        """The note that replaced it stays too, since both may hold."""
        with self._ledger.write() as connection:
            former = next((f for f in former_notes.every(connection, learner) if f.id == note_id), None)
            if former is None or former.text is None:
                raise NotFoundError(_MISSING)
            # The old id is in the erasure log, which a recovery would repeat.
            note = _add_beside(
                connection, learner, Note(new_id(), former.text, former.source_id, former.created_at)
            )
            former_notes.remove(connection, learner, [former.id])
            former_notes.hand_on(connection, learner, former.id, note.id)
            return note

    def delete(self, learner: str, note_id: str) -> None:
        """Also for a replaced note, which can then no longer be brought back."""
        with self._ledger.write() as connection:
            if note := next((n for n in notes.every(connection, learner) if n.id == note_id), None):
                _delete(connection, learner, note)
            elif any(f.id == note_id and f.text for f in former_notes.every(connection, learner)):
                former_notes.drop_texts(connection, learner, [note_id])
            else:
                raise NotFoundError(_MISSING)

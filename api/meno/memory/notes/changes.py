"""Changes to a learner's notes. Comparing notes is slow, so they are worked out first, and written afterwards."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from datetime import datetime
from functools import cached_property

from sqlalchemy import Connection

from meno.core.attachments import without_marks
from meno.core.fields import now
from meno.core.vocabulary import MAX_NOTE_CHARS, MAX_NOTES
from meno.ledger.queries import clock, exchanges, former_notes, notes
from meno.ledger.records import Exchange, FormerNote, Note, new_id
from meno.memory.notes.claims import names, repeats, replaced_by, replaces, wording
from meno.memory.notes.clauses import TUTORS_WORDS
from meno.memory.notes.corrections import place_of
from meno.memory.notes.extraction import notes_in, withdrawn_in
from meno.search.once import reusing_results
from meno.search.parts import parts_of, shortened, without_boilerplate
from meno.search.subject import foreign_stop_words

# Of the notes that other requests wrote meanwhile, this many are compared inside the transaction, at up to
# 20 ms each. For the rest, only a repeat is noticed.
_COMPARED_LATE = 4

Reading = Callable[[], AbstractContextManager[Connection]]


def as_note(message: str, opening: str = "") -> str:
    """Of a message that is too long, the sentences are kept before the code."""
    text, room = without_marks(without_boilerplate(message)).strip(), MAX_NOTE_CHARS - len(opening)
    return opening + shortened(text if len(text) <= room else parts_of(text).prose.strip() or text, room)


def _states_nothing(note: Note, source: Exchange) -> bool:
    """A reply or a question that was saved whole. It is no less true for ceasing to be a note."""
    if note.text != as_note(source.question):
        return note.text.startswith(TUTORS_WORDS)
    is_asked = "?" in note.text or "\n" in note.text
    return is_asked or not (notes_in(note.text) or foreign_stop_words(note.text) is not None)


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


class NoteChanges:
    """Every method but `write` works on a copy of the notes, and belongs outside any transaction.

    `read` opens a short reading of the ledger. The notes taken from the exchange `without` are left out,
    because the transaction will delete them first.
    """

    def __init__(self, read: Reading, learner: str, without: str | None = None) -> None:
        self._read, self._learner, self._without = read, learner, without
        # The exchanges that new notes are taken from, which may not be stored yet.
        self._sources: dict[str, Exchange] = {}
        self._added: dict[str, Note] = {}
        self._removed: dict[str, Note] = {}
        # What was said just now, and so comes after any note that is written meanwhile.
        self._latest: set[str] = set()
        # By the id of the note that ended.
        self._ended: dict[str, FormerNote] = {}
        self._losing_text: set[str] = set()

    @cached_property
    def _before(self) -> list[Note]:
        with self._read() as connection:
            return [n for n in notes.every(connection, self._learner) if self._is_kept(n.source_id)]

    @cached_property
    def _former_before(self) -> list[FormerNote]:
        with self._read() as connection:
            return [f for f in former_notes.every(connection, self._learner) if self._is_kept(f.source_id)]

    def _is_kept(self, source_id: str | None) -> bool:
        return source_id is None or source_id != self._without

    @property
    def present(self) -> list[Note]:
        """Oldest first."""
        standing = [note for note in self._before if note.id not in self._removed]
        return sorted([*standing, *self._added.values()], key=lambda note: (note.created_at, note.id))

    @property
    def former(self) -> list[FormerNote]:
        return [*self._former_before, *self._ended.values()]

    def next_time(self) -> datetime:
        with self._read() as connection:
            return clock.next_time(connection, self._learner, now())

    def _source_of(self, note: Note) -> Exchange | None:
        if note.source_id is None or note.source_id in self._sources:
            return self._sources.get(note.source_id or "")
        with self._read() as connection:
            return exchanges.by_ids(connection, self._learner, [note.source_id]).get(note.source_id)

    def _ending(self, note: Note, successor: Note | None) -> FormerNote:
        """With where its source says it, and without its text."""
        source = self._source_of(note)
        moment, heir = (successor.created_at, successor.id) if successor else (now(), None)
        if source and _states_nothing(note, source):
            return FormerNote(note.id, None, None, note.created_at, moment, heir)
        place = place_of(note.text, source.question) if source else (0, 0)
        return FormerNote(note.id, None, note.source_id, note.created_at, moment, heir, *place)

    def _give_way(self, note: Note, successor: Note) -> None:
        text = None if repeats(successor.text, note.text) else note.text
        self._ended[note.id] = replace(self._ending(note, successor), text=text)

    def _remove(self, note: Note) -> None:
        if self._added.pop(note.id, None) is None:
            self._removed[note.id] = note

    def _newer_rival(self, note: Note) -> Note | None:
        newer = (other for other in self.present if other.created_at > note.created_at)
        return next((other for other in newer if replaces(other.text, note.text)), None)

    def add(self, note: Note, *, latest: bool = True) -> bool:
        """False if it is out of date already, or the notebook is full: no other note is dropped to make room.

        `latest` says that it was written just now, and so after all the others, whatever their times say.
        """
        if not latest and (rival := self._newer_rival(note)):
            self._give_way(note, rival)
            return False
        present = self.present
        texts = replaced_by(note.text, (old.text for old in present))
        outdated = [old for old in present if old.text in texts]
        if len(present) - len(outdated) >= MAX_NOTES:
            return False
        for old in outdated:
            self._remove(old)
            self._give_way(old, note)
        self._added[note.id] = note
        if latest:
            self._latest.add(note.id)
        return True

    def add_beside(self, note: Note, source: Exchange | None = None) -> Note | None:
        """Replaces nothing. Returns the note that says the same already if there is one, and None if full."""
        present = self.present
        if twin := next((old for old in present if repeats(note.text, old.text)), None):
            return twin
        if len(present) >= MAX_NOTES:
            return None
        if source:
            self._sources[source.id] = source
        self._added[note.id] = note
        return note

    def reword(self, old: Note, text: str) -> Note:
        note = Note(old.id, text, None, self.next_time())
        self._remove(old)
        if (former := self._ending(old, note)).source_id:
            self._ended[old.id] = replace(former, id=new_id())
        self.add(note)
        return note

    def delete(self, note: Note) -> None:
        self._remove(note)
        self._losing_text |= {f.id for f in self.former if f.text and repeats(f.text, note.text)}
        if (former := self._ending(note, None)).source_id:
            self._ended[note.id] = former

    @reusing_results()
    def take_from(self, exchange: Exchange, *, latest: bool = False) -> None:
        """What its question says of the learner, and what it asks to have forgotten."""
        facts = withdrawn_in(exchange.question)
        if not (facts or self._notes_in(exchange)):
            return
        self._sources[exchange.id] = exchange
        said = self.next_time() if latest else min(exchange.created_at, self.next_time())
        for fact in facts:
            for note in self.present:
                if (latest or note.created_at < said) and names(fact, note.text):
                    self.delete(note)
        for place, text in enumerate(self._notes_in(exchange)):
            self.add(Note(new_id(), text, exchange.id, said + place * clock.TICK), latest=latest)

    def _notes_in(self, exchange: Exchange) -> list[str]:
        return notes_in(exchange.question, lambda: [note.text for note in self.present])

    @reusing_results()
    def draw_from(self, exchange: Exchange, texts: Sequence[str]) -> list[Note]:
        """Notes that were read from an exchange afterwards, dated by it. Returns those that were new.

        None brings back what the learner deleted, corrected or replaced.
        """
        self._sources[exchange.id] = exchange
        said, added, ended = min(exchange.created_at, now()), [], self.former
        for place, text in enumerate(texts):
            note = Note(new_id(), text, exchange.id, said + place * clock.TICK)
            own = [old.text for old in self.present if old.source_id == exchange.id]
            is_known = (
                replaced_by(text, own) or any(replaces(old, text) for old in own) or self._newer_rival(note)
            )
            if not (is_known or any(_takes_up(f, text, exchange) for f in ended)) and self.add(note):
                added.append(note)
        return added

    def _lost_sources(self, connection: Connection) -> set[str]:
        """Those that were not stored after all, or have been deleted or reworded."""
        stored = exchanges.by_ids(connection, self._learner, list(self._sources))
        return {
            name
            for name, source in self._sources.items()
            if name not in stored or stored[name].question != source.question
        }

    def _overtaken(self, unseen: Sequence[Note], added: Sequence[Note]) -> list[FormerNote]:
        """Those of the notes written meanwhile that a new one repeats or replaces."""
        if not unseen:
            return []
        twins = {wording(note.text): note for note in added}
        latest = [note for note in added if note.id in self._latest]
        ended = []
        for place, old in enumerate(reversed(unseen)):
            rivals = (note for note in latest if place < _COMPARED_LATE and replaces(note.text, old.text))
            twin = twins.get(wording(old.text))
            if heir := twin or next(rivals, None):
                text = None if twin else old.text
                ended.append(
                    FormerNote(old.id, text, old.source_id, old.created_at, heir.created_at, heir.id)
                )
        return ended

    @reusing_results()
    def write(self, connection: Connection) -> bool:
        """After its exchanges. False if some of it was left undone, because of what others changed meanwhile."""
        if not (self._added or self._removed or self._ended or self._losing_text):
            return True
        learner, held = self._learner, notes.every(connection, self._learner)
        # Nothing is written about what is gone, since that could bring back text that was erased.
        gone = {note.id for note in set(self._removed.values()).difference(held)}
        lost = self._lost_sources(connection)
        # A caller may choose a note's id, and another request may have taken it meanwhile.
        barred = gone | {note.id for note in held if note.id not in self._removed}
        added = [n for n in self._added.values() if n.id not in barred and n.source_id not in lost]
        seen = {note.id for note in self._before}
        overtaken = self._overtaken([note for note in held if note.id not in seen], added)
        removed = [*(name for name in self._removed if name not in gone), *(f.id for f in overtaken)]
        added = added[: max(0, MAX_NOTES - len(held) + len(removed))]
        ended = [f for name, f in self._ended.items() if name not in gone and f.source_id not in lost]
        if removed:
            notes.remove(connection, learner, removed)
        former_notes.add(connection, learner, [*ended, *overtaken])
        former_notes.drop_texts(connection, learner, sorted(self._losing_text))
        for note in added:
            notes.add(connection, learner, note)
        return not gone and len(added) == len(self._added)

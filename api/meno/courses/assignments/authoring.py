"""An instructor's work on assignments: writing, publishing, withdrawing and deleting them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Annotated, Any

from pydantic import Field
from sqlalchemy import Connection

from meno.core import fields
from meno.core.errors import ConflictError, InvalidError, NotFoundError
from meno.courses.access import as_instructor, require_open
from meno.courses.assignments.matching import embedded
from meno.ledger.learner_data.attempts import MAX_MISCONCEPTIONS
from meno.ledger.queries import answer_keys, assignments
from meno.ledger.queries.answer_keys import AnswerKey
from meno.ledger.queries.assignments import State, Stored
from meno.ledger.records import new_id
from meno.memory.system import Memory
from meno.practice.assigned import Sheet
from meno.practice.catalogue import Mistake, Text

MAX_ASSIGNMENTS = 200


class WrittenMistake(Mistake):
    answer: Text = Field("", description="Code that makes the mistake.")


class Written(Sheet):
    """An assignment as its instructors have it, with the answer key."""

    reference: Text = ""
    explanation: Text = ""
    wrong: Annotated[tuple[WrittenMistake, ...], Field(max_length=MAX_MISCONCEPTIONS)] = ()
    due_at: fields.Moment | None = None


@dataclass(frozen=True)
class Saved:
    stored: Stored
    written: Written


def _sheet_of(written: Written) -> dict[str, Any]:
    """Fields are taken by the sheet's own list, so that a new one is secret until it is listed there."""
    shown: dict[str, Any] = dict.fromkeys(Sheet.model_fields, True)
    shown["wrong"] = {"__all__": set(Mistake.model_fields)}
    return written.model_dump(mode="json", include=shown)


def _key_of(written: Written) -> AnswerKey:
    return AnswerKey(written.reference, written.explanation, [mistake.answer for mistake in written.wrong])


def _saved(connection: Connection, stored: Stored) -> Saved:
    key = answer_keys.of(connection, stored.id)
    pairs = zip(stored.sheet["wrong"], key.wrong_answers, strict=True)
    secret = {
        "reference": key.reference,
        "explanation": key.explanation,
        "wrong": [mistake | {"answer": answer} for mistake, answer in pairs],
    }
    return Saved(stored, Written.model_validate({**stored.sheet, **secret, "due_at": stored.due_at}))


def _require_whole(written: Written) -> None:
    if not written.story.strip():
        raise InvalidError("story", "a published assignment needs its task")
    if not written.tests:
        raise InvalidError("tests", "a published assignment needs at least one test")
    if written.reference and written.reference in f"{written.starter}\n{written.story}":
        raise InvalidError(
            "reference", "learners would see it, since the task or the starter code holds all of it"
        )


def _find(connection: Connection, course_id: str, assignment_id: str) -> Stored:
    stored = assignments.find(connection, assignment_id)
    if stored is None or stored.course_id != course_id:
        raise NotFoundError("There is no such assignment.")
    return stored


class Authoring:
    """For one instructor in one course. Every step checks again that they are one."""

    def __init__(self, memory: Memory, instructor: str, course_id: str) -> None:
        self._memory, self._ledger, self._instructor, self._course_id = (
            memory,
            memory.ledger,
            instructor,
            course_id,
        )
        with self._ledger.read() as connection:
            self.course = as_instructor(connection, instructor, course_id)

    def _may_write(self, connection: Connection) -> None:
        require_open(as_instructor(connection, self._instructor, self._course_id))

    def _columns(self, written: Written) -> dict[str, Any]:
        """With no concepts given, those that the task's words show are taken."""
        curriculum = self._memory.curriculum
        if unknown := [name for name in written.concepts if name not in curriculum.concepts]:
            raise InvalidError("concepts", f"the curriculum has no {unknown[0]!r}")
        found = written.concepts or curriculum.topics(
            f"{written.title}\n{written.story}", "", written.language
        )
        sheet = _sheet_of(written) | {"concepts": list(found)}
        return {"sheet": sheet, "due_at": written.due_at, **embedded(self._memory.embedder, sheet)}

    def read(self, assignment_id: str) -> Saved:
        with self._ledger.read() as connection:
            return _saved(connection, _find(connection, self._course_id, assignment_id))

    def create(self, every: Sequence[Written], now: datetime, *, publish: bool = False) -> list[Saved]:
        """All of them, or none."""
        for written in every if publish else ():
            _require_whole(written)
        state: State = "published" if publish else "draft"
        new = [
            Stored(
                id=new_id(),
                course_id=self._course_id,
                state=state,
                # They keep the order that they came in.
                created_at=now + timedelta(microseconds=place),
                revision=1,
                **self._columns(one),
            )
            for place, one in enumerate(every)
        ]
        with self._ledger.write(self._course_id) as connection:
            self._may_write(connection)
            if assignments.count(connection, self._course_id) + len(new) > MAX_ASSIGNMENTS:
                raise ConflictError(f"A course can have {MAX_ASSIGNMENTS} assignments. Delete one first.")
            for stored, written in zip(new, every, strict=True):
                assignments.add(connection, stored)
                answer_keys.put(connection, stored.id, _key_of(written))
            return [_saved(connection, stored) for stored in new]

    def edit(
        self, assignment_id: str, written: Written, revision: int | None, *, publish: bool = False
    ) -> Saved:
        """`revision` is the one that the edit began from. Learners' work stands as it is."""
        columns = self._columns(written)
        with self._ledger.write(self._course_id) as connection:
            self._may_write(connection)
            stored = _find(connection, self._course_id, assignment_id)
            if revision not in (None, stored.revision):
                raise ConflictError("This assignment has been changed elsewhere since you opened it.")
            columns |= {"state": "published" if publish else stored.state, "revision": stored.revision + 1}
            if columns["state"] == "published":
                _require_whole(written)
            assignments.change(connection, assignment_id, **columns)
            answer_keys.put(connection, assignment_id, _key_of(written))
            return _saved(connection, replace(stored, **columns))

    def set_published(self, assignment_id: str, *, published: bool) -> Saved:
        with self._ledger.write(self._course_id) as connection:
            self._may_write(connection)
            saved = _saved(connection, _find(connection, self._course_id, assignment_id))
            if published:
                _require_whole(saved.written)
            hidden: State = "draft" if saved.stored.state == "draft" else "withdrawn"
            stored = replace(saved.stored, state="published" if published else hidden)
            assignments.change(connection, assignment_id, state=stored.state)
            return replace(saved, stored=stored)

    def delete(self, assignment_id: str) -> None:
        """Learners keep their attempts. It runs alone, since it unlinks every member's."""
        with self._ledger.write() as connection:
            self._may_write(connection)
            assignments.remove(connection, _find(connection, self._course_id, assignment_id).id)

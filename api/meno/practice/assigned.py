"""A course's assignment as its learners' code loads it: an exercise that has no reference."""

from datetime import datetime
from typing import Annotated, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, model_validator
from sqlalchemy import Connection

from meno.core.errors import ConflictError, NotFoundError
from meno.core.fields import DifficultyName, Lowered, length, one_line
from meno.core.languages import normalise_language
from meno.core.runs import MAX_EXAMPLES
from meno.core.vocabulary import DEFAULT_DIFFICULTY
from meno.ledger.learner_data.attempts import MAX_MISCONCEPTIONS
from meno.ledger.queries import assignments, attempts, courses
from meno.ledger.queries.assignments import ASSIGNMENT, Stored
from meno.ledger.queries.attempts import Attempt
from meno.memory.curriculum import MOST_TOPICS
from meno.practice.catalogue import MAX_TITLE_CHARS, Case, Files, Mistake, Table, Text

_AsNamed = BeforeValidator(lambda name: normalise_language(name[:64]) if isinstance(name, str) else name)


class Sheet(Table):
    """All of an assignment but its answer key. Only a draft may lack a task or tests."""

    title: Annotated[str, length(MAX_TITLE_CHARS, 1), BeforeValidator(one_line)]
    language: Annotated[Literal["python", "javascript"], _AsNamed] = "python"
    # Predicting and ordering are left out: the one is marked by its reference, and the other shows it.
    kind: Annotated[Literal["write", "fix"], Lowered] = "write"
    level: DifficultyName = DEFAULT_DIFFICULTY
    concepts: Annotated[tuple[Annotated[str, length(40), Lowered], ...], Field(max_length=MOST_TOPICS)] = ()
    story: Text = ""
    starter: Text = ""
    tests: Annotated[tuple[Case, ...], Field(max_length=MAX_EXAMPLES)] = ()
    files: Files = Field(default_factory=dict)
    wrong: Annotated[tuple[Mistake, ...], Field(max_length=MAX_MISCONCEPTIONS)] = ()

    @model_validator(mode="after")
    def _hangs_together(self) -> Self:
        if self.files and self.language != "python":
            raise ValueError("only a Python assignment can have files")
        if any((mistake.test or 0) > len(self.tests) for mistake in self.wrong):
            raise ValueError("a common mistake names a test that the assignment does not have")
        return self


class Assignment(Sheet):
    # Both are in the answer key, which nothing in this package reads.
    reference: ClassVar[str] = ""
    explanation: ClassVar[str] = ""

    # As attempts and the routes for exercises name it.
    id: str
    course_id: str
    due_at: datetime | None

    @classmethod
    def of(cls, stored: Stored) -> Self:
        return cls(
            id=ASSIGNMENT + stored.id, course_id=stored.course_id, due_at=stored.due_at, **stored.sheet
        )

    @property
    def assignment_id(self) -> str:
        return self.id.removeprefix(ASSIGNMENT)


def find(connection: Connection, learner: str, item_id: str) -> Assignment | None:
    """Members have it while it is published. Instructors can try any that has tests."""
    stored = assignments.find(connection, item_id.removeprefix(ASSIGNMENT))
    member = stored and courses.membership(connection, learner, stored.course_id)
    if not (stored and member and stored.sheet["tests"]):
        return None
    return Assignment.of(stored) if stored.state == "published" or member.role == "instructor" else None


def attempt_at(connection: Connection, learner: str, item: Assignment) -> Attempt | None:
    """A member has one, which stays solved once it is."""
    return attempts.last(connection, learner, assignments.made_here(learner, item.assignment_id))


def keep(
    connection: Connection, learner: str, item: Assignment, attempt: Attempt, failed: str | None
) -> None:
    """Stores the attempt where the course counts it. `failed` is the label of a test that has just failed."""
    member = courses.membership(connection, learner, item.course_id)
    if not (member and assignments.find(connection, item.assignment_id)):
        raise NotFoundError("There is no such exercise.")
    if member.course.archived_at:
        raise ConflictError("This course is archived, so work on its assignments is no longer recorded.")
    # The browser names the test, so only a label that the instructor wrote is believed.
    labels = {case.label for case in item.tests}
    earlier = assignments.failed_tests(connection, learner, item.assignment_id)
    tests = [
        label for label in (*(one for one in earlier if one != failed), failed) if label and label in labels
    ]
    # This replaces the attempt's row, and the link goes with the old one.
    attempts.put(connection, learner, attempt)
    assignments.link(connection, learner, item.course_id, item.assignment_id, attempt.id, tests)

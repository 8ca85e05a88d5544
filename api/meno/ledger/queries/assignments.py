"""Assignments without their answer keys, and members' work on them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, delete, func, insert, select, update

from meno.core.vocabulary import AttemptOutcome
from meno.ledger.erasure_log import note_overwrite
from meno.ledger.tables import attempts
from meno.ledger.tables.assignments import assignment_attempts, assignments
from meno.ledger.tables.courses import courses, members

# An attempt names an assignment by this, and then its id.
ASSIGNMENT = "assignment:"
State = Literal["draft", "published", "withdrawn"]


@dataclass(frozen=True, kw_only=True)
class Stored:
    id: str
    course_id: str
    state: State
    # A `Sheet` of practice/assigned.py.
    sheet: Mapping[str, Any]
    due_at: datetime | None
    created_at: datetime
    revision: int
    model: str
    vector: bytes

    @property
    def title(self) -> str:
        return str(self.sheet["title"])

    def is_open(self, now: datetime) -> bool:
        return self.state == "published" and (self.due_at is None or now <= self.due_at)


@dataclass(frozen=True, kw_only=True)
class Work:
    """One member's work on one assignment. Its only words are the instructor's."""

    assignment_id: str
    member_id: str
    outcome: AttemptOutcome
    started_at: datetime
    # Once it is solved, this is when.
    updated_at: datetime
    failures: int
    hints: int
    misconceptions: Sequence[str]
    failed_tests: Sequence[str]
    concepts: Sequence[str]


_STORED = select(*assignments.c[tuple(field.name for field in fields(Stored))]).order_by(
    assignments.c.due_at.is_(None), *assignments.c["due_at", "created_at", "id"]
)
_linked = assignment_attempts.c
_WORK = (
    select(
        *_linked["assignment_id", "failed_tests"],
        members.c.id.label("member_id"),
        *attempts.c["outcome", "started_at", "updated_at", "failures", "hints", "misconceptions", "concepts"],
    )
    .join_from(assignment_attempts, attempts)
    .join_from(assignment_attempts, members)
)


def _where(connection: Connection, *conditions: ColumnElement[bool]) -> list[Stored]:
    return [Stored(**row._asdict()) for row in connection.execute(_STORED.where(*conditions))]


def find(connection: Connection, assignment_id: str) -> Stored | None:
    return next(iter(_where(connection, assignments.c.id == assignment_id)), None)


def of_course(connection: Connection, course_id: str) -> list[Stored]:
    """Drafts too. The first due comes first."""
    return _where(connection, assignments.c.course_id == course_id)


def published_for(connection: Connection, learner: str) -> list[Stored]:
    """In the courses that they learn in, and that are not archived."""
    theirs = (
        select(members.c.course_id)
        .join_from(members, courses)
        .where(
            members.c.learner_id == learner, members.c.role != "instructor", courses.c.archived_at.is_(None)
        )
    )
    return _where(connection, assignments.c.course_id.in_(theirs), assignments.c.state == "published")


def count(connection: Connection, course_id: str) -> int:
    return connection.scalar(select(func.count()).where(assignments.c.course_id == course_id)) or 0


def add(connection: Connection, new: Stored) -> None:
    connection.execute(insert(assignments).values(vars(new)))


def change(connection: Connection, assignment_id: str, **values: Any) -> None:
    connection.execute(update(assignments).where(assignments.c.id == assignment_id).values(values))
    note_overwrite(connection)


def remove(connection: Connection, assignment_id: str) -> None:
    connection.execute(delete(assignments).where(assignments.c.id == assignment_id))
    note_overwrite(connection)


def work_in(connection: Connection, course_id: str) -> list[Work]:
    """Of the course's learners, and not of its instructors. Whoever has not begun has none."""
    query = _WORK.where(_linked.course_id == course_id, members.c.role == "learner")
    return [Work(**row._asdict()) for row in connection.execute(query)]


def work_of(connection: Connection, learner: str) -> dict[str, Work]:
    """By assignment."""
    rows = connection.execute(_WORK.where(_linked.learner_id == learner))
    return {row.assignment_id: Work(**row._asdict()) for row in rows}


def _link(learner: str, assignment_id: str) -> tuple[ColumnElement[bool], ...]:
    return _linked.learner_id == learner, _linked.assignment_id == assignment_id


def made_here(learner: str, assignment_id: str) -> ColumnElement[bool]:
    """A condition on attempts."""
    return attempts.c.id.in_(select(_linked.attempt_id).where(*_link(learner, assignment_id)))


def failed_tests(connection: Connection, learner: str, assignment_id: str) -> list[str]:
    return connection.scalar(select(_linked.failed_tests).where(*_link(learner, assignment_id))) or []


def link(
    connection: Connection,
    learner: str,
    course_id: str,
    assignment_id: str,
    attempt_id: str,
    failed: list[str],
) -> None:
    values = {"course_id": course_id, "assignment_id": assignment_id, "attempt_id": attempt_id}
    connection.execute(insert(assignment_attempts).values(learner_id=learner, failed_tests=failed, **values))


def hand_over(connection: Connection, guest: str, learner: str) -> None:
    """Once the account has the guest's attempts and memberships. Where both have begun, solved work wins."""
    own, guests = work_of(connection, learner), work_of(connection, guest)
    joined = set(connection.scalars(select(members.c.course_id).where(members.c.learner_id == learner)))
    for row in connection.execute(select(assignment_attempts).where(_linked.learner_id == guest)).all():
        held = own.get(row.assignment_id)
        is_better = held is None or (
            held.outcome != "solved" and guests[row.assignment_id].outcome == "solved"
        )
        if is_better and row.course_id in joined:
            connection.execute(delete(assignment_attempts).where(*_link(learner, row.assignment_id)))
            connection.execute(insert(assignment_attempts).values(row._asdict() | {"learner_id": learner}))

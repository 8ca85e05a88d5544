"""The assignments that someone can see, and how their own work on each stands."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from meno.courses.access import as_member
from meno.ledger.database import Ledger
from meno.ledger.queries import assignments
from meno.ledger.queries.assignments import ASSIGNMENT, State, Stored, Work

Status = Literal["not_started", "started", "solved", "solved_late"]


@dataclass(frozen=True, kw_only=True)
class Listed:
    id: str
    # For the routes of exercises, and for `/?exercise=`.
    exercise_id: str
    course_id: str
    title: str
    language: str
    state: State
    due_at: datetime | None
    # Published, and not past its due date.
    open: bool
    status: Status


@dataclass(frozen=True, kw_only=True)
class ListedInCourse(Listed):
    course_title: str


def status_of(stored: Stored, work: Work | None) -> Status:
    if work is None:
        return "not_started"
    if work.outcome != "solved":
        return "started"
    return "solved_late" if stored.due_at and work.updated_at > stored.due_at else "solved"


def listed(stored: Stored, work: Work | None, now: datetime) -> Listed:
    return Listed(
        id=stored.id,
        exercise_id=ASSIGNMENT + stored.id,
        course_id=stored.course_id,
        title=stored.title,
        language=stored.sheet["language"],
        state=stored.state,
        due_at=stored.due_at,
        open=stored.is_open(now),
        status=status_of(stored, work),
    )


def in_course(ledger: Ledger, learner: str, course_id: str, now: datetime) -> list[Listed]:
    with ledger.read() as connection:
        teaches = as_member(connection, learner, course_id).role == "instructor"
        every, work = assignments.of_course(connection, course_id), assignments.work_of(connection, learner)
    return [listed(one, work.get(one.id), now) for one in every if teaches or one.state == "published"]


def set_for(ledger: Ledger, learner: str, now: datetime) -> list[ListedInCourse]:
    """In all the courses that they learn in."""
    with ledger.read() as connection:
        every, work = assignments.published_for(connection, learner), assignments.work_of(connection, learner)
        titles = {
            course_id: as_member(connection, learner, course_id).course.title
            for course_id in {one.course_id for one in every}
        }
    return [
        ListedInCourse(**vars(listed(one, work.get(one.id), now)), course_title=titles[one.course_id])
        for one in every
    ]

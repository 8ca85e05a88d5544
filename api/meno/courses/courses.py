"""Creating, reading, changing and deleting courses."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from sqlalchemy import Connection

from meno.core.errors import NotAllowedError
from meno.core.fields import now
from meno.courses import budget
from meno.courses.access import as_instructor, as_member, require_open
from meno.courses.codes import new_code
from meno.courses.enrolment import enrol, make_course
from meno.ledger.database import Ledger
from meno.ledger.queries import courses, members, school
from meno.ledger.queries.courses import Course, Membership, Role
from meno.ledger.records import new_id


@dataclass(frozen=True)
class Overview:
    """A course, for one of its members."""

    course: Course
    role: Role
    # The member's own, on the roster.
    name: str
    instructors: list[str]
    learners: int
    questions_left: int | None


def overview(connection: Connection, learner: str, membership: Membership) -> Overview:
    course = membership.course
    teaching = [member.name for member in members.instructors(connection, course.id)]
    own = members.of_learner(connection, course.id, learner)
    return Overview(
        course,
        membership.role,
        own.name if own else "",
        teaching,
        members.count(connection, course.id, "learner"),
        budget.left(connection, learner, course, now()),
    )


def overview_of(connection: Connection, learner: str, course_id: str) -> Overview:
    return overview(connection, learner, as_member(connection, learner, course_id))


class Courses:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def may_create(self, learner: str) -> bool:
        with self._ledger.read() as connection:
            return courses.may_create(connection, learner)

    def count(self, learner: str) -> int:
        with self._ledger.read() as connection:
            return courses.count_of(connection, learner)

    def every(self, learner: str) -> list[Overview]:
        with self._ledger.read() as connection:
            return [overview(connection, learner, one) for one in courses.memberships(connection, learner)]

    def get(self, learner: str, course_id: str) -> Overview:
        with self._ledger.read() as connection:
            return overview_of(connection, learner, course_id)

    def require_instructor(self, learner: str, course_id: str) -> Course:
        with self._ledger.read() as connection:
            return as_instructor(connection, learner, course_id)

    def create(self, learner: str, title: str, settings: Mapping[str, object]) -> Overview:
        with self._ledger.write(course_id := new_id(), learner) as connection:
            if not courses.may_create(connection, learner):
                raise NotAllowedError(
                    "Only an instructor's account can create a course. "
                    "Whoever runs this server can allow yours, with: meno instructor NAME",
                    "not_instructor",
                )
            make_course(connection, course_id, title, moment := now())
            courses.change(connection, course_id, settings)
            enrol(connection, course_id, learner, "instructor", moment)
            return overview_of(connection, learner, course_id)

    def change(
        self, learner: str, course_id: str, settings: Mapping[str, object], archived: bool | None = None
    ) -> Overview:
        """An archived course's settings change only in the request that reopens it."""
        self.require_instructor(learner, course_id)
        with self._ledger.write(course_id) as connection:
            course = as_instructor(connection, learner, course_id)
            if archived is False:
                course = replace(course, archived_at=None)
            if settings:
                require_open(course)
            archived_at = course.archived_at or (now() if archived else None)
            courses.change(connection, course_id, {**settings, "archived_at": archived_at})
            return overview_of(connection, learner, course_id)

    def renew_code(self, learner: str, course_id: str) -> Overview:
        """The old code stops working. Members stay."""
        self.require_instructor(learner, course_id)
        with self._ledger.write(course_id) as connection:
            as_instructor(connection, learner, course_id)
            courses.change(connection, course_id, {"join_code": new_code()})
            return overview_of(connection, learner, course_id)

    def delete(self, learner: str, course_id: str) -> None:
        """Its members keep their conversations, which then belong to no course."""
        # Asked first too, so that nobody else's request holds up every write.
        self.require_instructor(learner, course_id)
        with self._ledger.write() as connection:
            as_instructor(connection, learner, course_id)
            courses.remove(connection, course_id)

    def stop_teaching(self, learner: str) -> None:
        """Before an erasure, which runs beside others' writes and so must not delete their rows."""
        with self._ledger.read() as connection:
            teaches = any(one.role == "instructor" for one in courses.memberships(connection, learner))
            taught_last = school.left_without_instructor(connection, learner)
        if teaches or taught_last:
            with self._ledger.write() as connection:
                courses.stop_teaching(connection, learner)

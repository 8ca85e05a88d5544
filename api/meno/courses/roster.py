"""Joining and leaving a course, and what its instructors do with the roster."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from sqlalchemy import Connection

from meno.core.errors import ConflictError, NotAllowedError, NotFoundError
from meno.core.fields import now
from meno.courses.access import as_instructor, as_member, require_open
from meno.courses.codes import read_code
from meno.courses.courses import Overview, overview_of
from meno.courses.enrolment import MAX_MEMBERS, change_role, enrol, require_another_instructor
from meno.ledger.database import Ledger
from meno.ledger.queries import courses, credentials, members
from meno.ledger.queries.courses import Course, Role, acts_as
from meno.ledger.queries.members import Member, Removal

_NOT_ON_ROSTER = "There is no such person in this course."


@dataclass(frozen=True)
class Invitation:
    """What a code is for, and how its holder stands with that course."""

    course: Course
    instructors: list[str]
    role: Role | None
    removed: bool


def _course_with(connection: Connection, code: str) -> Course:
    if course := courses.by_code(connection, read_code(code)):
        return course
    raise NotFoundError("No course has that code. Check it, or ask your instructor whether it has changed.")


def _member(connection: Connection, instructor: str, course_id: str, member_id: str) -> Member:
    as_instructor(connection, instructor, course_id)
    if member := members.by_id(connection, course_id, member_id):
        return member
    raise NotFoundError(_NOT_ON_ROSTER)


def _removal(connection: Connection, instructor: str, course_id: str, member_id: str) -> Removal:
    as_instructor(connection, instructor, course_id)
    for removal in members.removed(connection, course_id):
        if removal.id == member_id:
            return removal
    raise NotFoundError("Nobody of that id has been removed from this course.")


class Roster:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def preview(self, learner: str | None, code: str) -> Invitation:
        with self._ledger.read() as connection:
            course = _course_with(connection, code)
            own = members.of_learner(connection, course.id, learner) if learner else None
            return Invitation(
                course,
                [member.name for member in members.instructors(connection, course.id)],
                acts_as(own.role) if own else None,
                learner is not None and members.is_removed(connection, course.id, learner),
            )

    def join(self, learner: str, code: str, name: str | None) -> Overview:
        """Joining again changes nothing."""
        with self._ledger.read() as connection:
            course_id = _course_with(connection, code).id
        with self._ledger.write(course_id, learner) as connection:
            course = _course_with(connection, code)
            if not courses.membership(connection, learner, course_id):
                require_open(course)
                if not (course.guests or credentials.login_of(connection, learner)):
                    raise NotAllowedError(
                        "This course takes no guests. Sign in, or create an account.", "needs_account"
                    )
                enrol(connection, course_id, learner, "learner", now(), name)
            return overview_of(connection, learner, course_id)

    @contextmanager
    def _changing_own(self, learner: str, course_id: str) -> Iterator[tuple[Connection, Member]]:
        # Asked first too, so that an outsider's request takes no lock of the course's.
        with self._ledger.read() as connection:
            as_member(connection, learner, course_id)
        with self._ledger.write(course_id, learner) as connection:
            if (member := members.of_learner(connection, course_id, learner)) is None:
                raise NotFoundError(_NOT_ON_ROSTER)
            yield connection, member

    def rename(self, learner: str, course_id: str, name: str) -> Overview:
        with self._changing_own(learner, course_id) as (connection, _):
            members.rename(connection, course_id, learner, name)
            return overview_of(connection, learner, course_id)

    def leave(self, learner: str, course_id: str) -> None:
        with self._changing_own(learner, course_id) as (connection, member):
            require_another_instructor(connection, course_id, member)
            members.remove(connection, course_id, learner)

    def people(self, instructor: str, course_id: str) -> tuple[list[Member], list[Removal]]:
        with self._ledger.read() as connection:
            as_instructor(connection, instructor, course_id)
            return members.every(connection, course_id), members.removed(connection, course_id)

    @contextmanager
    def _changing(
        self, instructor: str, course_id: str, member_id: str
    ) -> Iterator[tuple[Connection, Member]]:
        with self._ledger.read() as connection:
            learner = _member(connection, instructor, course_id, member_id).learner_id
        with self._ledger.write(course_id, learner) as connection:
            member = _member(connection, instructor, course_id, member_id)
            # A merge has handed the membership to an account, whose lock this write does not hold.
            if member.learner_id != learner:
                raise ConflictError("The roster changed a moment ago. Try again.")
            yield connection, member

    def set_role(self, instructor: str, course_id: str, member_id: str, role: Role) -> Member:
        with self._changing(instructor, course_id, member_id) as (connection, member):
            if role == "learner":
                require_another_instructor(connection, course_id, member)
            change_role(connection, course_id, member, role, now())
        return replace(member, role=role)

    def remove(self, instructor: str, course_id: str, member_id: str) -> None:
        with self._changing(instructor, course_id, member_id) as (connection, member):
            if member.learner_id == instructor:
                raise ConflictError("You cannot remove yourself. Leave the course instead.")
            members.remove(connection, course_id, member.learner_id)
            # Beyond this many they are only put out, and it takes a new code to keep them out.
            if len(members.removed(connection, course_id)) < MAX_MEMBERS:
                members.add_removal(connection, course_id, Removal(member.id, member.learner_id, member.name))

    def readmit(self, instructor: str, course_id: str, member_id: str) -> Member:
        """As a learner. Their earlier conversations stay out of the course."""
        with self._ledger.read() as connection:
            removal = _removal(connection, instructor, course_id, member_id)
        with self._ledger.write(course_id, removal.learner_id) as connection:
            if _removal(connection, instructor, course_id, member_id) != removal:
                raise ConflictError("The roster changed a moment ago. Try again.")
            members.drop_removal(connection, course_id, removal.learner_id)
            return enrol(connection, course_id, removal.learner_id, "learner", now(), removal.name)

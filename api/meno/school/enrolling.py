"""Puts the person of a launch in its course, with the role that the platform gives them now."""

from sqlalchemy import Connection

from meno.core.errors import ConflictError, NotAllowedError
from meno.core.fields import now
from meno.courses import enrolment
from meno.courses.access import require_open
from meno.ledger.database import Ledger
from meno.ledger.queries import courses, members, school
from meno.ledger.queries.courses import Course, StoredRole
from meno.ledger.queries.members import Member
from meno.ledger.records import new_id
from meno.school.launches import Context, Launch


class NotEnrolledError(Exception):
    """The person has an account, but no place in the course. The message tells them why."""


def _course(connection: Connection, course_id: str, context: Context, role: StoredRole | None) -> Course:
    if course := courses.by_id(connection, course_id):
        return course
    if role != "instructor":
        raise NotEnrolledError(
            "Your instructor has not opened Meno in this course yet. Once they have, use the same link again."
        )
    course = enrolment.make_course(connection, course_id, context.title, now())
    courses.change(connection, course_id, {"guests": False})
    school.link_course(connection, context.key, course_id)
    return course


def _follow_role(connection: Connection, course_id: str, member: Member, role: StoredRole | None) -> None:
    """Even the last instructor steps down, since a student must not keep the answer keys."""
    if role:
        enrolment.change_role(connection, course_id, member, role, now())
    else:
        members.remove(connection, course_id, member.learner_id)
    if member.role == "instructor" and not members.instructors(connection, course_id):
        school.set_last_instructor(connection, course_id, member.learner_id)


def _admit(connection: Connection, course: Course, learner: str, role: StoredRole, name: str) -> None:
    if role != "instructor":
        require_open(course)
    elif not members.instructors(connection, course.id):
        # Nobody is left who could let a removed instructor back in.
        members.drop_removal(connection, course.id, learner)
    enrolment.enrol(connection, course.id, learner, role, now(), name)


def _place(connection: Connection, course: Course, learner: str, launch: Launch) -> None:
    try:
        if member := members.of_learner(connection, course.id, learner):
            _follow_role(connection, course.id, member, launch.role)
            # The platform has begun to share names. One that the person chose in Meno stays.
            if launch.identity.name and member.name == launch.identity.stand_in_name:
                members.rename(connection, course.id, learner, launch.identity.name)
        elif launch.role:
            _admit(connection, course, learner, launch.role, launch.identity.name)
    except (ConflictError, NotAllowedError) as error:
        raise NotEnrolledError(str(error)) from None
    if launch.role == "instructor":
        school.set_last_instructor(connection, course.id, None)


def enrol(ledger: Ledger, learner: str, launch: Launch, context: Context) -> str:
    """Returns the course's id. The first instructor to arrive makes the course."""
    with ledger.read() as connection:
        known = school.course_of(connection, context.key)
    course_id = known or new_id()
    with ledger.write(context.key, course_id, learner) as connection:
        is_settled = school.course_of(connection, context.key) == known
        if is_settled and (known or launch.role):
            _place(connection, _course(connection, course_id, context, launch.role), learner, launch)
    if not is_settled:
        # The course was made or deleted meanwhile, so this write held the lock of another id.
        return enrol(ledger, learner, launch, context)
    if launch.role is None:
        raise NotEnrolledError("Your school lists you as neither a student nor an instructor of this course.")
    return course_id

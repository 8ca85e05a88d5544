"""Making a course, and putting people in it and out of it, within the caller's transaction.

Each needs `ledger.write(course_id, learner)`. None asks who is calling: `courses.py` and `roster.py` do.
"""

from datetime import datetime

from sqlalchemy import Connection

from meno.core.errors import ConflictError, NotAllowedError
from meno.core.fields import plain_line
from meno.courses.codes import new_code
from meno.ledger.queries import courses, credentials, learners, members
from meno.ledger.queries.courses import MAX_COURSES, Course, StoredRole, acts_as
from meno.ledger.queries.members import Member
from meno.ledger.records import new_id

MAX_MEMBERS = 5000
MAX_INSTRUCTORS = 100
MAX_TITLE_CHARS = 200
MAX_NAME_CHARS = 100


def make_course(connection: Connection, course_id: str, title: str, now: datetime) -> Course:
    """It has nobody in it yet: `enrol` its instructor in the same transaction."""
    course = Course(
        id=course_id, title=plain_line(title, MAX_TITLE_CHARS), join_code=new_code(), created_at=now
    )
    courses.add(connection, course)
    return course


def _require_can_teach(connection: Connection, course_id: str, *, guest: bool) -> None:
    if guest:
        raise ConflictError("A guest cannot be an instructor. They need to create an account first.")
    if len(members.instructors(connection, course_id)) >= MAX_INSTRUCTORS:
        raise ConflictError(f"This course has {MAX_INSTRUCTORS} instructors, which is the limit.")


def require_another_instructor(connection: Connection, course_id: str, member: Member) -> None:
    if member.role == "instructor" and len(members.instructors(connection, course_id)) == 1:
        raise ConflictError(
            "A course needs an instructor. Make someone else one first, or archive or delete the course."
        )


def enrol(
    connection: Connection,
    course_id: str,
    learner: str,
    role: StoredRole,
    now: datetime,
    name: str | None = None,
) -> Member:
    """Whoever is a member already stays as they are. The name is by default the account's."""
    if member := members.of_learner(connection, course_id, learner):
        return member
    learners.state(connection, learner)
    if members.is_removed(connection, course_id, learner):
        raise NotAllowedError(
            "An instructor has removed you from this course. Only they can let you back in.", "removed"
        )
    if members.count(connection, course_id) >= MAX_MEMBERS:
        raise ConflictError(f"This course has {MAX_MEMBERS:,} members, which is the limit.")
    if courses.count_of(connection, learner) >= MAX_COURSES:
        raise ConflictError(f"One person can be in {MAX_COURSES} courses at most. Leave or delete one first.")
    login, member_id = credentials.login_of(connection, learner), new_id()
    if role == "instructor":
        _require_can_teach(connection, course_id, guest=login is None)
    usual = login.name if login else f"Guest {member_id[-4:].upper()}"
    member = Member(member_id, learner, role, plain_line(name, MAX_NAME_CHARS) or usual, now, login is None)
    members.add(connection, course_id, member)
    return member


def change_role(
    connection: Connection, course_id: str, member: Member, role: StoredRole, now: datetime
) -> None:
    """What they did as a learner counts again once they are one. What they did as an instructor never does."""
    if acts_as(role) == acts_as(member.role):
        return
    if role == "instructor":
        _require_can_teach(connection, course_id, guest=member.guest)
    else:
        members.forget_work(connection, course_id, member.learner_id)
    members.set_role(connection, course_id, member.learner_id, role, now)

"""The one place that says whether a course exists, and what someone may do in it."""

from sqlalchemy import Connection

from meno.core.errors import ConflictError, NotFoundError
from meno.ledger.queries import courses
from meno.ledger.queries.courses import Course, Membership

_NO_COURSE = "There is no such course, or you are not in it."


def as_member(connection: Connection, learner: str, course_id: str) -> Membership:
    if found := courses.membership(connection, learner, course_id):
        return found
    raise NotFoundError(_NO_COURSE)


def as_instructor(connection: Connection, learner: str, course_id: str) -> Course:
    found = as_member(connection, learner, course_id)
    if found.role != "instructor":
        raise NotFoundError("Only the course's instructors have this.")
    return found.course


def require_open(course: Course) -> Course:
    if course.archived_at:
        raise ConflictError("This course is archived. It can be read, and takes nothing new.")
    return course

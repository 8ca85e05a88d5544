"""Courses, their settings and their rosters."""

from flask import Blueprint, Response, jsonify

from meno.core.fields import now
from meno.courses.budget import renews_at
from meno.courses.courses import Overview
from meno.ledger.queries.courses import acts_as
from meno.ledger.queries.members import Member
from meno.memory.documents import Document, plain
from meno.web.context import accepts, known_credential, learner, open_to_all, returns, service
from meno.web.models.course_requests import (
    CodeBody,
    CourseChangeBody,
    JoinBody,
    NewCourseBody,
    RoleBody,
    RosterNameBody,
)
from meno.web.models.course_responses import (
    AnyCourse,
    CourseList,
    CoursePreview,
    JoinedCourse,
    People,
    RosterEntry,
    TaughtCourse,
)

blueprint = Blueprint("courses", __name__, url_prefix="/api/courses")


def _course_document(seen: Overview) -> Document:
    """The model decides what a role is shown."""
    known = vars(seen.course) | vars(seen) | {"renews_at": renews_at(now())}
    model = TaughtCourse if seen.role == "instructor" else JoinedCourse
    return plain({name: known[name] for name in model.model_fields})


def _member_document(member: Member) -> Document:
    known = vars(member) | {"role": acts_as(member.role), "you": member.learner_id == learner()}
    return plain({name: known[name] for name in RosterEntry.model_fields})


@blueprint.get("")
@returns(CourseList)
def every() -> Response:
    """The sender's courses, in either role: newest first, and archived ones last."""
    courses = service().courses
    return jsonify(
        courses=[_course_document(seen) for seen in courses.every(learner())],
        may_create=courses.may_create(learner()),
    )


@blueprint.post("")
@accepts(NewCourseBody)
@returns(TaughtCourse, 201)
def create(given: NewCourseBody) -> tuple[Response, int]:
    """Create a course. The account needs `meno instructor NAME`."""
    return jsonify(_course_document(service().courses.create(learner(), given.title, given.settings()))), 201


@blueprint.post("/preview")
@open_to_all
@accepts(CodeBody)
@returns(CoursePreview)
def preview(given: CodeBody) -> Response:
    """What a join code is for. It needs no session, and changes nothing."""
    found = service().roster.preview(learner() if known_credential() else None, given.code)
    course = found.course
    return jsonify(
        code=course.join_code,
        title=course.title,
        instructors=found.instructors,
        language=course.language,
        strict_only=course.strict_only,
        daily_questions=course.daily_questions,
        guests=course.guests and service().settings.guests,
        archived=course.archived_at is not None,
        removed=found.removed,
        role=found.role,
        id=course.id if found.role else None,
    )


@blueprint.post("/join")
@accepts(JoinBody)
@returns(AnyCourse)
def join(given: JoinBody) -> Response:
    """Join a course as a learner. Joining again changes nothing."""
    return jsonify(_course_document(service().roster.join(learner(), given.code, given.name)))


@blueprint.get("/<course_id>")
@returns(AnyCourse)
def read(course_id: str) -> Response:
    """A course. Only its instructors get the join code and the instructions."""
    return jsonify(_course_document(service().courses.get(learner(), course_id)))


@blueprint.patch("/<course_id>")
@accepts(CourseChangeBody)
@returns(TaughtCourse)
def change(given: CourseChangeBody, course_id: str) -> Response:
    """Change a course's settings, or archive or reopen it."""
    changed = service().courses.change(learner(), course_id, given.settings("title"), given.archived)
    return jsonify(_course_document(changed))


@blueprint.delete("/<course_id>")
@returns(None, 204)
def delete(course_id: str) -> Response:
    """Delete a course, with its materials and assignments. Learners keep their conversations."""
    service().courses.delete(learner(), course_id)
    return Response(status=204)


@blueprint.post("/<course_id>/code")
@returns(TaughtCourse)
def renew_code(course_id: str) -> Response:
    """Replace the join code. Members stay."""
    return jsonify(_course_document(service().courses.renew_code(learner(), course_id)))


@blueprint.patch("/<course_id>/me")
@accepts(RosterNameBody)
@returns(AnyCourse)
def rename(given: RosterNameBody, course_id: str) -> Response:
    """Change the sender's name on the roster."""
    return jsonify(_course_document(service().roster.rename(learner(), course_id, given.name)))


@blueprint.delete("/<course_id>/me")
@returns(None, 204)
def leave(course_id: str) -> Response:
    """Leave a course, and every figure of it. The sender keeps their conversations."""
    service().roster.leave(learner(), course_id)
    return Response(status=204)


@blueprint.get("/<course_id>/members")
@returns(People)
def people(course_id: str) -> Response:
    """The roster, and those who were removed. For instructors."""
    members, removed = service().roster.people(learner(), course_id)
    return jsonify(
        members=[_member_document(member) for member in members],
        removed=[{"id": removal.id, "name": removal.name} for removal in removed],
    )


@blueprint.patch("/<course_id>/members/<member_id>")
@accepts(RoleBody)
@returns(RosterEntry)
def set_role(given: RoleBody, course_id: str, member_id: str) -> Response:
    """Make a member with an account an instructor, or a learner again."""
    return jsonify(_member_document(service().roster.set_role(learner(), course_id, member_id, given.role)))


@blueprint.delete("/<course_id>/members/<member_id>")
@returns(None, 204)
def remove(course_id: str, member_id: str) -> Response:
    """Remove a member. No join code lets them back in."""
    service().roster.remove(learner(), course_id, member_id)
    return Response(status=204)


@blueprint.post("/<course_id>/removed/<removed_id>/readmit")
@returns(RosterEntry)
def readmit(course_id: str, removed_id: str) -> Response:
    """Put someone who was removed back on the roster, as a learner."""
    return jsonify(_member_document(service().roster.readmit(learner(), course_id, removed_id)))

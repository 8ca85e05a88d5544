"""A course's assignments. Learners work on them through the routes for exercises."""

from typing import Annotated, Any

from flask import Blueprint, Response, jsonify, request
from pydantic import BaseModel, Field, model_validator

from meno.core.fields import now
from meno.courses.assignments import files, listing
from meno.courses.assignments.authoring import Authoring, Saved, Written
from meno.courses.assignments.listing import Listed, ListedInCourse
from meno.ledger.queries.assignments import State
from meno.memory.documents import Document, record_document
from meno.practice.marking import program_of
from meno.web.context import accepts, learner, raw_body, returns, service, validated
from meno.web.models.practice_responses import ExerciseProgram
from meno.web.models.requests import RequestModel, Zoned
from meno.web.rendering.markdown import render_answer

blueprint = Blueprint("assignments", __name__, url_prefix="/api")
_ALL = "/courses/<course_id>/assignments"
_ONE = f"{_ALL}/<assignment_id>"


class AssignmentBody(RequestModel, Written):
    publish: bool = Field(False, description="Otherwise a new one is a draft, and any other stays as it is.")
    revision: Annotated[int, Field(ge=1)] | None = Field(
        None, description="The one that an edit began from. If it is no longer the latest, the answer is 409."
    )

    @model_validator(mode="before")
    @classmethod
    def _as_it_was_read(cls, data: Any) -> Any:
        """What a GET gave can be sent back. Any other unknown field is refused, as it may be a misspelt one."""
        told = AssignmentDetail.model_fields.keys() - cls.model_fields.keys()
        return {name: data[name] for name in data if name not in told} if isinstance(data, dict) else data


class AssignmentDetail(Written):
    id: str
    exercise_id: str
    course_id: str
    state: State
    open: bool
    revision: int


class CourseAssignments(BaseModel):
    assignments: list[Listed]


class OwnAssignments(BaseModel):
    assignments: list[ListedInCourse]


class UploadedAssignments(BaseModel):
    assignments: list[AssignmentDetail]
    left_out: list[str] = Field(description="The ids of its `predict` and `order` exercises.")


class AssignmentPreview(BaseModel):
    story_html: str
    program: ExerciseProgram


@blueprint.app_template_global()
def taught_concepts() -> list[tuple[str, str]]:
    """For the form's list."""
    return [(concept.id, concept.title) for concept in service().memory.curriculum.concepts.values()]


def _authoring(course_id: str) -> Authoring:
    return Authoring(service().memory, learner(), course_id)


def _detail(saved: Saved) -> Document:
    listed = record_document(listing.listed(saved.stored, None, now()))
    about = {name: value for name, value in listed.items() if name in AssignmentDetail.model_fields}
    return saved.written.model_dump(mode="json") | about | {"revision": saved.stored.revision}


@blueprint.get("/assignments")
@returns(OwnAssignments)
def mine() -> Response:
    """The published assignments of every course that the learner learns in."""
    return jsonify(
        assignments=list(map(record_document, listing.set_for(service().ledger, learner(), now())))
    )


@blueprint.get(_ALL)
@returns(CourseAssignments)
def every(course_id: str) -> Response:
    """A course's assignments, the first due first. Only instructors get those that are not published."""
    found = listing.in_course(service().ledger, learner(), course_id, now())
    return jsonify(assignments=list(map(record_document, found)))


@blueprint.post(_ALL)
@accepts(AssignmentBody)
@returns(AssignmentDetail, 201)
def create(given: AssignmentBody, course_id: str) -> tuple[Response, int]:
    """Write an assignment. A draft needs only a title."""
    (saved,) = _authoring(course_id).create([given], now(), publish=given.publish)
    return jsonify(_detail(saved)), 201


@blueprint.post(f"{_ALL}/upload")
@returns(UploadedAssignments, 201)
def upload(course_id: str) -> tuple[Response, int]:
    """Make a draft of each exercise in a TOML file, which is sent as the body."""
    authoring, zone = _authoring(course_id), validated(Zoned, request.args.to_dict()).zone
    found = files.read(raw_body(), authoring.course.language, zone)
    drafts = authoring.create(found.written, now())
    return jsonify(assignments=list(map(_detail, drafts)), left_out=found.left_out), 201


upload.__dict__.update(query_model=Zoned, takes_file=True)


@blueprint.post(f"{_ALL}/preview")
@accepts(AssignmentBody)
@returns(AssignmentPreview)
def preview(given: AssignmentBody, course_id: str) -> Response:
    """An assignment's task as learners would see it, and the program that checks it. Nothing is stored."""
    _authoring(course_id)
    return jsonify(story_html=render_answer(given.story), program=program_of(given))


@blueprint.get(_ONE)
@returns(AssignmentDetail)
def read(course_id: str, assignment_id: str) -> Response:
    """An assignment with its reference, for the course's instructors."""
    return jsonify(_detail(_authoring(course_id).read(assignment_id)))


@blueprint.get(f"{_ONE}/file")
@returns(None, also="application/toml")
def download(course_id: str, assignment_id: str) -> Response:
    """The same, as a file to edit and upload."""
    written = _authoring(course_id).read(assignment_id).written
    headers = {"Content-Disposition": f'attachment; filename="{files.id_for(written.title)}.toml"'}
    return Response(files.text_of(written), mimetype="application/toml", headers=headers)


@blueprint.put(_ONE)
@accepts(AssignmentBody)
@returns(AssignmentDetail)
def edit(given: AssignmentBody, course_id: str, assignment_id: str) -> Response:
    """Replace an assignment's content. What learners have solved stays solved."""
    return jsonify(
        _detail(_authoring(course_id).edit(assignment_id, given, given.revision, publish=given.publish))
    )


@blueprint.post(f"{_ONE}/publish")
@returns(AssignmentDetail)
def publish(course_id: str, assignment_id: str) -> Response:
    """Show an assignment to the course's learners. The server runs no code, so it checks no reference."""
    return jsonify(_detail(_authoring(course_id).set_published(assignment_id, published=True)))


@blueprint.post(f"{_ONE}/withdraw")
@returns(AssignmentDetail)
def withdraw(course_id: str, assignment_id: str) -> Response:
    """Hide an assignment from learners, and keep their results."""
    return jsonify(_detail(_authoring(course_id).set_published(assignment_id, published=False)))


@blueprint.delete(_ONE)
@returns(None, 204)
def delete(course_id: str, assignment_id: str) -> Response:
    """Delete an assignment and its results. Learners keep their own attempts."""
    _authoring(course_id).delete(assignment_id)
    return Response(status=204)

"""A learner's problems, and the brief that is drawn from them."""

from flask import Blueprint, Response, jsonify

from meno.core.fields import now
from meno.ledger.learner_data.problems import Correction
from meno.tutor.prompt import SMALL_PROMPT
from meno.web.context import accepts, learner, returns, service
from meno.web.documents import brief_parts, problem_detail, problem_document
from meno.web.models.learning_responses import Brief, ProblemDetail, ProblemPage, ProblemSummary
from meno.web.models.requests import BriefArguments, ProblemsArguments

blueprint = Blueprint("problems", __name__, url_prefix="/api")


@blueprint.get("/problems")
@accepts(ProblemsArguments)
@returns(ProblemPage)
def latest(given: ProblemsArguments) -> Response:
    """List problems, the one last worked on first. `q` searches their titles and what was said."""
    casebook = service().casebook
    found, cursor = casebook.latest(
        learner(), given.limit, given.cursor, given.q, given.concept, given.outcome, given.filter
    )
    return jsonify(
        problems=list(map(problem_document, found)), next=cursor, filing=casebook.is_behind(learner())
    )


@blueprint.get("/problems/<id:problem_id>")
@returns(ProblemDetail)
def read(problem_id: str) -> Response:
    """One problem, with its exchanges."""
    return jsonify(problem_detail(*service().casebook.read(learner(), problem_id)))


@blueprint.patch("/problems/<id:problem_id>")
@accepts(Correction)
@returns(ProblemSummary)
def correct(given: Correction, problem_id: str) -> Response:
    """Mark a problem solved or open, or correct any part of its summary."""
    changes = given.model_dump(mode="json", exclude_none=True)
    return jsonify(problem_document(service().casebook.correct(learner(), problem_id, changes)))


@blueprint.delete("/problems/<id:problem_id>")
@returns(None, 204)
def delete(problem_id: str) -> Response:
    """Delete a problem, its memories and the notes taken from them."""
    service().casebook.delete(learner(), problem_id)
    return Response(status=204)


@blueprint.post("/problems/<id:problem_id>/reflect")
@returns(None, 202)
def reflect(problem_id: str) -> Response:
    """Have the model summarise a problem, in the background. A 409 if reflection is off."""
    service().casebook.read(learner(), problem_id)
    service().reflector.ask(learner(), problem_id)
    return Response(status=202)


@blueprint.get("/brief")
@accepts(BriefArguments)
@returns(Brief)
def brief(given: BriefArguments) -> Response:
    """What the tutor is told about the learner at the start of a conversation, and where to resume."""
    moment, budget = now().astimezone(given.zone), service().model.budget
    text, resume = service().tutor.brief(learner(), given.language, moment)
    return jsonify(
        text=text,
        parts=brief_parts(text, moment),
        shortened=budget.prompt < SMALL_PROMPT,
        resume=resume and problem_document(resume),
    )

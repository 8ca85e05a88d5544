"""Exercises, rematches and today's practice."""

from typing import Annotated

from flask import Blueprint, Response, jsonify

from meno.core import fields
from meno.core.fences import fenced
from meno.core.fields import Cleaned, NotBlank, length, now
from meno.core.runs import Run
from meno.core.vocabulary import MAX_WORK_CHARS
from meno.memory.documents import Document, plain, record_document
from meno.practice.assigned import Assignment
from meno.practice.desk import Opened
from meno.practice.marking import Item, program_of
from meno.practice.rematches import Rematch
from meno.practice.today import Plan, plan
from meno.web.context import accepts, learner, returns, service
from meno.web.models.practice_responses import Checked, CurrentAttempt, ExerciseDetail, Exercises
from meno.web.models.requests import RequestModel, Zoned
from meno.web.rendering.markdown import render_answer, render_question

blueprint = Blueprint("practice", __name__, url_prefix="/api")


class ExercisesArguments(RequestModel):
    language: fields.Language | None = None


class PlanArguments(Zoned):
    language: fields.Language | None = None


class AnswerBody(RequestModel):
    answer: Annotated[str, length(MAX_WORK_CHARS, 1), Cleaned, NotBlank]
    run: Run | None = None


def _summary(item: Item, state: str) -> Document:
    named = {name: getattr(item, name) for name in ("id", "kind", "title", "language", "level", "concepts")}
    return named | {"state": state}


def _code_html(code: str, language: str) -> str:
    return render_answer(fenced(code, language)) if code else ""


def _solution(item: Item) -> Document:
    return {
        "reference": item.reference,
        "reference_html": _code_html(item.reference, "text" if item.kind == "predict" else item.language),
        "explanation_html": render_answer(item.explanation),
    }


def _detail(opened: Opened) -> Document:
    item, attempt, concepts = opened.item, opened.attempt, service().memory.curriculum.concepts
    hidden = dict.fromkeys(("reference", "reference_html", "explanation_html"))
    return _summary(item, attempt.outcome if attempt else "new") | {
        "concept_titles": [concepts[name].title for name in item.concepts if name in concepts],
        "story": item.story,
        "story_html": (render_question if item.kind == "rematch" else render_answer)(item.story),
        "starter": item.starter,
        "starter_html": _code_html(item.starter, item.language),
        "files": dict(item.files),
        "program": program_of(item),
        **plain({"failure": item.failure if isinstance(item, Rematch) else None}),
        "attempt": attempt and plain({name: getattr(attempt, name) for name in CurrentAttempt.model_fields}),
        **(_solution(item) if opened.is_over and not isinstance(item, Assignment) else hidden),
        **(
            plain({"course_id": item.course_id, "due_at": item.due_at})
            if isinstance(item, Assignment)
            else {}
        ),
    }


@blueprint.get("/exercises")
@accepts(ExercisesArguments)
@returns(Exercises)
def every(given: ExercisesArguments) -> Response:
    """All exercises, or those of one language, in teaching order."""
    states = service().practice.states(learner())
    found = service().practice.catalogue.for_language(given.language)
    return jsonify(exercises=[_summary(exercise, states.get(exercise.id, "new")) for exercise in found])


@blueprint.get("/exercises/<id:item_id>")
@returns(ExerciseDetail)
def read(item_id: str) -> Response:
    """An exercise, rematch or assignment. A reference comes once it is over, and an assignment's never."""
    return jsonify(_detail(service().practice.item(learner(), item_id, now())))


@blueprint.post("/exercises/<id:item_id>/check")
@accepts(AnswerBody)
@returns(Checked)
def check(given: AnswerBody, item_id: str) -> Response:
    """Record an answer, with its run unless it is a prediction."""
    verdict = service().practice.check(learner(), item_id, given.answer, given.run, moment := now())
    wrong, attempt = verdict.misconception, verdict.opened.attempt
    if verdict.correct and attempt and attempt.updated_at == moment and attempt.conversation_id:
        service().casebook.solve_latest(learner(), attempt.conversation_id)
    return jsonify(
        correct=verdict.correct,
        misconception=wrong and {"name": wrong.misconception, "hint": wrong.hint},
        exercise=_detail(verdict.opened),
    )


@blueprint.post("/exercises/<id:item_id>/give-up")
@returns(ExerciseDetail)
def give_up(item_id: str) -> Response:
    """End the attempt, and see the reference."""
    return jsonify(_detail(service().practice.give_up(learner(), item_id, now())))


@blueprint.get("/practice")
@accepts(PlanArguments)
@returns(Plan)
def today(given: PlanArguments) -> Response:
    """Today's ten minutes: due rematches and cards, then new exercises, each with its reason."""
    parts, moment = service(), now().astimezone(given.zone)
    found = plan(parts.memory, parts.practice, parts.reviewing, learner(), given.language, moment)
    return jsonify(record_document(found))

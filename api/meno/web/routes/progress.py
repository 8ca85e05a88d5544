"""Progress, and disputes of mastery."""

from typing import Annotated

from flask import Blueprint, Response, jsonify
from pydantic import BaseModel, Field

from meno.core import fields
from meno.core.fields import Lowered, now
from meno.learning.disputing import dispute
from meno.learning.progress import progress
from meno.ledger.queries.disputes import Stance
from meno.memory.documents import plain
from meno.web.context import accepts, learner, returns, service
from meno.web.models.progress_responses import ProgressReport
from meno.web.models.requests import Zoned

blueprint = Blueprint("progress", __name__, url_prefix="/api/progress")


class ProgressArguments(Zoned):
    language: fields.Language | None = None


class DisputeBody(BaseModel):
    language: fields.Language
    concept: Annotated[fields.Id, Lowered]
    stance: Annotated[Stance | None, Lowered] = Field(description="Null withdraws the dispute.")


@blueprint.get("")
@accepts(ProgressArguments)
@returns(ProgressReport)
def report(given: ProgressArguments) -> Response:
    """What was gained, activity, mastery with its evidence, what recurs, clusters, and what to learn next."""
    return jsonify(plain(progress(service().memory, learner(), given.language, now().astimezone(given.zone))))


@blueprint.put("/dispute")
@accepts(DisputeBody)
@returns(None, 204)
def set_dispute(given: DisputeBody) -> Response:
    """Say that a concept is known, or shaky, whatever its score. Later attempts outweigh this."""
    dispute(service().memory, learner(), given.language, given.concept, given.stance, now())
    return Response(status=204)

"""A learner's memories."""

from flask import Blueprint, Response, jsonify

from meno.fields import now
from meno.ledger.filters import Filter
from meno.memory.documents import memory_document, result_document
from meno.memory.recall import Query
from meno.web.context import body, learner, service
from meno.web.request_models import SearchBody

blueprint = Blueprint("memories", __name__, url_prefix="/api/memories")


@blueprint.post("/search")
def search() -> Response:
    who, given = learner(), body(SearchBody)
    query = Query(
        text=given.query,
        limit=given.limit or Query.limit,
        filter=Filter(agent_type=given.agent_type, language=given.language),
        min_similarity=given.min_similarity,
        now=now().astimezone(given.zone),
    )
    return jsonify(results=[result_document(found) for found in service().memory.recall.search(who, query)])


@blueprint.get("/<id:memory_id>")
def read(memory_id: str) -> Response:
    return jsonify(memory_document(service().memory.store.get(learner(), memory_id)))


@blueprint.delete("/<id:memory_id>")
def delete(memory_id: str) -> Response:
    service().memory.store.delete(learner(), memory_id)
    return Response(status=204)

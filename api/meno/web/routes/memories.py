"""A learner's memories."""

from collections.abc import Sequence
from dataclasses import asdict

from flask import Blueprint, Response, jsonify

from meno.core.errors import QuotaError
from meno.core.fields import now
from meno.ledger.records import Exchange
from meno.memory.documents import Document, memory_document, record_document, result_document
from meno.memory.forgetting import Rule, forget
from meno.memory.library import Summary
from meno.memory.lifecycle import current_importance
from meno.memory.recall.search import Query, Recalled
from meno.transfer.importing import exchange_from
from meno.transfer.records import ExchangeRecord
from meno.web.attached import render_message
from meno.web.context import accepts, learner, returns, service
from meno.web.documents import problem_title
from meno.web.models.requests import EditBody, FeedbackBody, ForgetBody, RecentArguments, RunsBody, SearchBody
from meno.web.models.responses import Forgotten, ListedMemory, MemoryDetail, MemoryPage, SearchResults
from meno.web.rendering.markdown import render_answer

blueprint = Blueprint("memories", __name__, url_prefix="/api/memories")


def _documents(found: Sequence[Exchange | Recalled]) -> list[Document]:
    """With what depends on the moment of asking."""
    tiers, moment, documents = service().memory.library.tiers(learner()), now(), []
    exchanges = [item.exchange if isinstance(item, Recalled) else item for item in found]
    problems = service().casebook.of(learner(), exchanges)
    for item, exchange in zip(found, exchanges, strict=True):
        documents.append(
            (result_document(item) if isinstance(item, Recalled) else memory_document(item))
            | problem_title(exchange, problems)
            | {
                "tier": tiers.tier(exchange),
                "current_importance": round(current_importance(exchange, moment), 2),
            }
        )
    return documents


def _related(exchange: Exchange) -> Sequence[Recalled]:
    """Finding them takes embedding, but a memory can still be read when that quota is used up."""
    try:
        service().learner_quotas.require(learner(), "embedding")
    except QuotaError:
        return ()
    return service().memory.library.related(learner(), exchange)


@blueprint.post("/search")
@accepts(SearchBody)
@returns(SearchResults)
def search(given: SearchBody) -> Response:
    """Search by meaning and by words, best first."""
    query = Query(
        text=given.query,
        limit=given.limit,
        filter=given.filter,
        min_similarity=given.min_similarity,
        floor=given.floor,
        distinct=given.distinct,
        now=now().astimezone(given.zone),
    )
    return jsonify(results=_documents(service().memory.recall.search(learner(), query)))


@blueprint.get("")
@blueprint.get("/recent")
@accepts(RecentArguments)
@returns(MemoryPage)
def recent(given: RecentArguments) -> Response:
    """List memories, newest first."""
    page = service().memory.library.recent(learner(), given.filter, given.limit, given.cursor)
    return jsonify(results=_documents(page.exchanges), next=page.cursor)


@blueprint.post("")
@accepts(ExchangeRecord)
@returns(ListedMemory, 201)
def store(given: ExchangeRecord) -> tuple[Response, int]:
    """Store one exchange without asking the tutor."""
    memory = service().memory
    stored = memory.store.add(learner(), exchange_from(memory.store, given), latest=given.created_at is None)
    return jsonify(_documents([stored])[0]), 201


@blueprint.post("/forget")
@accepts(ForgetBody)
@returns(Forgotten)
def forget_old(given: ForgetBody) -> Response:
    """Preview forgetting old, unimportant memories; with `preview: false`, forget them."""
    rule = Rule(given.older_than_days, None if given.any_importance else given.importance_below)
    result = forget(service().ledger, learner(), rule, now(), preview=given.preview)
    return jsonify(
        preview=given.preview,
        count=result.count,
        examples=_documents(result.examples),
        notes=[record_document(note) for note in result.notes],
    )


@blueprint.get("/<id:memory_id>")
@returns(MemoryDetail)
def read(memory_id: str) -> Response:
    """One memory, with those related to it."""
    exchange = service().memory.store.get(learner(), memory_id)
    own, *related = _documents([exchange, *_related(exchange)])
    shown = {
        "question_html": render_message(exchange.question),
        "answer_html": render_answer(exchange.answer),
    }
    return jsonify(own | shown | {"related": related})


@blueprint.patch("/<id:memory_id>")
@accepts(EditBody)
@returns(ListedMemory)
def edit(given: EditBody, memory_id: str) -> Response:
    """Pin, tag, rate or reword a memory."""
    edited = service().memory.store.edit(learner(), memory_id, given.model_dump(exclude_none=True))
    return jsonify(_documents([edited])[0])


@blueprint.put("/<id:memory_id>/feedback")
@accepts(FeedbackBody)
@returns(ListedMemory)
def feedback(given: FeedbackBody, memory_id: str) -> Response:
    """Mark an answer helpful or not, which moves it up or down in recall."""
    return jsonify(
        _documents([service().memory.store.edit(learner(), memory_id, {"helpful": given.helpful})])[0]
    )


@blueprint.put("/<id:memory_id>/runs")
@accepts(RunsBody)
@returns(ListedMemory)
def record_runs(given: RunsBody, memory_id: str) -> Response:
    """Say what happened when the code of a memory was run."""
    stored = service().memory.store.record_runs(learner(), memory_id, given.run, given.checks)
    return jsonify(_documents([stored])[0])


@blueprint.delete("/<id:memory_id>")
@returns(None, 204)
def delete(memory_id: str) -> Response:
    """Delete a memory, and any note taken from it."""
    service().tutor.running.cancel(learner(), "exchange", memory_id)
    service().memory.store.delete(learner(), memory_id)
    return Response(status=204)


@blueprint.get("/summary")
@returns(Summary)
def summary() -> Response:
    """Counts by tier, tutor, language, kind, mood, tag and topic."""
    return jsonify(asdict(service().memory.library.summary(learner())))

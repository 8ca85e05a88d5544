"""Asking the tutor."""

from collections.abc import Generator
from contextlib import closing
from functools import partial

from flask import Blueprint, Response, jsonify
from werkzeug.exceptions import ClientDisconnected

from meno.core.fields import now
from meno.core.vocabulary import DEFAULT_AGENT_TYPE, DEFAULT_DIFFICULTY, DEFAULT_LANGUAGE
from meno.ledger.records import Exchange, new_id
from meno.memory.documents import record_document
from meno.memory.failed_code import failed_fix
from meno.memory.wording.traits import with_traits
from meno.programs.finding import TURNS_READ, Said, program_for
from meno.search.code_language import language_to_offer
from meno.tutor.avoiding import is_checked
from meno.tutor.context import Ask
from meno.tutor.offers import Offer
from meno.tutor.practising import tested_program
from meno.tutor.turn import Done, Started, TurnEvent
from meno.web.client import Client, client
from meno.web.context import accepts, learner, open_to_all, prefers, returns, service
from meno.web.event_stream import event_response
from meno.web.models.requests import (
    AvoidBody,
    ChatBody,
    LanguageBody,
    OfferBody,
    ProgramBody,
    StopBody,
    TriedReplyBody,
)
from meno.web.models.responses import (
    ChatReply,
    CheckedEntries,
    FailedBlock,
    FoundProgram,
    LanguageHint,
    Offered,
)
from meno.web.models.status_responses import ModelDocument
from meno.web.turn_stream import notes_seen, turn_document, turn_frames

blueprint = Blueprint("chat", __name__, url_prefix="/api")

# How far back a declined switch of language is looked for.
_DECLINED_TURNS = 100


def _stepping_aside(events: Generator[TurnEvent], asker: Client) -> Generator[TurnEvent]:
    """By its first event a turn has its prompt, and only waits for the model."""
    with closing(events):
        first = next(events)
        asker.step_aside()
        yield first
        yield from events


@blueprint.post("/chat")
@accepts(ChatBody)
@returns(ChatReply, also="text/event-stream")
def send(given: ChatBody) -> Response:
    """Ask the tutor. With `Accept: text/event-stream`, the reply streams."""
    streamed = prefers("text/event-stream")
    choices = given.model_dump(exclude={"timezone", "request_id", "history", "pictures"})
    choices |= {"run": given.run, "failed_fix": given.failed_fix}
    choices["history"] = [(turn.question, turn.answer) for turn in given.history]
    choices["pictures"] = {picture.id: picture.image for picture in given.pictures}
    events = service().tutor.answer(
        learner(), Ask(**choices, request_id=given.request_id or new_id(), zone=given.zone, watched=streamed)
    )
    events = _stepping_aside(events, asker := client())
    problems_of = partial(service().casebook.of, learner())
    if streamed:
        return event_response(turn_frames(given.message, events, problems_of))
    seen = {}
    with closing(events):
        for happened in events:
            if isinstance(happened, Started):
                seen = notes_seen(happened)
            if isinstance(happened, Done):
                return jsonify(turn_document(happened, problems_of) | seen)
            # A plain JSON reply writes nothing until the end, so a hang-up has to be looked for.
            if asker.left.is_set():
                break
    raise ClientDisconnected


@blueprint.post("/chat/language")
@accepts(LanguageBody)
@returns(LanguageHint)
def check_language(given: LanguageBody) -> Response:
    """Whether a message has code in another language than the chosen one. Nothing is stored."""
    chosen, earlier = given.language or DEFAULT_LANGUAGE, []
    if given.conversation_id:
        so_far = service().memory.history.transcript(learner(), given.conversation_id, limit=_DECLINED_TURNS)
        chosen = given.language or so_far.conversation.language
        earlier = [turn.exchange for turn in so_far.turns]
    return jsonify(suggested_language=language_to_offer(given.message, chosen, earlier))


@blueprint.post("/chat/program")
@accepts(ProgramBody)
@returns(FoundProgram)
def find_program(given: ProgramBody) -> Response:
    """The code of a message, with its files and examples, for the page to run. Nothing is run or stored."""
    language, earlier = DEFAULT_LANGUAGE, [Said(turn.question) for turn in given.history]
    history, conversation_id, cursor = service().memory.history, given.conversation_id, None
    if given.replaces:
        replaced, cursor = history.cursor_before(learner(), given.replaces)
        conversation_id, language = replaced.conversation_id, replaced.language
    if conversation_id:
        so_far = history.transcript(learner(), conversation_id, cursor, TURNS_READ)
        language = language if given.replaces else so_far.conversation.language
        earlier = [Said(turn.exchange.question, turn.exchange.run) for turn in so_far.turns]
    program = program_for(given.message, given.language or language, earlier)
    practice, opened = service().practice, None
    if given.exercise_id:
        opened = practice.item(learner(), given.exercise_id, now())
    elif conversation_id:
        opened = practice.in_conversation(learner(), conversation_id, now())
    return jsonify(
        program=program and ((opened and tested_program(opened, program)) or record_document(program))
    )


@blueprint.post("/chat/failed-fix")
@accepts(TriedReplyBody)
@returns(FailedBlock)
def find_failed_fix(given: TriedReplyBody) -> Response:
    """Whether the runs of a reply's code show that its fix failed. Nothing is stored."""
    tried = Exchange(
        id="",
        agent_type=DEFAULT_AGENT_TYPE,
        language=DEFAULT_LANGUAGE,
        difficulty=DEFAULT_DIFFICULTY,
        created_at=now(),
        **dict(given),
    )
    failed = failed_fix(with_traits(tried, small_talk=False))
    return jsonify(block=failed and failed.block)


@blueprint.post("/chat/offer")
@accepts(OfferBody)
@returns(Offered)
def offer(given: OfferBody) -> Response:
    """The exercise that the tutor would offer this learner now. No model is asked, and nothing is stored."""
    choice = service().practice.offer(learner(), given.language or DEFAULT_LANGUAGE, now())
    return jsonify(offer=choice and vars(Offer.of(choice)))


@blueprint.post("/chat/avoid")
@accepts(AvoidBody)
@returns(CheckedEntries)
def check_avoided(given: AvoidBody) -> Response:
    """Which entries of a course's avoid-list the tutor's code can be checked for. Nothing is stored."""
    return jsonify(checked=[is_checked(entry, given.language) for entry in given.avoid])


@blueprint.post("/chat/stop")
@accepts(StopBody)
@returns(None, 204)
def stop(given: StopBody) -> Response:
    """Stop a reply, and keep what was written so far."""
    service().tutor.running.stop(learner(), given.request_id)
    return Response(status=204)


@blueprint.get("/model")
@open_to_all
@returns(ModelDocument)
def model() -> Response:
    """The language model's name and state, and whether reflection is on."""
    return jsonify(ModelDocument(**vars(service().model.status()), reflection=service().settings.reflects))

"""A learner's conversations."""

from collections.abc import Mapping, Sequence

from flask import Blueprint, Response, jsonify

from meno.core.errors import NotFoundError
from meno.learning.recurrence import Reminder, reminders
from meno.ledger.held_text import hold
from meno.ledger.records import Conversation, Problem
from meno.memory.documents import Document, memory_document, record_document
from meno.memory.history import Turn
from meno.web.attached import render_message
from meno.web.context import accepts, learner, returns, service
from meno.web.documents import problem_heading
from meno.web.models.requests import ConversationsArguments, RenameBody, TranscriptArguments
from meno.web.models.responses import ConversationPage, Transcript
from meno.web.rendering.markdown import render_answer
from meno.web.turn_stream import (
    cited_document,
    exchanges_in,
    notices_document,
    problems_seen,
    reminder_document,
)

blueprint = Blueprint("conversations", __name__, url_prefix="/api/conversations")

# A listed conversation names its first problem, and this many of its latest.
_LATEST_PROBLEMS = 3


def _shown(turn: Turn, reminder: Reminder | None, problems: Mapping[str, Problem]) -> Document:
    question, answer = render_message(turn.exchange.question), render_answer(turn.exchange.answer)
    hold(("html", turn.exchange.id), question, answer)
    return memory_document(turn.exchange) | {
        "request_id": turn.exchange.request_id,
        "question_html": question,
        "answer_html": answer,
        **problems_seen(turn, problems),
        "noted": [record_document(note) for note in turn.noted],
        "replaced_notes": [record_document(former) for former in turn.replaced],
        "reminder": reminder_document(reminder),
        **notices_document(turn.exchange),
        **cited_document(turn.cited),
    }


def _listed(
    conversation: Conversation, problems: Sequence[tuple[str, Problem]], course_id: str | None
) -> Document:
    named = [*problems[:1], *problems[1:][-_LATEST_PROBLEMS:]]
    headings = [problem_heading(problem) | {"exchange_id": first} for first, problem in named]
    return record_document(conversation) | {"problems": headings, "course_id": course_id}


@blueprint.get("/<id:conversation_id>")
@accepts(TranscriptArguments)
@returns(Transcript)
def read(given: TranscriptArguments, conversation_id: str) -> Response:
    """The latest exchanges of a conversation, oldest first."""
    service().casebook.catch_up(learner())
    found = service().memory.history.transcript(learner(), conversation_id, given.before)
    repeats = reminders(service().ledger, learner(), [turn.exchange for turn in found.turns])
    problems = service().casebook.of(learner(), exchanges_in(*found.turns))
    turns = [_shown(turn, reminder, problems) for turn, reminder in zip(found.turns, repeats, strict=True)]
    shown = {"course_id": found.course_id, "exchanges": turns, "earlier": found.earlier}
    return jsonify(record_document(found.conversation) | shown)


@blueprint.get("")
@accepts(ConversationsArguments)
@returns(ConversationPage)
def latest(given: ConversationsArguments) -> Response:
    """List conversations, latest first. `q` searches their titles and what was said."""
    service().casebook.catch_up(learner())
    found, cursor = service().memory.library.conversations(learner(), given.q, given.limit, given.cursor)
    ids = [conversation.id for conversation in found]
    problems = service().casebook.in_conversations(learner(), ids)
    courses = service().memory.history.courses_of(learner(), ids)
    listed = [_listed(one, problems[one.id], courses.get(one.id)) for one in found]
    return jsonify(conversations=listed, next=cursor)


@blueprint.patch("/<id:conversation_id>")
@accepts(RenameBody)
@returns(Conversation)
def rename(given: RenameBody, conversation_id: str) -> Response:
    """Rename a conversation."""
    return jsonify(
        record_document(service().memory.store.rename_conversation(learner(), conversation_id, given.title))
    )


@blueprint.delete("/<id:conversation_id>")
@returns(None, 204)
def delete(conversation_id: str) -> Response:
    """Delete a conversation, its memories and the notes taken from them. A reply under way goes too."""
    was_replying = service().tutor.running.cancel(learner(), "conversation", conversation_id)
    try:
        service().memory.store.delete_conversation(learner(), conversation_id)
    except NotFoundError:
        # During its first reply, the reply is all that there is of a conversation.
        if not was_replying:
            raise
    return Response(status=204)

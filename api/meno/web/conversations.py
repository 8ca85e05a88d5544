"""A learner's conversations."""

from flask import Blueprint, Response, jsonify

from meno.memory.documents import Document, memory_document, record_document, result_document
from meno.memory.history import Turn
from meno.web.context import accepts, learner, service
from meno.web.markdown import render_answer, render_question
from meno.web.request_models import TranscriptArguments

blueprint = Blueprint("conversations", __name__, url_prefix="/api/conversations")


def _shown(turn: Turn) -> Document:
    return memory_document(turn.exchange) | {
        "question_html": render_question(turn.exchange.question),
        "answer_html": render_answer(turn.exchange.answer),
        "recalled": [result_document(found) for found in turn.recalled],
        "noted": [record_document(note) for note in turn.noted],
        "notices": turn.exchange.notices,
    }


@blueprint.get("/<id:conversation_id>")
@accepts(TranscriptArguments)
def read(given: TranscriptArguments, conversation_id: str) -> Response:
    """The latest exchanges of a conversation, oldest first."""
    found = service().memory.history.transcript(learner(), conversation_id, given.before)
    turns = {"exchanges": [_shown(turn) for turn in found.turns], "earlier": found.earlier}
    return jsonify(record_document(found.conversation) | turns)

"""A learner's notes."""

from flask import Blueprint, Response, jsonify

from meno.ledger.records import Note
from meno.memory.documents import record_document
from meno.web.context import accepts, learner, returns, service
from meno.web.models.requests import NoteBody
from meno.web.models.responses import Notes

blueprint = Blueprint("notes", __name__, url_prefix="/api/notes")


@blueprint.get("")
@returns(Notes)
def every() -> Response:
    """All notes, oldest first."""
    return jsonify(notes=[record_document(note) for note in service().memory.notebook.every(learner())])


@blueprint.post("")
@accepts(NoteBody)
@returns(Note, 201)
def add(given: NoteBody) -> tuple[Response, int]:
    """Add a note. It replaces any that it repeats or contradicts."""
    return jsonify(record_document(service().memory.notebook.add(learner(), given.text))), 201


@blueprint.patch("/<id:note_id>")
@accepts(NoteBody)
@returns(Note)
def correct(given: NoteBody, note_id: str) -> Response:
    """Correct a note."""
    return jsonify(record_document(service().memory.notebook.correct(learner(), note_id, given.text)))


@blueprint.delete("/<id:note_id>")
@returns(None, 204)
def delete(note_id: str) -> Response:
    """Delete a note."""
    service().memory.notebook.delete(learner(), note_id)
    return Response(status=204)

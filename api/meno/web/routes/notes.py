"""A learner's notes."""

from flask import Blueprint, Response, jsonify
from pydantic import Field

from meno.core import fields
from meno.ledger.records import Note
from meno.memory.documents import record_document
from meno.web.context import accepts, learner, returns, service
from meno.web.models.requests import NoteBody, SavedMessageBody
from meno.web.models.responses import FormerNotes, Notes, WrittenNote

blueprint = Blueprint("notes", __name__, url_prefix="/api/notes")


class NewNoteBody(NoteBody):
    id: fields.Id | None = Field(None, description="By default, Meno chooses one. A 409 if it is taken.")


def _written(note: Note) -> Response:
    replaced = (former for former in service().memory.notebook.former(learner()) if former.gave_way_to(note))
    return jsonify(record_document(note) | {"replaced": [record_document(former) for former in replaced]})


@blueprint.get("")
@returns(Notes)
def every() -> Response:
    """All notes, oldest first."""
    return jsonify(notes=[record_document(note) for note in service().memory.notebook.every(learner())])


@blueprint.post("")
@accepts(NewNoteBody)
@returns(WrittenNote, 201)
def add(given: NewNoteBody) -> tuple[Response, int]:
    """Add a note. It replaces any that it repeats or contradicts."""
    return _written(service().memory.notebook.add(learner(), given.text, given.id)), 201


@blueprint.post("/from/<id:memory_id>")
@accepts(SavedMessageBody)
@returns(Note, 201)
def save(given: SavedMessageBody, memory_id: str) -> tuple[Response, int]:
    """Save a memory's question or answer as a note, shortened if it is too long."""
    return jsonify(record_document(service().memory.notebook.save(learner(), memory_id, given.part))), 201


@blueprint.get("/former")
@returns(FormerNotes)
def former() -> Response:
    """The notes that no longer hold. Those with a text were replaced, and can be brought back."""
    return jsonify(notes=[record_document(note) for note in service().memory.notebook.former(learner())])


@blueprint.post("/former/<id:former_id>/restore")
@returns(Note, 201)
def restore(former_id: str) -> tuple[Response, int]:
    """Bring a replaced note back, beside the one that replaced it."""
    return jsonify(record_document(service().memory.notebook.restore(learner(), former_id))), 201


@blueprint.patch("/<id:note_id>")
@accepts(NoteBody)
@returns(WrittenNote)
def correct(given: NoteBody, note_id: str) -> Response:
    """Correct a note."""
    return _written(service().memory.notebook.correct(learner(), note_id, given.text))


@blueprint.delete("/<id:note_id>")
@returns(None, 204)
def delete(note_id: str) -> Response:
    """Delete a note, or a replaced one for good. The memory that it came from stays."""
    service().memory.notebook.delete(learner(), note_id)
    return Response(status=204)

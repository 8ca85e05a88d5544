"""Asking the tutor."""

import select
import socket
from contextlib import closing

from flask import Blueprint, Response, jsonify, request
from werkzeug.exceptions import ClientDisconnected

from meno.ledger.records import new_id
from meno.memory.history import Turn
from meno.tutor.turn import Ask
from meno.web.context import body, learner, prefers, service
from meno.web.event_stream import event_response
from meno.web.request_models import ChatBody, StopBody
from meno.web.turn_stream import turn_document, turn_frames

blueprint = Blueprint("chat", __name__, url_prefix="/api")


def _client_left() -> bool:
    """A plain JSON reply writes nothing until the end, so a hang-up has to be looked for."""
    connection = request.environ.get("gunicorn.socket")
    if connection is None:
        return False
    watch = select.poll()
    watch.register(connection, select.POLLIN)
    try:
        return bool(watch.poll(0)) and not connection.recv(1, socket.MSG_PEEK)
    except OSError:
        return True


@blueprint.post("/chat")
def send() -> Response:
    who, given = learner(), body(ChatBody)
    choices = given.model_dump(exclude={"timezone", "request_id"})
    events = service().tutor.answer(
        who, Ask(**choices, request_id=given.request_id or new_id(), zone=given.zone)
    )
    if prefers("text/event-stream"):
        return event_response(turn_frames(given.message, events))
    with closing(events):
        for happened in events:
            if isinstance(happened, Turn):
                return jsonify(turn_document(happened))
            if _client_left():
                break
    raise ClientDisconnected


@blueprint.post("/chat/stop")
def stop() -> Response:
    service().tutor.running.stop(learner(), body(StopBody).request_id)
    return Response(status=204)


@blueprint.get("/model")
def model() -> Response:
    return jsonify(service().model.status())

"""Reading a file for a message, and showing the pictures that were sent."""

from flask import Blueprint, Response, jsonify, request

from meno.memory.documents import record_document
from meno.tutor.attaching import Attachment, attach
from meno.web.context import learner, raw_body, returns, service, validated
from meno.web.models.requests import AttachmentArguments

blueprint = Blueprint("attachments", __name__, url_prefix="/api")


@blueprint.post("/attachments")
@returns(Attachment)
def read() -> Response:
    """Turn a file, sent as the body, into its part of a message. Nothing is stored."""
    given = validated(AttachmentArguments, request.args.to_dict())
    sees_pictures = service().model.status().sees_pictures
    return jsonify(record_document(attach(content=raw_body(), sees_pictures=sees_pictures, **dict(given))))


read.__dict__.update(query_model=AttachmentArguments, takes_file=True)


@blueprint.get("/pictures/<picture_id>")
@returns(None, also="image/*")
def picture(picture_id: str) -> Response:
    """A picture that one of the learner's questions names."""
    image = service().memory.store.picture(learner(), picture_id)
    return Response(image.content, mimetype=image.media_type)

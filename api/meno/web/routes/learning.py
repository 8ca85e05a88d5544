"""Review cards."""

from typing import Annotated

from flask import Blueprint, Response, jsonify
from pydantic import Field

from meno.core import fields
from meno.core.fields import Lowered, NotBlank, now
from meno.core.vocabulary import Rating
from meno.learning.review import SHOWN, Face
from meno.memory.documents import Document, plain
from meno.web.context import accepts, learner, returns, service
from meno.web.models.learning_responses import CardFace, CardVerdict, DueCards
from meno.web.models.requests import RequestModel
from meno.web.rendering.markdown import render_answer, render_question

blueprint = Blueprint("learning", __name__, url_prefix="/api")


class DueArguments(RequestModel):
    limit: int = Field(SHOWN, ge=0, le=SHOWN, description="0 gives just the count.")


class RatingBody(RequestModel):
    rating: Annotated[Rating, Lowered]
    answer: fields.ReviewAnswer = ""


class AnswerBody(RequestModel):
    answer: Annotated[fields.ReviewAnswer, NotBlank]


class CardBody(RequestModel):
    front: fields.MessageText | None = None
    back: fields.MessageText | None = None


def _card(face: Face) -> Document:
    exchange, concepts = face.exchange, service().memory.curriculum.concepts
    return plain(
        {
            "id": face.card.id,
            "conversation_id": exchange.conversation_id,
            "language": exchange.language,
            "concepts": [concepts[topic].title for topic in face.concepts if topic in concepts],
            "created_at": exchange.created_at,
            "due": face.due,
            "reviews": len(face.card.reviews),
            "front": face.front,
            "back": face.back,
            "own_words": face.own_words,
            "front_html": render_question(face.front),
            "back_html": render_answer(face.back),
        }
    )


@blueprint.get("/cards")
@accepts(DueArguments)
@returns(DueCards)
def due(given: DueArguments) -> Response:
    """How many cards are due, and the first of them."""
    count, faces = service().reviewing.due(learner(), now(), given.limit)
    later = service().reviewing.next_due(learner(), now())
    shown = {"due": count, "cards": [_card(face) for face in faces], "next_due": later}
    return jsonify(plain(shown | {"feedback": service().card_feedback.is_offered}))


@blueprint.post("/cards/<id:card_id>/review")
@accepts(RatingBody)
@returns(CardFace)
def rate(given: RatingBody, card_id: str) -> Response:
    """Record the learner's answer and rating, and schedule the card."""
    return jsonify(_card(service().reviewing.rate(learner(), card_id, given.rating, given.answer, now())))


@blueprint.post("/cards/<id:card_id>/feedback")
@accepts(AnswerBody)
@returns(CardVerdict)
def feedback(given: AnswerBody, card_id: str) -> Response:
    """The model's brief feedback on a typed answer, and the rating that it suggests. Nothing is stored."""
    face = service().reviewing.face(learner(), card_id)
    return jsonify(service().card_feedback.on(learner(), face, given.answer, now()).model_dump())


@blueprint.patch("/cards/<id:card_id>")
@accepts(CardBody)
@returns(CardFace)
def edit(given: CardBody, card_id: str) -> Response:
    """Reword a card. Its exchange stays as it is."""
    return jsonify(_card(service().reviewing.edit(learner(), card_id, given.front, given.back)))


@blueprint.delete("/cards/<id:card_id>")
@returns(None, 204)
def drop(card_id: str) -> Response:
    """Drop a card for good. Its exchange stays."""
    service().reviewing.drop(learner(), card_id)
    return Response(status=204)

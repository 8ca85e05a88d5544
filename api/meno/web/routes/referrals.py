"""Sending a conversation to a course's instructors, and their inbox."""

from flask import Blueprint, Response, jsonify, url_for

from meno.core.fields import now
from meno.courses.referrals import Opened, Referrals, Standing
from meno.ledger.held_text import hold
from meno.ledger.queries.referrals import Referral
from meno.ledger.records import Exchange
from meno.memory.documents import Document, plain, record_document
from meno.web.attached import render_message
from meno.web.context import accepts, learner, returns, service
from meno.web.models.referrals import (
    ConversationReferrals,
    Inbox,
    InstructorAnswerBody,
    OpenedQuestion,
    ReferralBody,
    ReferralNews,
    SentConversations,
)
from meno.web.rendering.markdown import render_answer

blueprint = Blueprint("referrals", __name__, url_prefix="/api")


def _referrals() -> Referrals:
    return Referrals(service().ledger)


def _shown(referral: Referral) -> Document:
    named = {
        name: getattr(referral, name) for name in ("id", "note", "sent_at", "answer", "answered_at", "unread")
    }
    html = referral.answer and render_answer(referral.answer)
    return plain(named) | {"withdrawn": referral.turns is None, "answer_html": html}


def _standing(standing: Standing) -> Response:
    return jsonify(can_send=standing.can_send, referrals=[_shown(one) for one in standing.referrals])


def _turn(turn: Exchange, pictures_at: str) -> Document:
    """Only its words: nothing of what was recalled or noted."""
    question, answer = render_message(turn.question, pictures_at), render_answer(turn.answer)
    hold(("html", turn.id), question, answer)
    words = {"question": turn.question, "answer": turn.answer, "created_at": turn.created_at}
    return plain(words) | {"question_html": question, "answer_html": answer}


def _opened(opened: Opened, course_id: str) -> Response:
    pictures_at = url_for(".read", course_id=course_id, question_id=opened.question.id) + "/pictures"
    return jsonify(
        **record_document(opened.question),
        answer=opened.answer,
        turns=[_turn(turn, pictures_at) for turn in opened.turns],
        missing=opened.missing,
        earlier=[_shown(one) | {"unread": False} for one in opened.earlier],
    )


@blueprint.get("/referrals")
@returns(ReferralNews)
def news() -> Response:
    """Answers that you have not seen, and questions that wait for you as an instructor."""
    unread, waiting = _referrals().news(learner())
    return jsonify(unread=unread, waiting=waiting)


@blueprint.patch("/referrals/<id:conversation_id>")
@returns(None, 204)
def mark_read(conversation_id: str) -> Response:
    """Say that you have seen the answers in a conversation."""
    _referrals().mark_read(learner(), conversation_id)
    return Response(status=204)


@blueprint.get("/referrals/<id:conversation_id>")
@returns(ConversationReferrals)
def standing(conversation_id: str) -> Response:
    """When a conversation was sent to its course's instructors, and what they answered."""
    return _standing(_referrals().standing(learner(), conversation_id))


@blueprint.post("/referrals/<id:conversation_id>")
@accepts(ReferralBody, optional=True)
@returns(ConversationReferrals)
def send(given: ReferralBody, conversation_id: str) -> Response:
    """Send a course's conversation to its instructors, with your name, as far as it goes now."""
    return _standing(_referrals().send(learner(), conversation_id, given.note.strip(), now()))


@blueprint.delete("/referrals/<id:conversation_id>")
@returns(ConversationReferrals)
def withdraw(conversation_id: str) -> Response:
    """Take a conversation back from the instructors. Their answers stay in it."""
    return _standing(_referrals().withdraw(learner(), conversation_id))


@blueprint.get("/courses/<course_id>/answers")
@returns(SentConversations)
def sent(course_id: str) -> Response:
    """Your conversations that you sent to this course's instructors, latest first."""
    return jsonify(answers=[record_document(one) for one in _referrals().sent_by(learner(), course_id)])


@blueprint.get("/courses/<course_id>/questions")
@returns(Inbox)
def inbox(course_id: str) -> Response:
    """For instructors: the conversations that learners sent, the unanswered first."""
    questions, waiting = _referrals().inbox(learner(), course_id)
    return jsonify(questions=[record_document(one) for one in questions], waiting=waiting)


@blueprint.get("/courses/<course_id>/questions/<question_id>")
@returns(OpenedQuestion)
def read(course_id: str, question_id: str) -> Response:
    """For instructors: a conversation, as far as it went when it was sent."""
    return _opened(_referrals().open(learner(), course_id, question_id), course_id)


@blueprint.get("/courses/<course_id>/questions/<question_id>/pictures/<picture_id>")
@returns(None, also="image/*")
def picture(course_id: str, question_id: str, picture_id: str) -> Response:
    """For instructors: a picture in a conversation that was sent."""
    image = _referrals().picture(learner(), course_id, question_id, picture_id)
    return Response(image.content, mimetype=image.media_type)


@blueprint.put("/courses/<course_id>/questions/<question_id>/answer")
@accepts(InstructorAnswerBody)
@returns(OpenedQuestion)
def answer(given: InstructorAnswerBody, course_id: str, question_id: str) -> Response:
    """For instructors: answer in the learner's conversation, or correct the answer."""
    return _opened(_referrals().answer(learner(), course_id, question_id, given.answer, now()), course_id)

"""A learner sends one conversation to a course's instructors, and gets their answer in it.

No text is copied. A turn that is deleted or reworded after it was sent is therefore no longer shown.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection

from meno.core.errors import ConflictError, NotFoundError
from meno.courses.access import as_instructor, as_member, require_open
from meno.documents import Image
from meno.ledger.database import Ledger
from meno.ledger.queries import conversations, courses, exchanges, pictures, referrals
from meno.ledger.queries.referrals import Question, Referral, Sent
from meno.ledger.records import Exchange, new_id, opaque

MAX_REFERRAL_NOTE_CHARS, MAX_REFERRAL_ANSWER_CHARS = 2000, 10_000
MOST_TURNS = 100
# Of one conversation, and unanswered ones of one learner in one course.
MOST_REFERRALS, MOST_WAITING = 20, 10
MOST_LISTED = 500


@dataclass(frozen=True)
class Standing:
    """Of one conversation, as its learner sees it."""

    can_send: bool
    referrals: Sequence[Referral]


@dataclass(frozen=True)
class Opened:
    """A question as an instructor sees it."""

    question: Question
    answer: str | None
    turns: Sequence[Exchange]
    # Turns that were sent, and have been deleted or reworded since.
    missing: int
    # What was asked and answered when this conversation was sent before.
    earlier: Sequence[Referral]


def _standing(connection: Connection, learner: str, conversation_id: str) -> Standing:
    conversations.require(connection, learner, conversation_id)
    course_id = courses.course_of(connection, learner, conversation_id)
    can_send = course_id is not None and not as_member(connection, learner, course_id).course.archived_at
    return Standing(can_send, referrals.of_conversation(connection, learner, conversation_id))


def _for_instructor(connection: Connection, instructor: str, course_id: str, referral_id: str) -> Referral:
    as_instructor(connection, instructor, course_id)
    if found := referrals.find(connection, course_id, referral_id):
        return found
    raise NotFoundError("There is no such question. Its learner may have withdrawn it.")


def _turns_of(connection: Connection, referral: Referral) -> dict[int, Exchange]:
    """By key, in order: those that still say what they said when they were sent."""
    marks = dict(referral.turns or ())
    found = exchanges.by_keys(connection, referral.learner_id, list(marks))
    return {
        key: turn
        for key, mark in marks.items()
        if (turn := found.get(key)) and opaque(turn.id, turn.digest) == mark
    }


@dataclass(frozen=True)
class Referrals:
    ledger: Ledger

    def standing(self, learner: str, conversation_id: str) -> Standing:
        with self.ledger.read() as connection:
            return _standing(connection, learner, conversation_id)

    def send(self, learner: str, conversation_id: str, note: str, now: datetime) -> Standing:
        """It takes the place of one that is still unanswered."""
        with self.ledger.write(learner) as connection:
            conversations.require(connection, learner, conversation_id)
            if (course_id := courses.course_of(connection, learner, conversation_id)) is None:
                raise ConflictError(
                    "Only a conversation of a course that you are in can be sent to its instructors."
                )
            require_open(as_member(connection, learner, course_id).course)
            referrals.remove_waiting(connection, learner, conversation_id)
            if len(referrals.of_conversation(connection, learner, conversation_id)) >= MOST_REFERRALS:
                raise ConflictError(f"A conversation can be sent {MOST_REFERRALS} times. Start a new one.")
            if referrals.count_waiting(connection, course_id, learner) >= MOST_WAITING:
                raise ConflictError(
                    f"{MOST_WAITING} of your conversations are waiting for an answer. Withdraw one, or wait."
                )
            turns = referrals.latest_turns(connection, learner, conversation_id, MOST_TURNS)
            sent = Referral(
                id=new_id(),
                learner_id=learner,
                conversation_id=conversation_id,
                course_id=course_id,
                sent_at=now,
                note=note,
                turns=[(key, opaque(exchange_id, digest)) for key, exchange_id, digest in turns],
            )
            referrals.add(connection, sent)
            return _standing(connection, learner, conversation_id)

    def withdraw(self, learner: str, conversation_id: str) -> Standing:
        with self.ledger.write(learner) as connection:
            referrals.withdraw(connection, learner, conversation_id)
            return _standing(connection, learner, conversation_id)

    def mark_read(self, learner: str, conversation_id: str) -> None:
        with self.ledger.write(learner) as connection:
            conversations.require(connection, learner, conversation_id)
            referrals.mark_read(connection, learner, conversation_id)

    def news(self, learner: str) -> tuple[list[str], int]:
        """Their conversations with an unread answer, and how many questions wait for them as an instructor."""
        with self.ledger.read() as connection:
            return referrals.with_unread_answers(connection, learner), referrals.count_waiting_for(
                connection, learner
            )

    def sent_by(self, learner: str, course_id: str) -> list[Sent]:
        with self.ledger.read() as connection:
            as_member(connection, learner, course_id)
            return referrals.sent_by(connection, learner, course_id, MOST_LISTED)

    def inbox(self, instructor: str, course_id: str) -> tuple[list[Question], int]:
        """With the number that wait for an answer."""
        with self.ledger.read() as connection:
            as_instructor(connection, instructor, course_id)
            waiting = referrals.count_waiting(connection, course_id)
            return referrals.inbox(connection, course_id, MOST_LISTED), waiting

    def open(self, instructor: str, course_id: str, referral_id: str) -> Opened:
        with self.ledger.read() as connection:
            found = _for_instructor(connection, instructor, course_id, referral_id)
            turns = list(_turns_of(connection, found).values())
            others = referrals.of_conversation(connection, found.learner_id, found.conversation_id)
            earlier = [one for one in others if one.sent_at < found.sent_at and one.turns is not None]
            missing = len(found.turns or ()) - len(turns)
            return Opened(referrals.question(connection, found.id), found.answer, turns, missing, earlier)

    def picture(self, instructor: str, course_id: str, referral_id: str, picture_id: str) -> Image:
        with self.ledger.read() as connection:
            found = _for_instructor(connection, instructor, course_id, referral_id)
            for key, turn in _turns_of(connection, found).items():
                if picture_id in turn.question and (
                    image := pictures.of_exchange(connection, key).get(picture_id)
                ):
                    return image
        raise NotFoundError("There is no such picture.")

    def answer(self, instructor: str, course_id: str, referral_id: str, answer: str, now: datetime) -> Opened:
        """Answering again corrects the answer."""
        with self.ledger.read() as connection:
            learner = _for_instructor(connection, instructor, course_id, referral_id).learner_id
        with self.ledger.write(learner) as connection:
            found = _for_instructor(connection, instructor, course_id, referral_id)
            require_open(as_instructor(connection, instructor, course_id))
            referrals.set_answer(connection, found, answer, now)
        return self.open(instructor, course_id, referral_id)

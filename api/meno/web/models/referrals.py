"""What the routes for conversations that are sent to an instructor accept and answer."""

from datetime import datetime
from typing import Annotated

from pydantic import BaseModel, Field

from meno.core.fields import Cleaned, NotBlank, length
from meno.courses.referrals import MAX_REFERRAL_ANSWER_CHARS, MAX_REFERRAL_NOTE_CHARS
from meno.ledger.queries.referrals import Question, Sent
from meno.web.models.requests import RequestModel


class ReferralBody(RequestModel):
    note: Annotated[str, length(MAX_REFERRAL_NOTE_CHARS), Cleaned] = ""


class InstructorAnswerBody(RequestModel):
    answer: Annotated[str, length(MAX_REFERRAL_ANSWER_CHARS, 1), Cleaned, NotBlank]


class ShownReferral(BaseModel):
    id: str
    note: str
    sent_at: datetime
    withdrawn: bool = Field(description="The instructors no longer see it. The learner keeps its answer.")
    answer: str | None
    answer_html: str | None
    answered_at: datetime | None
    unread: bool


class ConversationReferrals(BaseModel):
    can_send: bool
    referrals: list[ShownReferral]


class ReferralNews(BaseModel):
    unread: list[str] = Field(description="Your conversations with an answer that you have not seen.")
    waiting: int = Field(description="Unanswered questions in the courses that you teach.")


class SentConversations(BaseModel):
    answers: list[Sent]


class Inbox(BaseModel):
    questions: list[Question]
    waiting: int


class SentTurn(BaseModel):
    question: str
    question_html: str
    answer: str
    answer_html: str
    created_at: datetime


class OpenedQuestion(BaseModel):
    id: str
    name: str
    note: str
    sent_at: datetime
    answered_at: datetime | None
    answer: str | None
    turns: list[SentTurn]
    missing: int = Field(description="Turns that the learner has deleted or reworded since sending them.")
    earlier: list[ShownReferral] = Field(description="The times before that this conversation was sent.")

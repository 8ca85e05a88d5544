"""What the routes for problems and review answer."""

from datetime import datetime

from pydantic import BaseModel, Field

from meno.core.vocabulary import AgentType, Outcome, Rating
from meno.web.models.responses import Memory


class CardFace(BaseModel):
    id: str
    conversation_id: str | None
    language: str
    concepts: list[str]
    created_at: datetime
    due: datetime
    reviews: int
    front: str
    back: str
    own_words: str | None = Field(description="What the learner said when they solved it.")
    front_html: str
    back_html: str


class DueCards(BaseModel):
    due: int
    cards: list[CardFace]
    next_due: datetime | None
    feedback: bool = Field(description="The model can give feedback on a typed answer.")


class CardVerdict(BaseModel):
    feedback: str = Field(description="Plain text.")
    rating: Rating = Field(description="A suggestion. Nothing is recorded.")


class ProblemSummary(BaseModel):
    id: str = Field(description="That of its first exchange.")
    conversation_id: str | None = Field(description="Where it was last worked on.")
    agent_type: AgentType
    language: str
    created_at: datetime
    updated_at: datetime
    turns: int
    title: str
    task: str
    cause: str
    fix: str
    fix_id: str | None = Field(description="The exchange that holds the fix.")
    concepts: list[str]
    mistake: str | None
    outcome: Outcome
    project: bool
    to_do: list[str]
    remarks: list[str] = Field(description="What the learner said in passing: rules, dates and other asides.")
    by_model: bool = Field(description="A language model wrote some of it.")
    corrected: list[str] = Field(description="The fields that the learner wrote.")


class ProblemDetail(ProblemSummary):
    task_html: str
    cause_html: str
    fix_html: str
    exchanges: list[Memory] = Field(description="Oldest first; of over 80, the first and last 40.")


class ProblemPage(BaseModel):
    problems: list[ProblemSummary]
    next: str | None
    filing: bool = Field(description="Some exchanges have yet to be filed under problems.")


class BriefPart(BaseModel):
    name: str
    heading: str
    lines: list[str]


class Brief(BaseModel):
    text: str
    parts: list[BriefPart] = Field(description="The text, taken apart at its headings.")
    shortened: bool = Field(
        description="The model is small, and gets only the lines that bear on a question."
    )
    resume: ProblemSummary | None = Field(description="Of a project, its `to_do` is all that is left.")

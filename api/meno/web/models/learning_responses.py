"""What the routes for review and progress answer."""

from datetime import date, datetime

from pydantic import BaseModel, Field

from meno.core.vocabulary import Difficulty
from meno.learning.mastery import Evidence, Level
from meno.learning.next_steps import Suggestion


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


class ActiveDay(BaseModel):
    day: date
    exchanges: int
    reviews: int


class Totals(BaseModel):
    exchanges: int
    reviews: int
    streak_days: int


class ConceptMastery(BaseModel):
    concept: str
    title: str
    score: float
    level: Level
    exchanges: int
    evidence: list[Evidence]


class SuggestedDifficulty(BaseModel):
    difficulty: Difficulty
    reason: str


class Mistake(BaseModel):
    mistake: str
    times: int
    last_at: datetime
    last_in: str
    solved_in: str | None


class Example(BaseModel):
    id: str
    title: str


class Cluster(BaseModel):
    label: str
    size: int
    examples: list[Example]


class ProgressReport(BaseModel):
    language: str
    languages: list[str]
    activity: list[ActiveDay]
    totals: Totals
    mastery: list[ConceptMastery]
    next: list[Suggestion]
    suggested_difficulty: SuggestedDifficulty
    mistakes: list[Mistake]
    clusters: list[Cluster]

"""What the route for progress answers."""

from datetime import date, datetime

from pydantic import BaseModel, Field

from meno.core.vocabulary import AttemptKind, Difficulty
from meno.learning.evidence import What
from meno.learning.mastery import Level
from meno.learning.next_steps import Suggestion
from meno.ledger.queries.disputes import Stance


class ActiveDay(BaseModel):
    day: date
    exchanges: int
    reviews: int
    attempts: int


class Totals(BaseModel):
    exchanges: int = Field(description="Questions: greetings and thanks are left out.")
    reviews: int
    attempts: int
    streak_days: int


class ConceptGain(BaseModel):
    concept: str
    solved: int


class Gains(BaseModel):
    days: int = Field(description="How far back the figures go, except for `solid`.")
    exercises: int = Field(description="Exercises and rematches that were solved.")
    problems: int
    solid: int
    concepts: list[ConceptGain] = Field(description="The best known first.")


class AttemptAsEvidence(BaseModel):
    item: str
    kind: AttemptKind
    failures: int
    hints: int
    repeat: bool = Field(description="Its reference had been seen.")
    side: bool = Field(description="It only used the concept, and tested another.")


class Evidence(BaseModel):
    what: What
    at: datetime
    exchange_id: str | None = Field(description="Null for an attempt or a dispute.")
    attempt: AttemptAsEvidence | None


class ConceptMastery(BaseModel):
    concept: str
    title: str
    score: float
    level: Level = Field(description="`met` means that there is not enough to tell.")
    exchanges: int
    evidence: list[Evidence] = Field(description="The latest 20, newest first.")
    dispute: Stance | None = Field(description="The learner's word, until an attempt has checked it.")
    faded: bool = Field(description="It was solid, and only time has lowered it.")
    implied_by: str | None = Field(description="The solid concept that builds on it, if that makes it solid.")


class SuggestedDifficulty(BaseModel):
    difficulty: Difficulty
    reason: str
    fitting: list[Difficulty] = Field(description="Whoever has chosen one of these has no reason to switch.")


class Mistake(BaseModel):
    mistake: str
    times: int
    last_at: datetime
    last_in: str
    solved_in: str | None


class RecurringMisconception(BaseModel):
    name: str
    times: int
    last_at: datetime
    last_item: str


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
    gains: Gains
    activity: list[ActiveDay]
    totals: Totals
    mastery: list[ConceptMastery]
    next: list[Suggestion]
    suggested_difficulty: SuggestedDifficulty
    mistakes: list[Mistake]
    misconceptions: list[RecurringMisconception]
    clusters: list[Cluster]

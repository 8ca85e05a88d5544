"""What the routes for exercises answer."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from meno.core.runs import Run
from meno.core.vocabulary import AttemptKind, AttemptOutcome, Difficulty
from meno.programs.examples import Example


class ExerciseSummary(BaseModel):
    id: str
    kind: AttemptKind
    title: str
    language: str
    level: Difficulty
    concepts: list[str]
    state: Literal["new", AttemptOutcome]


class Exercises(BaseModel):
    exercises: list[ExerciseSummary]


class ShownCase(BaseModel):
    label: str = Field(description="Its input, as the learner sees it.")
    expected: str
    before: str
    input: list[str]
    call: str
    gives: str | None
    prints: str | None
    raises: str | None


class ExerciseProgram(BaseModel):
    language: str
    code: str
    whole: bool
    earlier: list[str]
    files: dict[str, str]
    examples: list[Example]
    tests: list[ShownCase]


class CurrentAttempt(BaseModel):
    outcome: AttemptOutcome
    failures: int
    hints: int
    answer: str
    run: Run | None
    conversation_id: str | None


class ExerciseDetail(ExerciseSummary):
    concept_titles: list[str]
    story: str
    story_html: str
    starter: str = Field(description="For `order`, the shuffled lines.")
    starter_html: str
    files: dict[str, str]
    program: ExerciseProgram | None = Field(description="What the browser runs. Null for `predict`.")
    failure: Run | None = Field(description="How the starter of a rematch failed at the time.")
    attempt: CurrentAttempt | None
    reference: str | None = Field(description="Null, like the next two, until it is solved or given up.")
    reference_html: str | None
    explanation_html: str | None
    course_id: str | None = Field(None, description="Only an assignment has this, and the next.")
    due_at: datetime | None = None


class Misconception(BaseModel):
    name: str
    hint: str


class Checked(BaseModel):
    correct: bool
    misconception: Misconception | None
    exercise: ExerciseDetail

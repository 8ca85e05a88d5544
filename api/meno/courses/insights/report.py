"""What the class view holds. A count that could stand for only one or two learners is null, or left out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Literal

from meno.courses.assignments.listing import Status

# A pattern is shown once this many learners share it.
LEAST_LEARNERS = 3


def shown(count: int) -> int | None:
    return count if count >= LEAST_LEARNERS else None


@dataclass(frozen=True, kw_only=True)
class Pattern:
    """Something that learners share. Its words are the curriculum's, a fixed list's or the instructor's."""

    title: str
    # A misconception's concept, a mistake's commonest form, or a test's assignment.
    detail: str | None = None
    advice: str | None = None
    learners: int
    # Of a concept: how many of them showed signs of being stuck.
    stuck: int | None = None
    week_before: int | None = None


@dataclass(frozen=True)
class Patterns:
    """Each list has the most pressing first."""

    misconceptions: Sequence[Pattern]
    concepts: Sequence[Pattern]
    mistakes: Sequence[Pattern]
    failing_tests: Sequence[Pattern]
    not_covered: Sequence[Pattern]


@dataclass(frozen=True)
class Headline:
    kind: Literal["misconception", "concept", "mistake", "failing_test"]
    title: str
    learners: int
    text: str
    advice: str | None


@dataclass(frozen=True)
class Activity:
    """Of a day or a week. A week's questions are those of its days that are shown, so no others can be worked out."""

    start: date
    end: date
    learners: int | None
    questions: int | None


@dataclass(frozen=True, kw_only=True)
class Progress:
    """Of one assignment, since it was set."""

    id: str
    title: str
    due_at: datetime | None
    not_started: int
    started: int
    solved: int
    solved_late: int
    misconceptions: Sequence[Pattern]
    failing_tests: Sequence[Pattern]


@dataclass(frozen=True)
class NamedLearner:
    member_id: str
    name: str
    # By the assignment's id.
    assignments: Mapping[str, Status]


@dataclass(frozen=True)
class ClassView(Patterns):
    # How many weeks ago, and its first and last day.
    week: int
    start: date
    end: date
    headline: Headline | None
    # In the course, and those who asked or worked on an assignment in that week.
    learners: int
    active: int | None
    least_learners: int
    has_materials: bool
    # Oldest first, up to today.
    days: Sequence[Activity]
    weeks: Sequence[Activity]
    assignments: Sequence[Progress]
    roster: Sequence[NamedLearner]

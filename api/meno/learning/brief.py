"""What a tutor who had taught this learner for weeks would have in mind. No language model has a say in it."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from meno.core.vocabulary import DEFAULT_LANGUAGE
from meno.learning.mastery import EXCHANGES, Level, language_last_used, latest_attempts, masteries
from meno.learning.projects import Project, current_project
from meno.learning.recurrence import Misconception, Recurring, misconceptions, recurring
from meno.ledger.queries import problems, timeline
from meno.ledger.records import Problem
from meno.memory.system import Memory
from meno.memory.wording.asides import said_in_passing

# Months of daily lessons. What lies further back is still recalled.
_PROBLEMS, _REMARKED = 120, 40
# After this long, an open problem has been given up or solved elsewhere, and a project is over.
_OPEN_FOR, _PROJECT_FOR = timedelta(days=45), timedelta(days=120)
# A pause this long ends a sitting.
_PAUSE = timedelta(hours=2)


@dataclass(frozen=True)
class ConceptLevel:
    id: str
    title: str
    level: Level


@dataclass(frozen=True)
class Brief:
    """About the person, so it crosses tutors and languages. Lists are in order of importance."""

    # The hardest first.
    concepts: Sequence[ConceptLevel] = ()
    mistakes: Sequence[Recurring] = ()
    open_problems: Sequence[Problem] = ()
    project: Project | None = None
    last_sitting: Sequence[Problem] = ()
    # The problems in which the learner said something in passing.
    remarked_in: Sequence[Problem] = ()
    # Those of their remarks that read as a rule or a date. The others are told only if they are asked about.
    rules_and_dates: Set[str] = frozenset()
    solved: Sequence[Problem] = ()
    # The tasks that the learner has put in other words, by problem.
    corrected_tasks: Mapping[str, str] = field(default_factory=dict)
    # What their wrong answers to exercises have shown more than once.
    misconceptions: Sequence[Misconception] = ()

    def at_level(self, *levels: Level) -> list[str]:
        return [concept.title for concept in self.concepts if concept.level in levels]

    @property
    def to_resume(self) -> Problem | None:
        """Whichever of the project and the open problems was worked on last. The project has all that is left of it."""
        unfinished = [
            *self.open_problems,
            *(self.project.problems if self.project and self.project.to_do else ()),
        ]
        last = max((p for p in unfinished if p.conversation_id), key=lambda p: p.updated_at, default=None)
        if last and self.project and last in self.project.problems:
            return replace(last, to_do=tuple(self.project.to_do))
        return last


def _last_sitting(latest: Sequence[Problem], now: datetime) -> list[Problem]:
    """The one before the sitting that is under way."""
    sittings: list[list[Problem]] = [[]]
    edge = now
    for problem in latest:
        if edge - problem.updated_at > _PAUSE:
            sittings.append([])
        sittings[-1].append(problem)
        edge = problem.updated_at
    return sittings[1] if len(sittings) > 1 else []


def _rules_and_dates(problem: Problem) -> Sequence[str]:
    return problem.remarks if "remarks" in problem.corrected else said_in_passing("\n".join(problem.remarks))


def brief_for(
    memory: Memory, learner: str, now: datetime, language: str | None, conversation_id: str | None = None
) -> Brief:
    """Concepts are those of `language`, or else of the one last used. The conversation in view is left out."""
    with memory.ledger.read() as connection:
        latest = problems.latest(connection, learner, limit=_PROBLEMS)
        steps = timeline.steps(connection, learner, limit=EXCHANGES)
        language = language or language_last_used(connection, learner) or DEFAULT_LANGUAGE
        own = [step for step in steps if step.language == language]
        tried = latest_attempts(connection, learner, language)
        known = masteries(connection, learner, memory.curriculum, language, now, steps=own, tried=tried)
    others = [
        problem for problem in latest if not conversation_id or problem.conversation_id != conversation_id
    ]
    remarked_in = [p for p in others if p.remarks and now - p.updated_at < _PROJECT_FOR][:_REMARKED]
    given_up = {attempt.conversation_id for attempt in tried if attempt.outcome == "given_up"} - {None}
    hanging = [p for p in others if p.is_left_hanging and p.conversation_id not in given_up]
    return Brief(
        [
            ConceptLevel(name, memory.curriculum.concepts[name].title, found.level)
            for name, found in sorted(known.items(), key=lambda item: item[1].score)
        ],
        recurring(steps),
        [p for p in hanging if now - p.updated_at < _OPEN_FOR],
        current_project([problem for problem in latest if now - problem.updated_at < _PROJECT_FOR]),
        _last_sitting(others, now),
        remarked_in,
        {said for problem in remarked_in for said in _rules_and_dates(problem)},
        [p for p in others if p.outcome == "solved" and p.cause and now - p.updated_at < _OPEN_FOR],
        {p.id: p.task for p in latest if "task" in p.corrected},
        [found for found in misconceptions(tried) if now - found.last_at < _OPEN_FOR],
    )

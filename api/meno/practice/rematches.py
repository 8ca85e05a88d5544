"""A bug that the learner had and solved, brought back to be fixed unaided."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import ClassVar, Literal

from sqlalchemy import Connection

from meno.core.runs import Run
from meno.core.vocabulary import MAX_WORK_CHARS, Difficulty, Rating
from meno.learning.schedule import due_after
from meno.ledger import tables
from meno.ledger.queries import exchanges, problems, timeline
from meno.ledger.queries.attempts import REMATCH, Attempt
from meno.ledger.queries.cards import Review
from meno.ledger.queries.paging import page
from meno.ledger.records import Exchange, Problem
from meno.memory.failed_code import without_failed_code
from meno.programs.finding import TURNS_READ, Program, Said, program_for
from meno.search.parts import parts_of, shortened

# So many of the latest failing runs are looked through.
_FAILURES = 300
_FAILED = tables.exchanges.c.run["outcome"].as_string().in_(("failed", "error", "slow"))
_STORY_CHARS = 600


@dataclass(frozen=True, kw_only=True)
class Rematch:
    kind: ClassVar[Literal["rematch"]] = "rematch"

    id: str
    title: str
    language: str
    level: Difficulty
    concepts: tuple[str, ...]
    # What the learner said at the time.
    story: str
    # The broken code, with its examples, and how it failed.
    program: Program
    failure: Run
    # The code that worked then, if it was shown.
    reference: str
    explanation: str
    met_at: datetime
    solved_at: datetime

    @property
    def starter(self) -> str:
        return self.program.code

    @property
    def files(self) -> Mapping[str, str]:
        return self.program.files


def _rating(attempt: Attempt) -> Rating:
    if attempt.outcome == "given_up" or attempt.hints:
        return "again"
    return "hard" if attempt.failures else "good"


def due_at(solved_at: datetime, since: Sequence[Attempt]) -> datetime:
    """Solving it with the tutor is the first review. `since` are the attempts at it, oldest first."""
    ended = [attempt for attempt in since if attempt.outcome != "open" and attempt.updated_at > solved_at]
    return due_after([Review(solved_at, "good", ""), *(Review(a.updated_at, _rating(a), "") for a in ended)])


def _what_worked(fix: Exchange) -> str:
    """Code that merely ran may be what the tutor's answer went on to mend."""
    outcome = fix.run.outcome if fix.run else None
    own = parts_of(fix.question).code if outcome in ("passed", "ran") else ""
    told = parts_of(without_failed_code(fix, "").answer).code if not fix.is_strict else ""
    return (own or told) if outcome == "passed" else (told or own)


def _has_examples(program: Program) -> bool:
    texts = (program.code, *program.earlier, *program.files.values())
    return bool(program.examples) or any("assert" in text or ">>>" in text for text in texts)


def _can_be_checked(failure: Run, later: Sequence[Exchange]) -> bool:
    """With no examples, the mended program has to run to its end, which one that asks for input cannot."""
    runs = (run for exchange in later for run in (exchange.run, *exchange.checks) if run)
    return bool(failure.total) or any(run.outcome == "ran" for run in runs)


def _said_before(connection: Connection, learner: str, broken: Exchange) -> list[Said]:
    if not broken.conversation_id:
        return []
    within = tables.exchanges.c.conversation_id == broken.conversation_id
    earlier = tables.exchanges.c.created_at < broken.created_at
    turns = page(connection, learner, within, earlier, limit=TURNS_READ).exchanges
    return [Said(turn.question, turn.run) for turn in reversed(turns)]


def _rematch(connection: Connection, learner: str, problem: Problem, broken: Exchange) -> Rematch | None:
    later = [
        e for e in problems.members(connection, learner, problem.id) if e.created_at >= broken.created_at
    ]
    if not (broken.run and broken.run.is_failure and _can_be_checked(broken.run, later)):
        return None
    program = program_for(broken.question, broken.language, _said_before(connection, learner, broken))
    if program is None or not 0 < len(program.code) <= MAX_WORK_CHARS // 2:
        return None
    # The message that gave them may have been deleted since.
    if broken.run.total and not _has_examples(program):
        return None
    fix = next((exchange for exchange in later if exchange.id == problem.fix_id), None)
    return Rematch(
        id=REMATCH + broken.id,
        title=problem.title or "A bug of your own",
        language=program.language,
        level=broken.difficulty,
        concepts=problem.concepts,
        story=shortened(parts_of(broken.question).prose, _STORY_CHARS),
        # Its own `assert` statements still hold if they are deleted, and so do the examples that it failed.
        program=replace(
            program,
            whole=True,
            earlier=[*program.earlier, program.code],
            examples=[replace(example, sure=True) for example in program.examples],
        ),
        failure=broken.run,
        reference=_what_worked(fix) if fix else "",
        explanation=problem.cause,
        met_at=broken.created_at,
        solved_at=problem.updated_at,
    )


def find(connection: Connection, learner: str, item_id: str) -> Rematch | None:
    broken = exchanges.by_ids(connection, learner, [source := item_id.removeprefix(REMATCH)]).get(source)
    problem = broken and problems.find(connection, learner, broken.problem)
    return _rematch(connection, learner, problem, broken) if broken and problem else None


def due(connection: Connection, learner: str, history: Sequence[Attempt], now: datetime) -> Iterator[Rematch]:
    """The longest overdue first. Help with an exercise or a rematch does not make another rematch."""
    helped_in = {attempt.conversation_id for attempt in history} - {None}
    failures = timeline.steps(connection, learner, _FAILED, limit=_FAILURES)
    failing = {step.problem: step.id for step in reversed(failures) if step.outcome == "solved"}
    waiting = []
    for problem in problems.by_ids(connection, learner, list(failing)).values():
        item = REMATCH + failing[problem.id]
        moment = due_at(problem.updated_at, [attempt for attempt in history if attempt.item == item])
        if problem.conversation_id not in helped_in and moment <= now:
            waiting.append((moment, item))
    return filter(None, (find(connection, learner, item) for _, item in sorted(waiting)))

"""Notices when a kind of error, or a misconception, returns."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection

from meno.learning.problems import solution_in
from meno.ledger.database import Ledger
from meno.ledger.queries import timeline
from meno.ledger.queries.attempts import Attempt
from meno.ledger.queries.timeline import Step
from meno.ledger.records import Exchange
from meno.ledger.tables import exchanges
from meno.memory.wording.mistakes import same_mistake

_LOOKED_AT = 200
_PROBLEMS_SEARCHED = 5


@dataclass(frozen=True)
class Reminder:
    mistake: str
    # Earlier problems with this error.
    times: int
    # Where it was solved, or else last met.
    solved: bool
    exchange_id: str
    conversation_id: str | None
    created_at: datetime


@dataclass(frozen=True)
class Recurring:
    mistake: str
    # The first step at which each problem showed it, oldest first.
    firsts: Sequence[Step]

    @property
    def times(self) -> int:
        return len(self.firsts)


def recurring(steps: Sequence[Step]) -> list[Recurring]:
    """The kinds of error that more than one problem had, the commonest first."""
    met: dict[str, dict[str, Step]] = {}
    for step in steps:
        if step.mistake:
            kind = next((known for known in met if same_mistake(known, step.mistake)), step.mistake)
            met.setdefault(kind, {}).setdefault(step.problem, step)
    found = [Recurring(kind, list(firsts.values())) for kind, firsts in met.items() if len(firsts) > 1]
    return sorted(found, key=lambda kind: -kind.times)


@dataclass(frozen=True)
class Misconception:
    name: str
    # Attempts that showed it.
    times: int
    last_at: datetime
    last_item: str


def misconceptions(attempts: Sequence[Attempt]) -> list[Misconception]:
    """Those that more than one attempt showed: the commonest first, and then the latest."""
    met: dict[str, list[Attempt]] = defaultdict(list)
    for attempt in attempts:
        for name in dict.fromkeys(attempt.misconceptions):
            met[name].append(attempt)
    found = [
        Misconception(name, len(at), at[-1].updated_at, at[-1].item) for name, at in met.items() if at[1:]
    ]
    return sorted(found, key=lambda one: (one.times, one.last_at), reverse=True)


def reminder_for(connection: Connection, learner: str, exchange: Exchange) -> Reminder | None:
    """Within one language, with either tutor. Worked out when asked, so it never points at what is deleted."""
    if exchange.mistake is None:
        return None
    before = timeline.steps(
        connection,
        learner,
        exchanges.c.mistake.istartswith(exchange.mistake.partition(":")[0], autoescape=True),
        exchanges.c.language == exchange.language,
        exchanges.c.created_at < exchange.created_at,
        limit=_LOOKED_AT,
    )
    met = {step.problem: step for step in before if same_mistake(step.mistake or "", exchange.mistake)}
    # Once for each problem. That may be in a follow-up: the code comes first, and its traceback after a run.
    if not met or exchange.problem in met:
        return None
    latest = list(met)[::-1][:_PROBLEMS_SEARCHED]
    solutions = (solution_in(timeline.of_problem(connection, learner, problem)) for problem in latest)
    solution = next((step for step in solutions if step and step.created_at < exchange.created_at), None)
    place = solution or met[latest[0]]
    name = exchange.mistake.partition(":")[0]
    return Reminder(name, len(met), solution is not None, place.id, place.conversation_id, place.created_at)


def reminders(ledger: Ledger, learner: str, shown: Sequence[Exchange]) -> list[Reminder | None]:
    with ledger.read() as connection:
        return [reminder_for(connection, learner, exchange) for exchange in shown]

"""Notices when a kind of error returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection

from meno.learning.problems import solution_in
from meno.ledger.database import Ledger
from meno.ledger.queries import timeline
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
    """Every kind of error that was met, the commonest first."""
    met: dict[str, dict[str, Step]] = {}
    for step in steps:
        if step.mistake:
            kind = next((known for known in met if same_mistake(known, step.mistake)), step.mistake)
            met.setdefault(kind, {}).setdefault(step.problem, step)
    found = [Recurring(kind, list(firsts.values())) for kind, firsts in met.items()]
    return sorted(found, key=lambda kind: -kind.times)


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

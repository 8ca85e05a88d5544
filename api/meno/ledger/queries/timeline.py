"""A learner's exchanges without their text, for following how they learn."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, select

from meno.ledger.tables import exchanges


class Step(NamedTuple):
    key: int
    id: str
    conversation_id: str | None
    problem_id: str | None
    language: str
    created_at: datetime
    kind: str
    mood: str
    helpful: bool | None
    hint_level: int
    mistake: str | None
    topics: Sequence[str]

    @property
    def problem(self) -> str:
        return self.problem_id or self.id


def steps(connection: Connection, learner: str, *conditions: ColumnElement[bool], limit: int) -> list[Step]:
    """The latest ones, oldest first."""
    query = select(*exchanges.c[Step._fields]).where(exchanges.c.learner_id == learner, *conditions)
    latest = query.order_by(exchanges.c.created_at.desc(), exchanges.c.key.desc()).limit(limit)
    return [Step._make(row) for row in reversed(connection.execute(latest).all())]


def of_problem(connection: Connection, learner: str, problem: str) -> list[Step]:
    # Two queries, so that each has its index.
    opening = steps(connection, learner, exchanges.c.id == problem, limit=1)
    return opening + steps(connection, learner, exchanges.c.problem_id == problem, limit=100)

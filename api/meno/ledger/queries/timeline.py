"""A learner's exchanges without their text, for following how they learn."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, func, select

from meno.ledger.tables import exchanges, problems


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
    # These three are its problem's, and None until that is filed.
    concepts: Sequence[str] | None = None
    outcome: str | None = None
    fix_id: str | None = None

    @property
    def problem(self) -> str:
        return self.problem_id or self.id


def steps(connection: Connection, learner: str, *conditions: ColumnElement[bool], limit: int) -> list[Step]:
    """The latest ones, oldest first."""
    own = (problems.c.learner_id == learner) & (
        problems.c.id == func.coalesce(exchanges.c.problem_id, exchanges.c.id)
    )
    columns = (*exchanges.c[Step._fields[:-3]], *problems.c[Step._fields[-3:]])
    query = (
        select(*columns)
        .select_from(exchanges.outerjoin(problems, own))
        .where(exchanges.c.learner_id == learner, *conditions)
    )
    latest = query.order_by(exchanges.c.created_at.desc(), exchanges.c.key.desc()).limit(limit)
    return [Step._make(row) for row in reversed(connection.execute(latest).all())]


def of_problem(connection: Connection, learner: str, problem: str) -> list[Step]:
    # Two queries, so that each has its index.
    opening = steps(connection, learner, exchanges.c.id == problem, limit=1)
    return opening + steps(connection, learner, exchanges.c.problem_id == problem, limit=100)

"""A learner's exchanges without their text, for following how they learn."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, bindparam, func, select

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


_OWN_PROBLEM = (problems.c.learner_id == bindparam("learner")) & (
    problems.c.id == func.coalesce(exchanges.c.problem_id, exchanges.c.id)
)
_LATEST = (
    select(*exchanges.c[Step._fields[:-3]], *problems.c[Step._fields[-3:]])
    .select_from(exchanges.outerjoin(problems, _OWN_PROBLEM))
    .where(exchanges.c.learner_id == bindparam("learner"))
    .order_by(exchanges.c.created_at.desc(), exchanges.c.key.desc())
    .limit(bindparam("limit"))
)
# Two queries, so that each has its index.
_OF_PROBLEM = [_LATEST.where(column == bindparam("problem")) for column in exchanges.c["id", "problem_id"]]


def steps(connection: Connection, learner: str, *conditions: ColumnElement[bool], limit: int) -> list[Step]:
    """The latest ones, oldest first."""
    query = _LATEST.where(*conditions) if conditions else _LATEST
    rows = connection.execute(query, {"learner": learner, "limit": limit}).all()
    return [Step._make(row) for row in reversed(rows)]


def of_problem(connection: Connection, learner: str, problem: str) -> list[Step]:
    chosen = {"learner": learner, "problem": problem, "limit": 100}
    return [
        Step._make(row) for query in _OF_PROBLEM for row in reversed(connection.execute(query, chosen).all())
    ]

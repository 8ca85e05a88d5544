"""Problems: what a run of exchanges was about, and how it ended."""

from collections.abc import Sequence
from dataclasses import fields, replace
from datetime import datetime
from typing import Any

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    Row,
    Text,
    bindparam,
    cast,
    delete,
    func,
    insert,
    select,
    tuple_,
    type_coerce,
    union,
    union_all,
    update,
)

from meno.core.errors import NotFoundError
from meno.ledger.queries import exchanges
from meno.ledger.records import Exchange, Problem
from meno.ledger.tables import exchanges as exchange_rows
from meno.ledger.tables import microseconds, problems

_FIELDS = tuple(field.name for field in fields(Problem))
_ORDER = (type_coerce(problems.c.updated_at, BigInteger), problems.c.id)
_OWNER = func.coalesce(exchange_rows.c.problem_id, exchange_rows.c.id)
SAYS_DONE = cast(problems.c.done, Text) != "[]"

# Every turn runs these. Building a statement costs more than running one, so they are built once.
_IS_LEARNERS = problems.c.learner_id == bindparam("learner")
_IS_NAMED = _IS_LEARNERS & (problems.c.id == bindparam("problem"))
_EVERY = select(*problems.c[_FIELDS]).where(_IS_LEARNERS).order_by(*(column.desc() for column in _ORDER))
_LATEST = _EVERY.limit(bindparam("limit"))
_BY_IDS = _EVERY.where(problems.c.id.in_(bindparam("ids", expanding=True)))
_FIND = select(*problems.c[_FIELDS]).where(_IS_NAMED)
_UPDATE, _INSERT = update(problems).where(_IS_NAMED), insert(problems)
_REMOVE = delete(problems).where(_IS_NAMED)
_PASSED_FIXES = (
    select(exchange_rows.c.id)
    .join_from(problems, exchange_rows, exchanges.IS_LEARNERS & (exchange_rows.c.id == problems.c.fix_id))
    .where(
        _IS_LEARNERS,
        problems.c.updated_at >= bindparam("since"),
        exchange_rows.c.run["outcome"].as_string() == "passed",
    )
)
# A union and not an OR, so that each side has its index.
_OPENING, _CONTINUING = (
    select(exchange_rows.c.key).where(exchanges.IS_LEARNERS, column == bindparam("problem"))
    for column in exchange_rows.c["id", "problem_id"]
)
_MEMBER_KEYS = union_all(_OPENING, _CONTINUING)
_ALL_KEYS = _MEMBER_KEYS.cte("members")
_AT_EITHER_END = (
    select(_ALL_KEYS).order_by(order).limit(bindparam("ends")).subquery().select()
    for order in (_ALL_KEYS.c.key, _ALL_KEYS.c.key.desc())
)
_CHOSEN_KEYS = union(_OPENING, *_AT_EITHER_END).subquery()
_MEMBERS = select(*exchanges.WHOLE.selected_columns).join(
    _CHOSEN_KEYS, _CHOSEN_KEYS.c.key == exchange_rows.c.key
)


def _from_row(row: Row[*tuple[Any, ...]]) -> Problem:
    values = dict(zip(_FIELDS, row, strict=True))
    values.update({name: tuple(values[name]) for name in ("concepts", "to_do", "done", "plans", "remarks")})
    return Problem(**values)


def latest(
    connection: Connection, learner: str, *conditions: ColumnElement[bool], limit: int | None = None
) -> list[Problem]:
    """The one that was last worked on comes first."""
    query = _EVERY.where(*conditions).limit(limit) if conditions or limit is None else _LATEST
    return list(map(_from_row, connection.execute(query, {"learner": learner, "limit": limit})))


def by_ids(connection: Connection, learner: str, ids: Sequence[str]) -> dict[str, Problem]:
    rows = connection.execute(_BY_IDS, {"learner": learner, "ids": ids}).all() if ids else []
    return {row.id: _from_row(row) for row in rows}


def find(connection: Connection, learner: str, problem_id: str) -> Problem | None:
    row = connection.execute(_FIND, {"learner": learner, "problem": problem_id}).first()
    return _from_row(row) if row else None


def require(connection: Connection, learner: str, problem_id: str) -> Problem:
    if found := find(connection, learner, problem_id):
        return found
    raise NotFoundError("There is no such problem.")


def cursor_at(problem: Problem) -> str:
    return f"{microseconds(problem.updated_at)}_{problem.id}"


def after(cursor: str) -> ColumnElement[bool]:
    moment, _, last_id = cursor.partition("_")
    return tuple_(*_ORDER) < (int(moment), last_id)


def about(concept: str) -> ColumnElement[bool]:
    return cast(problems.c.concepts, Text).contains(f'"{concept}"', autoescape=True)


def with_an_exchange(learner: str, *conditions: ColumnElement[bool]) -> ColumnElement[bool]:
    return problems.c.id.in_(select(_OWNER).where(exchange_rows.c.learner_id == learner, *conditions))


def fixes_that_passed(connection: Connection, learner: str, since: datetime) -> set[str]:
    """The exchanges that solved a problem with code of the learner's which passed its examples."""
    return set(connection.scalars(_PASSED_FIXES, {"learner": learner, "since": since}))


def in_conversations(
    connection: Connection, learner: str, ids: Sequence[str]
) -> dict[str, list[tuple[str, Problem]]]:
    rows = exchange_rows.c
    firsts = (
        select(func.min(rows.key))
        .where(rows.learner_id == learner, rows.conversation_id.in_(ids))
        .group_by(rows.conversation_id, _OWNER)
    )
    openings = select(rows.conversation_id, rows.id, _OWNER).where(rows.key.in_(firsts))
    owners = problems.c.id.in_(openings.with_only_columns(_OWNER))
    known = {problem.id: problem for problem in latest(connection, learner, owners, problems.c.title != "")}
    found: dict[str, list[tuple[str, Problem]]] = {name: [] for name in ids}
    for conversation_id, first, owner in connection.execute(openings.order_by(rows.created_at, rows.key)):
        if owner in known:
            found[conversation_id].append((first, known[owner]))
    return found


def remove(connection: Connection, learner: str, problem_id: str) -> None:
    connection.execute(_REMOVE, {"learner": learner, "problem": problem_id})


def put(connection: Connection, learner: str, problem: Problem) -> None:
    if not connection.execute(_UPDATE, {"learner": learner, "problem": problem.id, **vars(problem)}).rowcount:
        connection.execute(_INSERT, {"learner_id": learner, **vars(problem)})


def member_keys(connection: Connection, learner: str, problem_id: str) -> list[int]:
    return sorted(set(connection.scalars(_MEMBER_KEYS, {"learner": learner, "problem": problem_id})))


def members(connection: Connection, learner: str, problem_id: str, ends: int = 40) -> list[Exchange]:
    """Oldest first. Of a very long problem, this many from either end, and always the first."""
    with connection.execute(_MEMBERS, {"learner": learner, "problem": problem_id, "ends": ends}) as rows:
        found = {(row.created_at, row.key): exchanges.from_row(row) for row in rows}
    return [found[place] for place in sorted(found)]


def rename(connection: Connection, learner: str, old: str, new: str) -> None:
    exchanges.rename_problem(connection, learner, old, new)
    if problem := find(connection, learner, old):
        remove(connection, learner, old)
        put(connection, learner, replace(problem, id=new))

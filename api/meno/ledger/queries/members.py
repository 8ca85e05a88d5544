"""A course's roster: its members, and whom its instructors have removed."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, Table, delete, func, insert, select, update

from meno.ledger.erasure_log import note_overwrite
from meno.ledger.queries.courses import StoredRole, forget_replies
from meno.ledger.tables import attempts, exchanges, learners
from meno.ledger.tables.assignments import assignment_attempts
from meno.ledger.tables.courses import members, removals


@dataclass(frozen=True)
class Member:
    # What instructors know them by. `learner_id` is never shown.
    id: str
    learner_id: str
    role: StoredRole
    name: str
    joined_at: datetime
    guest: bool


@dataclass(frozen=True)
class Removal:
    id: str
    learner_id: str
    name: str


_MEMBERS = (
    select(
        *members.c["id", "learner_id", "role", "name", "joined_at"],
        learners.c.name.is_(None).label("guest"),
    )
    .join_from(members, learners)
    .order_by(*members.c["joined_at", "id"])
)
_REMOVALS = select(*removals.c["id", "learner_id", "name"]).order_by(*removals.c["name", "id"])


def _row_of(table: Table, course_id: str, learner: str) -> ColumnElement[bool]:
    return (table.c.course_id == course_id) & (table.c.learner_id == learner)


def _members(connection: Connection, *conditions: ColumnElement[bool]) -> list[Member]:
    return [Member(**row._asdict()) for row in connection.execute(_MEMBERS.where(*conditions))]


def every(connection: Connection, course_id: str) -> list[Member]:
    """In the order in which they joined."""
    return _members(connection, members.c.course_id == course_id)


def instructors(connection: Connection, course_id: str) -> list[Member]:
    return _members(connection, members.c.course_id == course_id, members.c.role == "instructor")


def by_id(connection: Connection, course_id: str, member_id: str) -> Member | None:
    return next(iter(_members(connection, members.c.course_id == course_id, members.c.id == member_id)), None)


def of_learner(connection: Connection, course_id: str, learner: str) -> Member | None:
    return next(iter(_members(connection, _row_of(members, course_id, learner))), None)


def count(connection: Connection, course_id: str, role: StoredRole | None = None) -> int:
    query = select(func.count()).where(members.c.course_id == course_id)
    return connection.scalars(query.where(members.c.role == role) if role else query).one()


def add(connection: Connection, course_id: str, member: Member) -> None:
    values = {name: value for name, value in vars(member).items() if name != "guest"}
    connection.execute(insert(members).values(course_id=course_id, role_since=member.joined_at, **values))


def set_role(connection: Connection, course_id: str, learner: str, role: StoredRole, now: datetime) -> None:
    chosen = update(members).where(_row_of(members, course_id, learner))
    connection.execute(chosen.values(role=role, role_since=now))


def forget_work(connection: Connection, course_id: str, learner: str) -> None:
    """Takes the turns and the work on assignments of their time in their present role out of the figures."""
    since = connection.scalars(select(members.c.role_since).where(_row_of(members, course_id, learner))).one()
    forget_replies(connection, learner, course_id, exchanges.c.created_at >= since)
    recent = select(attempts.c.id).where(attempts.c.learner_id == learner, attempts.c.updated_at >= since)
    theirs = delete(assignment_attempts).where(_row_of(assignment_attempts, course_id, learner))
    connection.execute(theirs.where(assignment_attempts.c.attempt_id.in_(recent)))


def rename(connection: Connection, course_id: str, learner: str, name: str) -> None:
    note_overwrite(connection)
    connection.execute(update(members).where(_row_of(members, course_id, learner)).values(name=name))


def remove(connection: Connection, course_id: str, learner: str) -> None:
    """With all that the course has of them, except the day's count of questions."""
    note_overwrite(connection)
    forget_replies(connection, learner, course_id)
    connection.execute(delete(members).where(_row_of(members, course_id, learner)))


def removed(connection: Connection, course_id: str) -> list[Removal]:
    return [Removal(*row) for row in connection.execute(_REMOVALS.where(removals.c.course_id == course_id))]


def removals_of(connection: Connection, learner: str) -> dict[str, Removal]:
    """By course."""
    query = _REMOVALS.add_columns(removals.c.course_id).where(removals.c.learner_id == learner)
    return {row.course_id: Removal(row.id, row.learner_id, row.name) for row in connection.execute(query)}


def is_removed(connection: Connection, course_id: str, learner: str) -> bool:
    return connection.execute(_REMOVALS.where(_row_of(removals, course_id, learner))).first() is not None


def add_removal(connection: Connection, course_id: str, removal: Removal) -> None:
    connection.execute(insert(removals).values(course_id=course_id, **vars(removal)))


def drop_removal(connection: Connection, course_id: str, learner: str) -> None:
    connection.execute(delete(removals).where(_row_of(removals, course_id, learner)))

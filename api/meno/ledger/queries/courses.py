"""Courses, who is in them, and which conversations belong to them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, Row, delete, exists, func, insert, literal, select, update

from meno.ledger.erasure_log import note_overwrite
from meno.ledger.queries import school
from meno.ledger.tables import exchanges, learners
from meno.ledger.tables.courses import course_conversations, course_replies, courses, instructors, members
from meno.ledger.tables.referrals import course_turns

Role = Literal["instructor", "learner"]
# A test student is a platform's stand-in, with which instructors try a course. It is in no figure.
StoredRole = Role | Literal["test_student"]
# That one person is in, in either role, archived ones included.
MAX_COURSES = 200


@dataclass(frozen=True, kw_only=True)
class Course:
    id: str
    title: str
    join_code: str
    language: str | None = None
    instructions: str = ""
    avoid: Sequence[str] = ()
    strict_only: bool = False
    guests: bool = True
    daily_questions: int | None = None
    created_at: datetime
    archived_at: datetime | None = None


@dataclass(frozen=True)
class Membership:
    course: Course
    role: Role


# Holds for an exchange that the tutor answered here. One that was imported, or stored through the API, may
# name a course's conversation too, and must count toward none of its figures.
IS_TURN = exchanges.c.request_id.is_not(None)

_COLUMNS = courses.c[tuple(field.name for field in fields(Course))]
_WITH_ROLE = select(members.c.role, *_COLUMNS).join_from(members, courses)


def acts_as(role: StoredRole) -> Role:
    return "instructor" if role == "instructor" else "learner"


def add(connection: Connection, course: Course) -> None:
    connection.execute(insert(courses).values(vars(course)))


def change(connection: Connection, course_id: str, values: Mapping[str, object]) -> None:
    if values:
        note_overwrite(connection)
        connection.execute(update(courses).where(courses.c.id == course_id).values(dict(values)))


def remove(connection: Connection, course_id: str) -> None:
    """Everything of the course's goes with this row. Conversations are their learners', and stay."""
    note_overwrite(connection)
    connection.execute(delete(courses).where(courses.c.id == course_id))


def by_id(connection: Connection, course_id: str) -> Course | None:
    row = connection.execute(select(*_COLUMNS).where(courses.c.id == course_id)).first()
    return Course(**row._asdict()) if row else None


def by_code(connection: Connection, code: str) -> Course | None:
    row = connection.execute(select(*_COLUMNS).where(courses.c.join_code == code)).first()
    return Course(**row._asdict()) if row else None


def may_create(connection: Connection, learner: str) -> bool:
    return connection.scalars(select(exists().where(instructors.c.learner_id == learner))).one()


def let_create(connection: Connection, learner: str, *, allowed: bool) -> None:
    connection.execute(delete(instructors).where(instructors.c.learner_id == learner))
    if allowed:
        connection.execute(insert(instructors).values(learner_id=learner))


def creators(connection: Connection) -> list[str]:
    """The names of the accounts that may create courses."""
    return list(connection.scalars(select(learners.c.name).join(instructors).order_by(learners.c.name)))


def stop_teaching(connection: Connection, learner: str) -> None:
    """Takes them out of the courses that they teach, and deletes each that then has no instructor."""
    teaches = members.c.role == "instructor"
    leaving = delete(members).where(members.c.learner_id == learner, teaches).returning(members.c.course_id)
    for course_id in (*connection.scalars(leaving), *school.left_without_instructor(connection, learner)):
        if not connection.scalar(select(exists().where(members.c.course_id == course_id, teaches))):
            remove(connection, course_id)


def _membership(row: Row[*tuple[Any, ...]]) -> Membership:
    values = row._asdict()
    return Membership(role=acts_as(values.pop("role")), course=Course(**values))


def memberships(connection: Connection, learner: str) -> list[Membership]:
    """Newest first, and archived ones last."""
    order = (courses.c.archived_at.is_not(None), courses.c.created_at.desc(), courses.c.id)
    query = _WITH_ROLE.where(members.c.learner_id == learner).order_by(*order)
    return [_membership(row) for row in connection.execute(query)]


def count_of(connection: Connection, learner: str) -> int:
    return connection.scalars(select(func.count()).where(members.c.learner_id == learner)).one()


def membership(connection: Connection, learner: str, course_id: str) -> Membership | None:
    query = _WITH_ROLE.where(members.c.learner_id == learner, members.c.course_id == course_id)
    return _membership(row) if (row := connection.execute(query).first()) else None


def course_of(connection: Connection, learner: str, conversation_id: str) -> str | None:
    linked = course_conversations.c
    query = select(linked.course_id).where(
        linked.learner_id == learner, linked.conversation_id == conversation_id
    )
    return connection.scalars(query).first()


def link(connection: Connection, learner: str, conversation_id: str, course_id: str) -> None:
    """Does nothing if the conversation has a course already, or the learner has left this one."""
    if course_of(connection, learner, conversation_id) is None and membership(connection, learner, course_id):
        values = {"learner_id": learner, "conversation_id": conversation_id, "course_id": course_id}
        connection.execute(insert(course_conversations).values(values))


def unlink(connection: Connection, learner: str, conversation_id: str) -> None:
    chosen = delete(course_conversations).filter_by(learner_id=learner, conversation_id=conversation_id)
    connection.execute(chosen)


def forget_replies(connection: Connection, learner: str, course_id: str, *which: ColumnElement[bool]) -> None:
    """What the course noted of their turns, or of those that meet the conditions. The exchanges stay."""
    theirs = select(exchanges.c.key).where(exchanges.c.learner_id == learner, *which)
    noted = course_replies.c
    connection.execute(delete(course_replies).where(noted.course_id == course_id, noted.key.in_(theirs)))


def links(connection: Connection, learner: str) -> dict[str, str]:
    """The course of each of the learner's conversations that has one."""
    query = select(*course_conversations.c["conversation_id", "course_id"]).filter_by(learner_id=learner)
    return {
        row.conversation_id: row.course_id for row in connection.execute(query.order_by("conversation_id"))
    }


def twins(connection: Connection, guest: str, account: str) -> dict[int, int]:
    """By the key of each of the guest's turns in a course: that of the copy which the account has imported."""
    theirs, copy = exchanges.c, exchanges.alias()
    same = (copy.c[name] == theirs[name] for name in ("id", "digest", "conversation_id"))
    linked = select(course_conversations.c.conversation_id).filter_by(learner_id=guest)
    query = select(theirs.key, copy.c.key).where(
        theirs.learner_id == guest,
        IS_TURN,
        theirs.conversation_id.in_(linked),
        copy.c.learner_id == account,
        *same,
    )
    return dict(connection.execute(query).all())


def copy_reply(connection: Connection, key: int, twin: int) -> None:
    for table in (course_replies, course_turns):
        rest = [column for column in table.c if column is not table.c.key]
        noted = select(literal(twin), *rest).where(table.c.key == key)
        connection.execute(insert(table).from_select([table.c.key, *rest], noted))


def has_turns(connection: Connection, learner: str, conversation_id: str) -> bool:
    within = exchanges.c.learner_id == learner, exchanges.c.conversation_id == conversation_id
    return connection.scalars(select(exists().where(*within, IS_TURN))).one()

"""Courses, who is in them, and which conversations belong to them."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Literal

from sqlalchemy import Connection, insert, select

from meno.ledger.tables.courses import course_conversations, courses, members

Role = Literal["instructor", "learner"]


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


_WITH_ROLE = select(members.c.role, *courses.c[tuple(field.name for field in fields(Course))]).join_from(
    members, courses
)


def membership(connection: Connection, learner: str, course_id: str) -> Membership | None:
    query = _WITH_ROLE.where(members.c.learner_id == learner, members.c.course_id == course_id)
    if (row := connection.execute(query).first()) is None:
        return None
    values = row._asdict()
    return Membership(role=values.pop("role"), course=Course(**values))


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

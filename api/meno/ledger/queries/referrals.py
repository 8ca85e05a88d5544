"""Conversations that a learner sent to a course's instructors, with their answers."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, delete, func, insert, select, update

from meno.ledger.erasure_log import note_overwrite
from meno.ledger.queries.courses import IS_TURN
from meno.ledger.tables import conversations, exchanges
from meno.ledger.tables.courses import courses, members
from meno.ledger.tables.referrals import referrals


@dataclass(frozen=True, kw_only=True)
class Referral:
    id: str
    learner_id: str
    conversation_id: str
    course_id: str
    sent_at: datetime
    note: str
    # Each turn's key, and a mark of its words. None once it is withdrawn.
    turns: Sequence[tuple[int, str]] | None
    answer: str | None = None
    answered_at: datetime | None = None
    unread: bool = False


@dataclass(frozen=True)
class Question:
    """A line of the instructors' inbox."""

    id: str
    name: str
    note: str
    sent_at: datetime
    answered_at: datetime | None


@dataclass(frozen=True)
class Sent:
    """A line of a learner's own list."""

    conversation_id: str
    title: str
    sent_at: datetime
    answered_at: datetime | None
    unread: bool


_WHOLE = select(*referrals.c[tuple(field.name for field in fields(Referral))]).order_by("sent_at", "id")
_IS_SHOWN = referrals.c.turns.is_not(None)
_IS_WAITING = referrals.c.answered_at.is_(None)
_QUESTIONS = select(referrals.c.id, members.c.name, *referrals.c["note", "sent_at", "answered_at"]).join(
    members, (members.c.course_id == referrals.c.course_id) & (members.c.learner_id == referrals.c.learner_id)
)


def _about(learner: str, conversation_id: str) -> ColumnElement[bool]:
    return (referrals.c.learner_id == learner) & (referrals.c.conversation_id == conversation_id)


def _where(connection: Connection, *conditions: ColumnElement[bool]) -> list[Referral]:
    return [Referral(**row._asdict()) for row in connection.execute(_WHOLE.where(*conditions))]


def of_conversation(connection: Connection, learner: str, conversation_id: str) -> list[Referral]:
    return _where(connection, _about(learner, conversation_id))


def every(connection: Connection, learner: str) -> list[Referral]:
    return _where(connection, referrals.c.learner_id == learner)


def answers(connection: Connection, learner: str, conversation_id: str) -> list[str]:
    """Oldest first."""
    return [one.answer for one in of_conversation(connection, learner, conversation_id) if one.answer]


def find(connection: Connection, course_id: str, referral_id: str) -> Referral | None:
    """One that the instructors may see."""
    found = _where(connection, referrals.c.course_id == course_id, referrals.c.id == referral_id, _IS_SHOWN)
    return found[0] if found else None


def question(connection: Connection, referral_id: str) -> Question:
    return Question(*connection.execute(_QUESTIONS.where(referrals.c.id == referral_id)).one())


def inbox(connection: Connection, course_id: str, most: int) -> list[Question]:
    """Those that wait come first, the oldest at the top. Then the answered, the latest at the top."""
    theirs = _QUESTIONS.where(referrals.c.course_id == course_id, _IS_SHOWN).limit(most)
    waiting = theirs.where(_IS_WAITING).order_by(referrals.c.sent_at)
    answered = theirs.where(~_IS_WAITING).order_by(referrals.c.answered_at.desc())
    return [Question(*row) for query in (waiting, answered) for row in connection.execute(query)]


def count_waiting(connection: Connection, course_id: str, learner: str | None = None) -> int:
    query = select(func.count()).where(referrals.c.course_id == course_id, _IS_WAITING)
    return connection.scalar(query.where(referrals.c.learner_id == learner) if learner else query) or 0


def sent_by(connection: Connection, learner: str, course_id: str, most: int) -> list[Sent]:
    """The latest first."""
    named = (conversations.c.learner_id == learner) & (conversations.c.id == referrals.c.conversation_id)
    query = select(
        referrals.c.conversation_id, conversations.c.title, *referrals.c["sent_at", "answered_at", "unread"]
    )
    query = query.join(conversations, named).order_by(referrals.c.sent_at.desc()).limit(most)
    theirs = query.where(referrals.c.learner_id == learner, referrals.c.course_id == course_id)
    return [Sent(*row) for row in connection.execute(theirs)]


def with_unread_answers(connection: Connection, learner: str) -> list[str]:
    """The ids of those conversations."""
    query = select(referrals.c.conversation_id).where(referrals.c.learner_id == learner, referrals.c.unread)
    return sorted(set(connection.scalars(query)))


def count_waiting_for(connection: Connection, instructor: str) -> int:
    """In all the courses that they teach, and that are not archived."""
    theirs = select(members.c.course_id).join(courses).where(members.c.learner_id == instructor)
    taught = theirs.where(members.c.role == "instructor", courses.c.archived_at.is_(None))
    return connection.scalar(select(func.count()).where(referrals.c.course_id.in_(taught), _IS_WAITING)) or 0


def mark_read(connection: Connection, learner: str, conversation_id: str) -> None:
    connection.execute(update(referrals).where(_about(learner, conversation_id)).values(unread=False))


def latest_turns(
    connection: Connection, learner: str, conversation_id: str, most: int
) -> list[tuple[int, str, str]]:
    """Key, id and digest, oldest first."""
    query = select(*exchanges.c["key", "id", "digest"]).where(
        exchanges.c.learner_id == learner,
        exchanges.c.conversation_id == conversation_id,
        IS_TURN,
    )
    rows = connection.execute(
        query.order_by(exchanges.c.created_at.desc(), exchanges.c.key.desc()).limit(most)
    )
    return [(key, exchange_id, digest) for key, exchange_id, digest in rows][::-1]


def add(connection: Connection, referral: Referral) -> None:
    connection.execute(insert(referrals), vars(referral))


def set_answer(connection: Connection, referral: Referral, answer: str, now: datetime) -> None:
    if referral.answer is not None:
        note_overwrite(connection)
    connection.execute(
        update(referrals)
        .where(referrals.c.id == referral.id)
        .values(answer=answer, answered_at=now, unread=True)
    )


def remove_waiting(connection: Connection, learner: str, conversation_id: str) -> None:
    if connection.execute(delete(referrals).where(_about(learner, conversation_id), _IS_WAITING)).rowcount:
        note_overwrite(connection)


def withdraw(connection: Connection, learner: str, conversation_id: str) -> None:
    """The learner keeps the answers that they have had."""
    remove_waiting(connection, learner, conversation_id)
    connection.execute(update(referrals).where(_about(learner, conversation_id)).values(turns=None))

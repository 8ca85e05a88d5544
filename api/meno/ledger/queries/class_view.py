"""The turns that a course's class view counts. No query here reads a question or an answer."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta
from typing import NamedTuple

from sqlalchemy import (
    BigInteger,
    Connection,
    and_,
    bindparam,
    func,
    insert,
    literal_column,
    select,
    type_coerce,
)

from meno.core.vocabulary import Kind, Mood
from meno.ledger.tables import exchanges
from meno.ledger.tables.courses import course_conversations, course_replies, members
from meno.ledger.tables.referrals import course_turns

_EPOCH = date(1970, 1, 1)


class Turn(NamedTuple):
    """`mistake` can hold a learner's words, and is never shown as it is."""

    member_id: str
    problem: str
    created_at: datetime
    kind: Kind
    mood: Mood
    helpful: bool | None
    hint_level: int
    mistake: str | None
    topics: Sequence[str]
    covered: bool
    misconception: str | None
    item: str | None
    test: str | None


_linked = course_conversations.c
# Replies that the tutor gave in the course, to those who are its learners now.
_COUNTED = (
    members.join(course_conversations)
    .join(
        exchanges,
        (exchanges.c.learner_id == _linked.learner_id)
        & (exchanges.c.conversation_id == _linked.conversation_id),
    )
    .join(course_replies, course_replies.c.key == exchanges.c.key)
)
_WITHIN = and_(
    members.c.course_id == bindparam("course"),
    members.c.role == "learner",
    exchanges.c.created_at >= bindparam("start"),
    exchanges.c.created_at < bindparam("end"),
)
_TURNS = (
    select(
        members.c.id,
        func.coalesce(exchanges.c.problem_id, exchanges.c.id),
        *exchanges.c["created_at", "kind", "mood", "helpful", "hint_level", "mistake", "topics"],
        course_replies.c.covered,
        *course_turns.c["misconception", "item", "test"],
    )
    .select_from(_COUNTED.outerjoin(course_turns, course_turns.c.key == exchanges.c.key))
    .where(_WITHIN)
    .order_by(exchanges.c.created_at)
)
_DAY = type_coerce(exchanges.c.created_at, BigInteger) // literal_column("86400000000", BigInteger)
_DAILY = (
    select(_DAY, members.c.id, func.count()).select_from(_COUNTED).where(_WITHIN).group_by(_DAY, members.c.id)
)


def turns(connection: Connection, course_id: str, start: datetime, end: datetime) -> list[Turn]:
    """Oldest first."""
    return list(
        map(Turn._make, connection.execute(_TURNS, {"course": course_id, "start": start, "end": end}))
    )


def daily(
    connection: Connection, course_id: str, start: datetime, end: datetime
) -> list[tuple[date, str, int]]:
    """The UTC day, the member, and how many turns they took."""
    rows = connection.execute(_DAILY, {"course": course_id, "start": start, "end": end})
    return [(_EPOCH + timedelta(days=day), member, count) for day, member, count in rows]


def add(
    connection: Connection,
    learner: str,
    exchange_id: str,
    misconception: str | None,
    item: str | None,
    test: str | None,
) -> None:
    """Does nothing if the exchange or its course has been deleted meanwhile."""
    named = exchanges.c.learner_id == learner, exchanges.c.id == exchange_id
    for key in connection.scalars(select(course_replies.c.key).join(exchanges).where(*named)).all():
        connection.execute(
            insert(course_turns).values(key=key, misconception=misconception, item=item, test=test)
        )

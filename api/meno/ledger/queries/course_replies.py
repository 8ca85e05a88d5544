"""What a course added to a learner's conversations and exchanges."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import Connection, insert, select

from meno.ledger.queries.citations import Citation, shown_again
from meno.ledger.tables import exchanges
from meno.ledger.tables.courses import course_conversations, course_replies

_OF_EXCHANGES = select(exchanges.c.id, *course_replies.c["assignment_id", "cited"]).join_from(
    exchanges, course_replies
)


@dataclass(frozen=True, kw_only=True)
class CourseReply:
    course_id: str
    # The assignment that it gave hints for, by its id as an exercise.
    assignment_id: str | None
    # False if the question had a subject on which the materials have nothing.
    covered: bool
    # As the prompt held them.
    cited: Sequence[Citation]


def add(connection: Connection, key: int, reply: CourseReply) -> None:
    """No text of a passage is kept, so a material that is deleted leaves nothing behind."""
    cited = [[citation.reference, len(citation.text)] for citation in reply.cited]
    connection.execute(insert(course_replies).values(vars(reply) | {"key": key, "cited": cited}))


def assignments_of(connection: Connection, learner: str, exchange_ids: Sequence[str]) -> dict[str, str]:
    """By exchange, for those that have one."""
    query = _OF_EXCHANGES.where(exchanges.c.learner_id == learner, exchanges.c.id.in_(exchange_ids))
    return {row.id: row.assignment_id for row in connection.execute(query) if row.assignment_id}


def cited_by(
    connection: Connection, learner: str, exchange_ids: Sequence[str], now: datetime
) -> dict[str, list[Citation]]:
    """By exchange: the passages that the learner may still read."""
    query = _OF_EXCHANGES.where(exchanges.c.learner_id == learner, exchanges.c.id.in_(exchange_ids))
    kept = [(row.id, reference, chars) for row in connection.execute(query) for reference, chars in row.cited]
    present = shown_again(connection, learner, [reference for _, reference, _ in kept], now)
    found: dict[str, list[Citation]] = {exchange_id: [] for exchange_id in exchange_ids}
    for (exchange_id, _, chars), citation in zip(kept, present, strict=True):
        if citation:
            found[exchange_id].append(replace(citation, text=citation.text[:chars]))
    return found


def courses_of(connection: Connection, learner: str, conversation_ids: Sequence[str]) -> dict[str, str]:
    """By conversation, for those that have one."""
    linked = course_conversations.c
    query = select(linked.conversation_id, linked.course_id).where(
        linked.learner_id == learner, linked.conversation_id.in_(conversation_ids)
    )
    return {row.conversation_id: row.course_id for row in connection.execute(query)}

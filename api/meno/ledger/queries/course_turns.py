"""What a course added to a learner's conversations and exchanges."""

from collections.abc import Sequence

from sqlalchemy import Connection, select

from meno.ledger.tables.courses import course_conversations


def courses_of(connection: Connection, learner: str, conversation_ids: Sequence[str]) -> dict[str, str]:
    """By conversation, for those that have one."""
    linked = course_conversations.c
    query = select(linked.conversation_id, linked.course_id).where(
        linked.learner_id == learner, linked.conversation_id.in_(conversation_ids)
    )
    return dict(connection.execute(query).tuples().all())

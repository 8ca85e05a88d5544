"""Times for new rows. A learner's history is ordered by them, and the machine's clock can step back."""

from datetime import datetime, timedelta

from sqlalchemy import Connection, func, select

from meno.ledger.tables import conversations, exchanges, notes

TICK = timedelta(microseconds=1)
# The widest gap between time zones. A later time is taken for a wrong one, which new rows must not inherit.
_LONGEST_STEP = timedelta(hours=26)


def next_time(
    connection: Connection, learner: str, now: datetime, conversation_id: str | None = None
) -> datetime:
    """`now`, or just after the learner's latest row. In a conversation: after its last turn, however late."""
    latest = [
        select(func.max(table.c.created_at)).where(
            table.c.learner_id == learner, table.c.created_at < now + _LONGEST_STEP
        )
        for table in (exchanges, notes)
    ]
    latest.append(
        select(conversations.c.updated_at).where(
            conversations.c.learner_id == learner, conversations.c.id == conversation_id
        )
    )
    times = connection.execute(select(*(query.scalar_subquery() for query in latest))).one()
    return max([now, *(time + TICK for time in times if time)])

"""Times for new rows. A learner's history is ordered by them, and the machine's clock can step back."""

from datetime import datetime, timedelta

from sqlalchemy import Connection, bindparam, func, select

from meno.ledger.tables import conversations, exchanges, notes

TICK = timedelta(microseconds=1)
# The widest gap between time zones. A later time is taken for a wrong one, which new rows must not inherit.
_LONGEST_STEP = timedelta(hours=26)
_LATEST = select(
    *(
        select(func.max(table.c.created_at))
        .where(table.c.learner_id == bindparam("learner"), table.c.created_at < bindparam("before"))
        .scalar_subquery()
        for table in (exchanges, notes)
    ),
    select(conversations.c.updated_at)
    .where(
        conversations.c.learner_id == bindparam("learner"), conversations.c.id == bindparam("conversation")
    )
    .scalar_subquery(),
)


def next_time(
    connection: Connection, learner: str, now: datetime, conversation_id: str | None = None
) -> datetime:
    """`now`, or just after the learner's latest row. In a conversation: after its last turn, however late."""
    given = {"learner": learner, "before": now + _LONGEST_STEP, "conversation": conversation_id}
    return max([now, *(time + TICK for time in connection.execute(_LATEST, given).one() if time)])

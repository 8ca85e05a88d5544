"""The turns that a course's class view counts. No query here reads a question or an answer."""

from sqlalchemy import Connection, delete, insert

from meno.ledger.queries.exchanges import keys_of
from meno.ledger.tables.referrals import course_turns


def add(
    connection: Connection,
    learner: str,
    exchange_id: str,
    misconception: str | None,
    item: str | None,
    test: str | None,
) -> None:
    """Does nothing if the exchange has been deleted meanwhile."""
    for key in keys_of(connection, learner, [exchange_id]):
        connection.execute(delete(course_turns).where(course_turns.c.key == key))
        connection.execute(
            insert(course_turns).values(key=key, misconception=misconception, item=item, test=test)
        )

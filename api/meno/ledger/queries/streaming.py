"""All of a learner's rows of one kind, a few at a time. Each must be read to its end within one transaction."""

from collections.abc import Iterator, Sequence
from dataclasses import fields
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Select, select

from meno.ledger import tables
from meno.ledger.queries import attempts, cards, problems
from meno.ledger.queries.attempts import Attempt
from meno.ledger.queries.cards import Card, Review
from meno.ledger.queries.paging import page
from meno.ledger.records import Conversation, Exchange, Problem

# As many as take about 20 MB when every text is at its limit, with four bytes to a character.
_EXCHANGES, _CARDS, _SMALL_ROWS = 20, 5, 200


def _batches(
    connection: Connection, query: Select[*tuple[Any, ...]], size: int
) -> Iterator[Sequence[Row[*tuple[Any, ...]]]]:
    with connection.execute(query, execution_options={"stream_results": True}) as rows:
        yield from rows.partitions(size)


def every_exchange(
    connection: Connection, learner: str, *conditions: ColumnElement[bool]
) -> Iterator[Exchange]:
    """Oldest first."""
    cursor = None
    while True:
        found = page(connection, learner, *conditions, limit=_EXCHANGES, cursor=cursor, newest_first=False)
        yield from found.exchanges
        if (cursor := found.cursor) is None:
            return


def every_conversation(connection: Connection, learner: str) -> Iterator[Conversation]:
    """Oldest first."""
    columns = tables.conversations.c
    query = select(*columns[tuple(field.name for field in fields(Conversation))])
    own = query.where(columns.learner_id == learner).order_by(columns.created_at, columns.id)
    for rows in _batches(connection, own, _SMALL_ROWS):
        yield from (Conversation(*row) for row in rows)


def every_problem(connection: Connection, learner: str) -> Iterator[Problem]:
    """The one that was last worked on comes first."""
    after: list[ColumnElement[bool]] = []
    while found := problems.latest(connection, learner, *after, limit=_SMALL_ROWS):
        yield from found
        after = [problems.after(problems.cursor_at(found[-1]))]


def every_card(connection: Connection, learner: str) -> Iterator[Card]:
    key = tables.cards.c.key
    keys = select(key).where(tables.cards.c.learner_id == learner).order_by(key)
    for rows in _batches(connection, keys, _CARDS):
        yield from cards.where(connection, learner, key.in_([row.key for row in rows]))


def every_review(connection: Connection, learner: str) -> Iterator[Review]:
    """Of all cards, oldest first."""
    columns = tables.reviews.c["reviewed_at", "rating", "answer"]
    query = select(*columns).join(tables.cards).where(tables.cards.c.learner_id == learner)
    for rows in _batches(connection, query.order_by(*columns), _SMALL_ROWS):
        yield from (Review(*row) for row in rows)


def every_attempt(connection: Connection, learner: str) -> Iterator[Attempt]:
    """Oldest first, with their work."""
    columns = tables.attempts.c
    ids = select(columns.id).where(columns.learner_id == learner).order_by(columns.updated_at, columns.id)
    for rows in _batches(connection, ids, _SMALL_ROWS):
        yield from attempts.latest(
            connection, learner, columns.id.in_([row.id for row in rows]), with_work=True
        )

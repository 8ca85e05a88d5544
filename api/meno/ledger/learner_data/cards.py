"""Review cards and their reviews, which hang on their exchange's key."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field
from sqlalchemy import update

from meno.core import fields
from meno.core.records import MAX_RECORDS, Record
from meno.core.vocabulary import MAX_REVIEWS, Rating
from meno.ledger import tables
from meno.ledger.learner_data.declaration import Arrival, LearnerData
from meno.ledger.queries import cards, exchanges, streaming
from meno.ledger.queries.cards import Card, Review


class ReviewRecord(Record):
    reviewed_at: fields.Moment
    rating: Annotated[Rating, fields.Lowered]
    answer: fields.ReviewAnswer = ""


class CardRecord(Record):
    id: fields.Id
    front: fields.MessageText | None = None
    back: fields.MessageText | None = None
    dropped: bool = False
    due: fields.Moment | None = None
    reviews: Annotated[tuple[ReviewRecord, ...], Field(max_length=MAX_REVIEWS)] = ()


def _load(arrival: Arrival, records: Sequence[CardRecord]) -> int:
    for record in records:
        reviews = sorted(
            (Review(**review.model_dump()) for review in record.reviews), key=lambda r: r.reviewed_at
        )
        due = record.due or (None if record.dropped else arrival.now)
        key, _ = exchanges.require(arrival.connection, arrival.learner, record.id)
        card = Card(record.id, record.front, record.back, record.dropped, due, tuple(reviews))
        cards.put(arrival.connection, arrival.learner, key, card)
    return len(records)


def _merge(arrival: Arrival, guest: str) -> None:
    """Where both have the exchange, the card with more reviews stays."""
    connection, learner = arrival.connection, arrival.learner
    for card in cards.where(connection, guest):
        for key in exchanges.keys_of(connection, learner, [card.id]):
            own = cards.of_exchange(connection, learner, key)
            if own is None or len(own.reviews) < len(card.reviews):
                cards.put(connection, learner, key, card)
    connection.execute(
        update(tables.cards).where(tables.cards.c.learner_id == guest).values(learner_id=learner)
    )


CARDS = LearnerData(
    name="cards",
    tables=(tables.cards, tables.reviews),
    export=streaming.every_card,
    record=CardRecord,
    most=MAX_RECORDS,
    arrives_with="id",
    load=_load,
    merge=_merge,
    relink=None,
    forget=None,
)

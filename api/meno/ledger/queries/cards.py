"""Review cards and their reviews. A card belongs to one exchange, and is deleted with it."""

from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, Select, bindparam, delete, exists, func, insert, select

from meno.core.vocabulary import Rating
from meno.ledger.tables import cards, exchanges, reviews


@dataclass(frozen=True)
class Review:
    reviewed_at: datetime
    rating: Rating
    # What the learner wrote before turning the card over.
    answer: str


@dataclass(frozen=True)
class Card:
    """What the learner has done with an exchange's card. Until they do something, there is no row."""

    id: str
    # The learner's own wording. None shows what is drawn from the problem.
    front: str | None = None
    back: str | None = None
    dropped: bool = False
    # Derived from the reviews, and stored so that what is due can be looked up. Of a dropped card, when it was dropped.
    due: datetime | None = None
    # Oldest first.
    reviews: tuple[Review, ...] = ()


UNTOUCHED = ~exists().where(cards.c.key == exchanges.c.key)
_IS_LEARNERS = cards.c.learner_id == bindparam("learner")
_CARDS = (
    select(cards.c.key, exchanges.c.id, *cards.c["front", "back", "dropped", "due"])
    .join(exchanges)
    .where(_IS_LEARNERS)
    .order_by(cards.c.key)
)
_REVIEWS = (
    select(*reviews.c["key", "reviewed_at", "rating", "answer"])
    .select_from(reviews.join(cards).join(exchanges))
    .where(_IS_LEARNERS)
    .order_by(*reviews.c["reviewed_at", "rating", "answer"])
)


def where(connection: Connection, learner: str, *conditions: ColumnElement[bool]) -> list[Card]:
    rows = connection.execute(_CARDS.where(*conditions), {"learner": learner}).all()
    history = defaultdict(list)
    for key, *review in connection.execute(_REVIEWS.where(*conditions), {"learner": learner}) if rows else ():
        history[key].append(Review(*review))
    return [replace(Card(*values), reviews=tuple(history[key])) for key, *values in rows]


def since_key(key: int) -> ColumnElement[bool]:
    return cards.c.key >= key


def of_exchange(connection: Connection, learner: str, key: int) -> Card | None:
    return next(iter(where(connection, learner, cards.c.key == key)), None)


def put(connection: Connection, learner: str, key: int, card: Card) -> None:
    connection.execute(delete(cards).where(cards.c.key == key))
    values = {name: getattr(card, name) for name in ("front", "back", "dropped", "due")}
    connection.execute(insert(cards).values(key=key, learner_id=learner, **values))
    if card.reviews:
        connection.execute(insert(reviews), [{"key": key, **vars(review)} for review in card.reviews])


def latest_keys(learner: str, count: int) -> Select[int]:
    own = cards.alias()
    return select(own.c.key).where(own.c.learner_id == learner).order_by(own.c.key.desc()).limit(count)


def next_due(connection: Connection, learner: str, after: datetime) -> datetime | None:
    query = select(cards.c.due).where(cards.c.learner_id == learner, ~cards.c.dropped, cards.c.due > after)
    return connection.scalars(query.order_by(cards.c.due).limit(1)).first()


def begun_since(connection: Connection, learner: str, moment: datetime) -> int:
    theirs = select(reviews.c.key).join(cards).where(cards.c.learner_id == learner).group_by(reviews.c.key)
    return len(connection.execute(theirs.having(func.min(reviews.c.reviewed_at) > moment)).all())


def reviewed_since(connection: Connection, learner: str, moment: datetime) -> int:
    theirs = select(func.count()).select_from(reviews.join(cards)).where(cards.c.learner_id == learner)
    return connection.scalar(theirs.where(reviews.c.reviewed_at >= moment)) or 0


def taken_up(connection: Connection, learner: str, since: datetime, now: datetime) -> int:
    """How many new cards were first rated or were dropped since then, or are reworded and await their first rating."""
    is_unrated = ~exists().where(reviews.c.key == cards.c.key)
    counts = (cards.c.dropped & (cards.c.due > since)) | (~cards.c.dropped & (cards.c.due <= now))
    query = select(func.count()).select_from(cards).where(cards.c.learner_id == learner, is_unrated, counts)
    return begun_since(connection, learner, since) + connection.execute(query).scalar_one()

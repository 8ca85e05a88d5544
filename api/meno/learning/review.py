"""Review cards, made from the learner's own exchanges."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import Connection, Text, cast, exists

from meno.core.errors import ConflictError, NotFoundError
from meno.core.vocabulary import MAX_REVIEWS, Rating
from meno.learning.problems import solution_in
from meno.learning.schedule import FIRST_REVIEW_AFTER, due_after
from meno.ledger import tables
from meno.ledger.database import Ledger
from meno.ledger.erasure_log import note_overwrite
from meno.ledger.queries import cards, exchanges, timeline
from meno.ledger.queries.cards import Card, Review
from meno.ledger.queries.paging import page
from meno.ledger.records import Exchange
from meno.memory.failed_code import failed_fix, without_failed_code
from meno.memory.recall.ranking import duplicate_key
from meno.memory.wording.outcomes import outcome_in

# So that a long history, or a busy day, does not greet the learner with hundreds.
NEW_CARDS_A_DAY = 5
SHOWN = 20
_CANDIDATES = 60

_COLUMNS = tables.exchanges.c
_FOLLOW_UP = tables.exchanges.alias().c
_LED_TO_AN_ERROR = exists().where(
    _FOLLOW_UP.learner_id == _COLUMNS.learner_id,
    _FOLLOW_UP.problem_id == _COLUMNS.id,
    _FOLLOW_UP.mistake.is_not(None),
)
_WORTH_A_CARD = (
    _COLUMNS.problem_id.is_(None),
    ~_COLUMNS.stopped,
    _COLUMNS.helpful.is_not(False),
    _COLUMNS.kind.in_(("error", "insight"))
    | _COLUMNS.pinned
    | (cast(_COLUMNS.topics, Text) != "[]")
    | _LED_TO_AN_ERROR,
)


@dataclass(frozen=True)
class Face:
    """A card as it is shown. Its text is its exchange's, unless the learner reworded it."""

    card: Card
    exchange: Exchange
    front: str
    back: str
    # What the learner said when they solved it.
    own_words: str | None
    due: datetime


def _due(card: Card, exchange: Exchange) -> datetime:
    return card.due or exchange.created_at + FIRST_REVIEW_AFTER


def _face(connection: Connection, learner: str, card: Card, exchange: Exchange) -> Face:
    steps = timeline.of_problem(connection, learner, exchange.id)
    solution = solution_in(steps)
    found = exchanges.by_ids(connection, learner, [solution.id]).get(solution.id) if solution else None
    own_words = (
        found.question
        if found and found.id != exchange.id and outcome_in(found.question) == "solved"
        else None
    )
    # The strict tutor's first reply is only a question; the hint that came last says the most.
    asking = [step.key for step in steps if step.hint_level and step.kind in ("question", "error")]
    hints = [
        e for e in exchanges.by_keys(connection, learner, asking).values() if not (e.stopped or e.notices)
    ]
    best = max(hints, key=lambda hint: (hint.hint_level, hint.created_at), default=exchange)
    answer = without_failed_code(best).answer
    return Face(
        card, exchange, card.front or exchange.question, card.back or answer, own_words, _due(card, exchange)
    )


def _require(connection: Connection, learner: str, card_id: str) -> tuple[int, Exchange, Card]:
    key, exchange = exchanges.require(connection, learner, card_id)
    card = cards.of_exchange(connection, learner, key) or Card(card_id)
    if card.dropped:
        raise NotFoundError("That card was dropped.")
    return key, exchange, card


def _new(connection: Connection, learner: str, now: datetime) -> list[Exchange]:
    lately = cards.where(connection, learner, tables.cards.c.key.in_(cards.latest_keys(learner, _CANDIDATES)))
    begun = cards.begun_since(connection, learner, now - FIRST_REVIEW_AFTER)
    seen = {
        duplicate_key(e) for e in exchanges.by_ids(connection, learner, [card.id for card in lately]).values()
    }
    ripe = _COLUMNS.created_at <= now - FIRST_REVIEW_AFTER
    candidates = page(connection, learner, *_WORTH_A_CARD, ripe, cards.UNTOUCHED, limit=_CANDIDATES).exchanges
    fresh = []
    for exchange in sorted(candidates, key=lambda found: -found.importance):
        if (words := duplicate_key(exchange)) not in seen and not failed_fix(exchange):
            seen.add(words)
            fresh.append(exchange)
    return fresh[: max(0, NEW_CARDS_A_DAY - begun)]


class Reviewing:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def due(self, learner: str, now: datetime, limit: int = SHOWN) -> tuple[int, Sequence[Face]]:
        """How many are due, and the first of them."""
        with self._ledger.read() as connection:
            ready = cards.where(connection, learner, ~tables.cards.c.dropped, tables.cards.c.due <= now)
            ready.sort(key=lambda card: card.due or now)
            ready += [Card(exchange.id) for exchange in _new(connection, learner, now)]
            sources = exchanges.by_ids(connection, learner, [card.id for card in ready[:limit]])
            return len(ready), [_face(connection, learner, card, sources[card.id]) for card in ready[:limit]]

    def next_due(self, learner: str, now: datetime) -> datetime | None:
        with self._ledger.read() as connection:
            return cards.next_due(connection, learner, now)

    def rate(self, learner: str, card_id: str, rating: Rating, answer: str, now: datetime) -> Face:
        with self._ledger.write() as connection:
            key, exchange, card = _require(connection, learner, card_id)
            if card.reviews and _due(card, exchange) > now:
                raise ConflictError("That card has been reviewed, and is not due yet.")
            reviews = (*card.reviews, Review(now, rating, answer))[-MAX_REVIEWS:]
            cards.put(
                connection, learner, key, card := replace(card, reviews=reviews, due=due_after(reviews))
            )
            return _face(connection, learner, card, exchange)

    def edit(self, learner: str, card_id: str, front: str | None, back: str | None) -> Face:
        with self._ledger.write() as connection:
            key, exchange, card = _require(connection, learner, card_id)
            card = replace(card, front=front or card.front, back=back or card.back, due=_due(card, exchange))
            cards.put(connection, learner, key, card)
            note_overwrite(connection)
            return _face(connection, learner, card, exchange)

    def drop(self, learner: str, card_id: str) -> None:
        """Its ratings still count toward mastery, and the exchange stays. The learner's wording goes."""
        with self._ledger.write() as connection:
            key, _, card = _require(connection, learner, card_id)
            ratings = tuple(replace(review, answer="") for review in card.reviews)
            cards.put(connection, learner, key, Card(card_id, dropped=True, reviews=ratings))
            note_overwrite(connection)

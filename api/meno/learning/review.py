"""Review cards, made from the learner's solved problems."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import islice

from sqlalchemy import Connection, exists

from meno.core.errors import ConflictError, NotFoundError
from meno.core.fields import now as current_time
from meno.core.vocabulary import MAX_REVIEWS, Rating
from meno.learning.cards.writing import card_for, kept_card
from meno.learning.filing import catch_up
from meno.learning.schedule import FIRST_REVIEW_AFTER, due_after
from meno.ledger import tables
from meno.ledger.erasure_log import note_overwrite
from meno.ledger.queries import cards, exchanges, problems
from meno.ledger.queries.cards import Card, Review
from meno.ledger.queries.paging import page
from meno.ledger.records import Exchange, Problem
from meno.memory.recall.ranking import duplicate_key
from meno.memory.system import Memory

# So that a long history, or a busy day, does not greet the learner with hundreds.
NEW_CARDS_A_DAY = 5
SHOWN = 20
_CANDIDATES = 30

_COLUMNS, _PROBLEMS = tables.exchanges.c, tables.problems.c
_OPENS_A_SOLVED_PROBLEM = exists().where(
    _PROBLEMS.learner_id == _COLUMNS.learner_id, _PROBLEMS.id == _COLUMNS.id, _PROBLEMS.outcome == "solved"
)


@dataclass(frozen=True)
class Face:
    """A card as it is shown. Its text is drawn from its problem, unless the learner reworded it."""

    card: Card
    exchange: Exchange
    front: str
    back: str
    # What the learner said when they solved it.
    own_words: str | None
    due: datetime
    concepts: tuple[str, ...] = ()


def _due(card: Card, exchange: Exchange) -> datetime:
    return card.due or exchange.created_at + FIRST_REVIEW_AFTER


def _problem_of(connection: Connection, learner: str, exchange: Exchange) -> tuple[Problem, list[Exchange]]:
    """An exchange that opens no problem may still have a card, which is then about it alone."""
    problem = problems.find(connection, learner, exchange.id)
    members = problems.members(connection, learner, exchange.id) if problem else [exchange]
    return problem or Problem.opened_by(exchange), members


def _face(connection: Connection, learner: str, card: Card, exchange: Exchange) -> Face:
    problem, members = _problem_of(connection, learner, exchange)
    sides = kept_card(problem, members)
    front, back = card.front or sides.front, card.back or sides.back
    concepts = problem.concepts or exchange.topics
    return Face(card, exchange, front, back, sides.own_words, _due(card, exchange), concepts)


def _require(connection: Connection, learner: str, card_id: str) -> tuple[int, Exchange, Card]:
    key, exchange = exchanges.require(connection, learner, card_id)
    card = cards.of_exchange(connection, learner, key) or Card(card_id)
    if card.dropped:
        raise NotFoundError("That card was dropped.")
    return key, exchange, card


def _worth_making(
    connection: Connection, learner: str, candidates: Sequence[Exchange], ripe: datetime
) -> Iterator[Card]:
    latest = tables.cards.c.key.in_(cards.latest_keys(learner, 2 * _CANDIDATES))
    made = exchanges.by_ids(
        connection, learner, [card.id for card in cards.where(connection, learner, latest)]
    )
    seen = set(map(duplicate_key, made.values()))
    for exchange in sorted(candidates, key=lambda found: -found.importance):
        if (words := duplicate_key(exchange)) not in seen:
            problem, members = _problem_of(connection, learner, exchange)
            if members[-1].created_at <= ripe and card_for(problem, members):
                seen.add(words)
                yield Card(exchange.id)


def _new(connection: Connection, learner: str, now: datetime) -> list[Card]:
    """One that was rated, reworded or dropped today keeps its place among the day's, so that no other takes it."""
    yesterday = now - FIRST_REVIEW_AFTER
    taken = cards.taken_up(connection, learner, yesterday, now)
    if taken >= NEW_CARDS_A_DAY:
        return []
    is_vouched_for = _OPENS_A_SOLVED_PROBLEM | (_COLUMNS.pinned & _COLUMNS.problem_id.is_(None))
    conditions = (is_vouched_for, _COLUMNS.created_at <= yesterday, cards.UNTOUCHED)
    candidates = page(connection, learner, *conditions, limit=_CANDIDATES - taken).exchanges
    return list(islice(_worth_making(connection, learner, candidates, yesterday), NEW_CARDS_A_DAY - taken))


class Reviewing:
    def __init__(self, memory: Memory) -> None:
        self._memory, self._ledger = memory, memory.ledger

    def due(self, learner: str, now: datetime, limit: int = SHOWN) -> tuple[int, Sequence[Face]]:
        """How many are due, and the first of them."""
        catch_up(self._memory, learner)
        with self._ledger.read() as connection:
            ready = cards.where(connection, learner, ~tables.cards.c.dropped, tables.cards.c.due <= now)
            ready.sort(key=lambda card: card.due or now)
            ready += _new(connection, learner, now)
            sources = exchanges.by_ids(connection, learner, [card.id for card in ready[:limit]])
            return len(ready), [_face(connection, learner, card, sources[card.id]) for card in ready[:limit]]

    def face(self, learner: str, card_id: str) -> Face:
        with self._ledger.read() as connection:
            _, exchange, card = _require(connection, learner, card_id)
            return _face(connection, learner, card, exchange)

    def next_due(self, learner: str, now: datetime) -> datetime | None:
        with self._ledger.read() as connection:
            return cards.next_due(connection, learner, now)

    def _shown(self, learner: str, card: Card, exchange: Exchange) -> Face:
        """After the transaction that changed it, since drawing its text is slow."""
        with self._ledger.read() as connection:
            return _face(connection, learner, card, exchange)

    def rate(self, learner: str, card_id: str, rating: Rating, answer: str, now: datetime) -> Face:
        with self._ledger.read() as connection:
            earlier = _require(connection, learner, card_id)[2].reviews
        reviews = (*earlier, Review(now, rating, answer))[-MAX_REVIEWS:]
        due = due_after(reviews)
        with self._ledger.write(learner) as connection:
            key, exchange, card = _require(connection, learner, card_id)
            if card.reviews != earlier or (card.reviews and _due(card, exchange) > now):
                raise ConflictError("That card has been reviewed, and is not due yet.")
            cards.put(connection, learner, key, card := replace(card, reviews=reviews, due=due))
        return self._shown(learner, card, exchange)

    def edit(self, learner: str, card_id: str, front: str | None, back: str | None) -> Face:
        with self._ledger.write(learner) as connection:
            key, exchange, card = _require(connection, learner, card_id)
            card = replace(card, front=front or card.front, back=back or card.back, due=_due(card, exchange))
            cards.put(connection, learner, key, card)
            note_overwrite(connection)
        return self._shown(learner, card, exchange)

    def drop(self, learner: str, card_id: str) -> None:
        """Its ratings still count toward mastery, and the exchange stays. The learner's wording goes."""
        with self._ledger.write(learner) as connection:
            key, _, card = _require(connection, learner, card_id)
            ratings = tuple(replace(review, answer="") for review in card.reviews)
            cards.put(
                connection, learner, key, Card(card_id, dropped=True, due=current_time(), reviews=ratings)
            )
            note_overwrite(connection)

"""From a question to ranked memories. Whatever proposes a candidate, the ledger has the last word."""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime

import numpy as np
from sqlalchemy import Connection

from meno.core import fields
from meno.indexes.protocol import Scope
from meno.indexes.sync.follower import Follower
from meno.ledger.database import Ledger, batches
from meno.ledger.queries import exchanges, learners, outbox, partitions
from meno.ledger.queries.filters import Filter
from meno.ledger.records import Exchange, Source, Vectors
from meno.ledger.tables import microseconds
from meno.memory.recall.catalogue import Catalogue, Catalogues, code
from meno.memory.recall.dense import Closeness, Mask, gist_of, measure, nearest_in_index
from meno.memory.recall.ranking import (
    FLOOR,
    FOREIGN_OVERLAP,
    Weights,
    clears_floor,
    duplicate_key,
    lexical_bonus,
    merit,
)
from meno.memory.wording.periods import Period, find_period
from meno.memory.wording.questions import asks_only_for_a_time, is_about_us, search_text, substance
from meno.memory.wording.small_talk import SmallTalk
from meno.search import keywords
from meno.search.embedding import Embedder, vector_of
from meno.search.once import reusing_results
from meno.search.subject import foreign_stop_words, subject_terms
from meno.search.terms import terms

# Candidates from each of the two searches. Twice as many changed no suite's recall.
_CANDIDATES = 20
# What counts as "last time": the latest exchange, and those this shortly before it.
_THIS_SITTING_MICROSECONDS = 30 * 60 * 1_000_000
_LAST_TIME_MICROSECONDS = 6 * 3600 * 1_000_000


@dataclass(frozen=True, kw_only=True)
class Query:
    text: str
    limit: int = 5
    filter: Filter = field(default_factory=Filter)
    min_similarity: float | None = None
    # Chat's rule: nothing for small talk, no small talk, and nothing that is merely the least irrelevant.
    floor: bool = False
    # For a caller that tests the likeness of what it gets itself.
    floor_lowered_by: float = 0.0
    # Near-duplicates take one slot.
    distinct: bool = True
    # The conversation's questions so far, which say what a follow-up is about.
    earlier: Sequence[str] = ()
    # The problem that it follows up, if that is known.
    about: str = ""
    # The exchange that `about` is from. Its stored vector stands in for those words.
    about_id: str | None = None
    # Search by that vector alone, since the text itself can bring nothing new.
    only_about: bool = False
    exclude_ids: Sequence[str] = ()
    # These are candidates whatever their likeness.
    keep_ids: Sequence[str] = ()
    # The terms that count as names, if not every rare compound one.
    names: Sequence[str] | None = None
    # In the learner's time zone.
    now: datetime = field(default_factory=fields.now)


@dataclass(frozen=True)
class Recalled:
    exchange: Exchange
    similarity: float
    score: float
    reasons: tuple[str, ...]
    # The passage nearest to the question, or (0, 0).
    span: tuple[int, int] = (0, 0)

    @property
    def source(self) -> Source:
        return Source(self.exchange.id, self.similarity, self.score, self.reasons)


@dataclass(frozen=True)
class _Candidate:
    key: int
    score: float
    closeness: Closeness
    reasons: tuple[str, ...]


class Recall:
    def __init__(
        self, ledger: Ledger, embedder: Embedder, followers: Sequence[Follower], small_talk: SmallTalk
    ) -> None:
        self.weights = Weights()
        self._ledger = ledger
        self._embedder = embedder
        self._followers = followers
        self._small_talk = small_talk
        self._catalogues = Catalogues(embedder.model)

    def stored_vector(self, learner: str, exchange_id: str) -> Vectors | None:
        """That of its question and how the answer begins. None if it has yet to be embedded."""
        with self._ledger.read() as connection:
            keys = exchanges.keys_of(connection, learner, [exchange_id])
            return gist_of(connection, learner, self._embedder.model, keys[0]) if keys else None

    def _vector(self, learner: str, query: Query, own: str, whole: str) -> Vectors:
        """`whole` is the query's `own` text, and then what it is about."""
        stored = self.stored_vector(learner, query.about_id) if query.about_id else None
        if stored is None:
            return vector_of(self._embedder, whole)
        if query.only_about:
            return stored
        # The model averages over tokens, so each part counts by its length.
        mixed = len(own) * vector_of(self._embedder, own) + len(query.about) * stored
        return mixed / np.linalg.norm(mixed)

    @reusing_results()
    def search(self, learner: str, query: Query) -> list[Recalled]:
        by_time = asks_only_for_a_time(query.text, query.now)
        if query.floor and not by_time and self._small_talk.matches(query.text):
            return []
        own = search_text(query.text, query.earlier)
        text = f"{own}\n{query.about}" if query.about else own
        vector, period = self._vector(learner, query, own, text), find_period(query.text, query.now)
        with self._ledger.read() as connection:
            state = learners.state(connection, learner)
            catalogue = self._catalogues.current(connection, learner, state)
            if state.partition is None or not len(catalogue.keys):
                return []
            search = _Search(
                connection, learner, query, catalogue, self._embedder.model, vector, self.weights
            )
            if by_time and ((found := search.choose(search.by_time(period))) or query.floor):
                return found
            found = search.choose(search.by_content(text, period, self._followers, state.partition))
            if not found and query.floor and period and is_about_us(query.text):
                return search.choose(search.by_time(period))
            return found


class _Search:
    """One query against one consistent view of one learner's rows."""

    def __init__(
        self,
        connection: Connection,
        learner: str,
        query: Query,
        catalogue: Catalogue,
        model: str,
        vector: Vectors,
        weights: Weights,
    ) -> None:
        self._connection, self._learner, self._query = connection, learner, query
        self._catalogue, self._model, self._vector, self._weights = catalogue, model, vector, weights
        self._count = max(_CANDIDATES, 2 * query.limit)
        self._in_scope = self._apply_filters()
        excluded = exchanges.keys_of(connection, learner, query.exclude_ids)
        self._allowed = self._in_scope & ~catalogue.holding(excluded)

    def _apply_filters(self) -> Mask:
        query, rows = self._query, self._catalogue.rows
        allowed = ~rows["small_talk"] if query.floor else np.ones(len(rows), dtype=bool)
        for column, name in (("agent_type", query.filter.agent_type), ("language", query.filter.language)):
            if name is not None:
                allowed &= rows[column] == code(name)
        if not query.filter.scope_only:
            conditions = query.filter.conditions(self._connection, self._learner)
            allowed &= self._catalogue.holding(
                exchanges.keys_where(self._connection, self._learner, *conditions)
            )
        return allowed

    def _during(self, period: Period) -> Mask:
        times = self._catalogue.rows["microseconds"]
        return self._allowed & (times >= microseconds(period.start)) & (times < microseconds(period.end))

    def _measure(self, rows: Mask) -> dict[int, Closeness]:
        keys = self._catalogue.keys[rows].tolist()
        return measure(self._connection, self._learner, self._model, keys, self._vector)

    def _best(self, values: keywords.Floats, among: Mask) -> Mask:
        rows = np.flatnonzero(among)
        if len(rows) > self._count:
            rows = rows[np.argpartition(values[rows], -self._count)[-self._count :]]
        best = np.zeros_like(among)
        best[rows] = True
        return best

    def by_time(self, period: Period | None) -> list[_Candidate]:
        """The question names only a time. Importance, added later, picks among that time's exchanges."""
        times, small_talk = self._catalogue.rows["microseconds"], self._catalogue.rows["small_talk"]
        if period:
            during = self._during(period)
            if period.first_only and during.any():
                # If the first is in the prompt already, the second must not pass for it.
                since = self._in_scope & ~small_talk & (times >= microseconds(period.start))
                during &= times == times.min(where=since, initial=times.max())
        else:
            # What was asked minutes ago may be this sitting, so the one before it counts too.
            earlier = self._allowed & (times < microseconds(self._query.now) - _THIS_SITTING_MICROSECONDS)
            during = self._allowed & (times > times.max(where=earlier, initial=0) - _LAST_TIME_MICROSECONDS)
        during &= ~small_talk
        if during.sum() > self._query.limit:
            # One long conversation must not stand for the whole time, so those that open a sitting go first.
            opens = during & ~np.r_[False, self._catalogue.continues & during[:-1]]
        else:
            opens = np.zeros_like(during)
        chosen = self._best(times.astype(float) * (1 + opens), during)
        first = set(self._catalogue.keys[opens].tolist())
        return [
            _Candidate(key, FLOOR + self._weights.most_merit * (key in first), close, ("time",))
            for key, close in self._measure(chosen).items()
        ]

    def _to_measure(self, followers: Sequence[Follower], partition: int) -> Mask:
        """The hits of the first index that can tell, and what it has yet to confirm; else every row."""
        chosen = self._query.filter
        if not chosen.scope_only:
            return self._allowed
        for follower in followers:
            if not follower.vouches(self._connection, partition):
                continue
            waiting = outbox.unconfirmed_keys(self._connection, follower.id, self._learner)
            unconfirmed = self._catalogue.holding(waiting)
            hits = nearest_in_index(
                follower.breaker,
                self._catalogue,
                partition=partition,
                partition_size=partitions.size(self._connection, partition),
                scope=Scope(self._learner, chosen.agent_type, chosen.language),
                confirmed=self._allowed & ~unconfirmed,
                vector=self._vector,
                count=self._count,
            )
            if hits is not None:
                return hits | (self._allowed & unconfirmed)
        return self._allowed

    def by_content(
        self, text: str, period: Period | None, followers: Sequence[Follower], partition: int
    ) -> list[_Candidate]:
        catalogue, query = self._catalogue, self._query
        words = keywords.match(
            catalogue.segments, catalogue.lengths, [*terms(text), *(query.names or ())], query.names
        )
        kept = self._allowed & catalogue.holding(
            exchanges.keys_of(self._connection, self._learner, query.keep_ids)
        )
        bonus = lexical_bonus(words, self._allowed, catalogue.continues, self._weights)
        during = self._during(period) if period else np.zeros_like(self._allowed)
        bonus += self._weights.period * during
        by_words = self._best(bonus, self._allowed & (bonus > 0)) | kept
        if query.names:
            by_words |= self._best(
                catalogue.rows["microseconds"].astype(float), self._allowed & words.shares_rare_name
            )
        measured = self._measure(self._to_measure(followers, partition) | by_words)
        # An exact scan measures more rows than an index proposes. Cutting both here makes them rank alike.
        cosines = (cosine for close in measured.values() for cosine in close.cosines)
        cut = min(heapq.nlargest(self._count, cosines), default=0.0)
        # Rows that wait to be embedded are found by their words alone. With no strength, they would lose to
        # any embedded row, so the share of the question that they cover stands in for it.
        for row in np.flatnonzero(by_words & (catalogue.rows["vector_count"] == 0)):
            measured[int(catalogue.keys[row])] = Closeness((), 0.0, float(words.coverage[row]), (0, 0))

        # Sharing the words "it doesn't work" says nothing.
        telling, found = bool(substance(text)), []
        # To the embedding model, any two texts in another language are alike, so their words must agree too.
        agrees = np.ones(len(catalogue.keys), dtype=bool)
        if query.floor and not query.floor_lowered_by and foreign_stop_words(query.text) is not None:
            subject = keywords.match(catalogue.segments, catalogue.lengths, subject_terms(text))
            agrees = subject.coverage >= FOREIGN_OVERLAP
        for row, (key, close) in zip(
            catalogue.keys.searchsorted(list(measured)), measured.items(), strict=True
        ):
            if close.similarity < cut and not by_words[row]:
                continue
            coverage, named = float(words.coverage[row]), bool(words.shares_rare_name[row])
            alike = clears_floor(
                close.similarity + during[row] * 0.1 + query.floor_lowered_by, coverage * telling, named
            )
            if query.floor and not (kept[row] or named or (alike and agrees[row])):
                continue
            signs = (min(close.strength, close.similarity) >= FLOOR, coverage >= 0.3, named, during[row])
            reasons = tuple(
                r for r, sign in zip(("meaning", "words", "name", "time"), signs, strict=True) if sign
            )
            found.append(
                _Candidate(
                    key,
                    close.strength + float(bonus[row]),
                    close,
                    reasons or ("meaning",),
                )
            )
        return found

    def _read_back(self, candidates: list[_Candidate]) -> Iterator[Recalled]:
        """Best first. Text is read only for as many as turn out to be needed."""
        query = self._query
        candidates = sorted(candidates, key=lambda c: (c.score, c.key), reverse=True)
        waiting: list[tuple[float, int, Recalled]] = []
        for batch in batches(candidates, query.limit + 3):
            while waiting and -waiting[0][0] > batch[0].score + self._weights.most_merit:
                yield heapq.heappop(waiting)[2]
            rows = exchanges.by_keys(self._connection, self._learner, [c.key for c in batch])
            for c in batch:
                score = c.score + merit(rows[c.key], query.now, self._weights)
                reasons = (*c.reasons, "helpful") if rows[c.key].helpful else c.reasons
                found = Recalled(rows[c.key], c.closeness.similarity, score, reasons, c.closeness.span)
                heapq.heappush(waiting, (-score, -c.key, found))
        yield from (found for _, _, found in sorted(waiting))

    def choose(self, candidates: list[_Candidate]) -> list[Recalled]:
        query = self._query
        if query.min_similarity is not None:
            candidates = [c for c in candidates if c.closeness.similarity >= query.min_similarity]
        chosen: dict[object, Recalled] = {}
        for found in self._read_back(candidates):
            # Three times "give me an exercise" is three things that were done that day.
            sameness = (
                duplicate_key(found.exchange, with_answer=found.reasons == ("time",))
                if query.distinct
                else None
            )
            chosen.setdefault(sameness or found.exchange.id, found)
            if len(chosen) == query.limit:
                break
        return list(chosen.values())

"""The conditions by which a learner narrows their exchanges."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from sqlalchemy import ColumnElement, Connection, Text, bindparam, cast, or_, select

from meno.ledger.records import Exchange
from meno.ledger.tables import exchanges

# `archive` is what has left the other three. It is still recalled.
Tier = Literal["conversation", "short_term", "long_term", "archive"]

CONVERSATION_TURNS = 10
SHORT_TERM_EXCHANGES = 50
_NEWEST = (
    select(exchanges.c.id, exchanges.c.conversation_id)
    .where(exchanges.c.learner_id == bindparam("learner"))
    .order_by(exchanges.c.created_at.desc(), exchanges.c.key.desc())
    .limit(SHORT_TERM_EXCHANGES)
)


@dataclass(frozen=True)
class Tiers:
    """The ids in a learner's two moving tiers. Long-term is a mark on the exchange, and takes precedence."""

    conversation: frozenset[str]
    short_term: frozenset[str]

    @classmethod
    def of(cls, connection: Connection, learner: str) -> "Tiers":
        return cls.among(connection.execute(_NEWEST, {"learner": learner}).all())

    @classmethod
    def among(cls, latest: Sequence[tuple[str, str | None]]) -> "Tiers":
        """From the ids and conversations of the latest exchanges, newest first."""
        current = latest[0][1] if latest else None
        turns = [one for one, conversation in latest if current and conversation == current][
            :CONVERSATION_TURNS
        ]
        return cls(frozenset(turns), frozenset(one for one, _ in latest).difference(turns))

    def tier(self, exchange: Exchange) -> Tier:
        if exchange.long_term:
            return "long_term"
        if exchange.id in self.conversation:
            return "conversation"
        return "short_term" if exchange.id in self.short_term else "archive"

    def condition(self, tier: Tier) -> ColumnElement[bool]:
        if tier == "long_term":
            return exchanges.c.long_term
        if tier == "archive":
            return ~exchanges.c.long_term & exchanges.c.id.not_in(self.conversation | self.short_term)
        return ~exchanges.c.long_term & exchanges.c.id.in_(getattr(self, tier))


@dataclass(frozen=True, kw_only=True)
class Filter:
    agent_type: str | None = None
    language: str | None = None
    difficulty: str | None = None
    kind: str | None = None
    mood: str | None = None
    pinned: bool | None = None
    conversation_id: str | None = None
    request_id: str | None = None
    tag: str | None = None
    topic: str | None = None
    tier: Tier | None = None
    since: datetime | None = None
    until: datetime | None = None
    min_importance: float | None = None

    @property
    def scope_only(self) -> bool:
        """Whether an index can apply all of it."""
        return self == Filter(agent_type=self.agent_type, language=self.language)

    def conditions(self, connection: Connection, learner: str) -> list[ColumnElement[bool]]:
        equal: tuple[str, ...] = ("agent_type", "language", "difficulty", "kind", "mood", "pinned")
        equal += ("conversation_id", "request_id")
        found = [exchanges.c[name] == value for name in equal if (value := getattr(self, name)) is not None]
        for column, member in ((exchanges.c.tags, self.tag), (exchanges.c.topics, self.topic)):
            if member is not None:
                # The pages show a tag after a "#", so people type one.
                spellings = map(json.dumps, (member, member.removeprefix("#")))
                found.append(or_(*(cast(column, Text).icontains(one, autoescape=True) for one in spellings)))
        if self.tier is not None:
            found.append(Tiers.of(connection, learner).condition(self.tier))
        if self.since is not None:
            found.append(exchanges.c.created_at >= self.since)
        if self.until is not None:
            found.append(exchanges.c.created_at <= self.until)
        if self.min_importance is not None:
            found.append(exchanges.c.importance >= self.min_importance)
        return found

"""A learner's memories as they browse them: listed, placed in tiers, linked and summed up."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

from meno.ledger.database import Ledger
from meno.ledger.queries import attempts, conversations, counts, exchanges, learners, notes
from meno.ledger.queries.filters import Filter, Tier, Tiers
from meno.ledger.queries.paging import Page, page
from meno.ledger.records import Conversation, Exchange
from meno.memory.recall.search import Query, Recall, Recalled
from meno.search.pieces import asked

_COMMONEST = 100
_LISTS = ("tags", "topics")


@dataclass(frozen=True)
class Summary:
    total: int
    notes: int
    by_tier: dict[str, int]
    by_agent_type: dict[str, int]
    by_language: dict[str, int]
    by_difficulty: dict[str, int]
    by_kind: dict[str, int]
    by_mood: dict[str, int]
    tags: dict[str, int]
    topics: dict[str, int]


class Library:
    def __init__(self, ledger: Ledger, recall: Recall) -> None:
        self._ledger = ledger
        self._recall = recall

    def recent(self, learner: str, chosen: Filter, limit: int, cursor: str | None) -> Page:
        with self._ledger.read() as connection:
            return page(
                connection, learner, *chosen.conditions(connection, learner), limit=limit, cursor=cursor
            )

    def has_any(self, learner: str) -> bool:
        with self._ledger.read() as connection:
            said = page(connection, learner, limit=1).exchanges
            return bool(said or notes.every(connection, learner) or attempts.count(connection, learner))

    def retention(self, learner: str) -> int | None:
        with self._ledger.read() as connection:
            return learners.retention(connection, learner)

    def conversations(
        self, learner: str, text: str | None, limit: int, cursor: str | None
    ) -> tuple[list[Conversation], str | None]:
        """Latest first. A search matches titles, and what was said by meaning and by words."""
        hits = (
            self._recall.search(learner, Query(text=text, limit=50, floor=True, distinct=False))
            if text
            else []
        )
        said_in = [found.exchange.conversation_id for found in hits if found.exchange.conversation_id]
        with self._ledger.read() as connection:
            return conversations.latest(connection, learner, limit, cursor, text, said_in)

    def tiers(self, learner: str) -> Tiers:
        with self._ledger.read() as connection:
            return Tiers.of(connection, learner)

    def related(self, learner: str, exchange: Exchange) -> Sequence[Recalled]:
        """Found when asked for, so that a link never points at something deleted, or misses something new."""
        scope = Filter(agent_type=exchange.agent_type, language=exchange.language)
        text = asked(exchange.question)
        return self._recall.search(
            learner, Query(text=text, filter=scope, floor=True, exclude_ids=[exchange.id])
        )

    def summary(self, learner: str) -> Summary:
        with self._ledger.read() as connection:
            tiers = Tiers.of(connection, learner)
            by_tier = {
                tier: len(exchanges.keys_where(connection, learner, tiers.condition(tier)))
                for tier in get_args(Tier)
            }
            rows = counts.traits_of(connection, learner)
            note_count = len(notes.every(connection, learner))
        tallies: dict[str, Counter[str]] = {name: Counter() for name in counts.TRAITS}
        for *values, count in rows:
            for name, value in zip(counts.TRAITS, values, strict=True):
                tallies[name].update(dict.fromkeys(json.loads(value) if name in _LISTS else [value], count))
        return Summary(
            total=sum(by_tier.values()),
            notes=note_count,
            by_tier=by_tier,
            **{
                name if name in _LISTS else f"by_{name}": dict(tally.most_common(_COMMONEST))
                for name, tally in tallies.items()
            },
        )

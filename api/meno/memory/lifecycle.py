"""How an exchange's importance fades and grows, and when it is kept for good."""

from dataclasses import replace
from datetime import datetime, timedelta

from meno.ledger.records import Exchange

IMPORTANT = 8.0
RECALLS_TO_CONSOLIDATE = 5
# About a school term: what was not needed for that long is half as likely to matter.
HALF_LIFE = timedelta(days=90)
_GAIN_PER_RECALL = 0.4


def current_importance(exchange: Exchange, now: datetime) -> float:
    """From 0 to 10. Each use restarts the decay and adds a little."""
    if exchange.pinned:
        return 10.0
    idle = max(now - (exchange.last_recalled_at or exchange.created_at), timedelta(0))
    reinforced = min(10.0, exchange.importance + _GAIN_PER_RECALL * exchange.recall_count)
    return float(reinforced * 0.5 ** (idle / HALF_LIFE))


def consolidated(exchange: Exchange) -> Exchange:
    """The exchange with its place in long-term memory decided."""
    breakthrough = exchange.kind == "insight"
    struggle = exchange.mood == "frustrated" and exchange.kind != "small_talk"
    earned = exchange.importance >= IMPORTANT or exchange.recall_count >= RECALLS_TO_CONSOLIDATE
    return replace(exchange, long_term=exchange.pinned or breakthrough or struggle or earned)


def used(exchange: Exchange, now: datetime) -> Exchange:
    return consolidated(replace(exchange, recall_count=exchange.recall_count + 1, last_recalled_at=now))

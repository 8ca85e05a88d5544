"""Counts of exchanges."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, func, select

from meno.ledger.tables import exchanges


def total_exchanges(connection: Connection) -> int:
    return connection.scalar(select(func.count()).select_from(exchanges)) or 0


TRAITS = ("agent_type", "language", "difficulty", "kind", "mood", "tags", "topics")


def traits_of(connection: Connection, learner: str) -> Sequence[Sequence[Any]]:
    """The `TRAITS` of each of a learner's exchanges."""
    return connection.execute(select(*exchanges.c[TRAITS]).where(exchanges.c.learner_id == learner)).all()

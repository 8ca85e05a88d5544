"""Counts of exchanges."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta
from itertools import groupby
from typing import Any

from sqlalchemy import (
    BigInteger,
    Connection,
    Join,
    Table,
    Text,
    cast,
    func,
    literal_column,
    select,
    true,
    type_coerce,
)

from meno.ledger.queries.filters import SHORT_TERM_EXCHANGES, Tiers
from meno.ledger.tables import exchanges, learners

TRAITS = ("agent_type", "language", "difficulty", "kind", "mood", "tags", "topics")
_DAY_MICROSECONDS = literal_column("86400000000", BigInteger)
_ROWS_AT_ONCE = 5000
_FIRST_DAY = datetime.fromtimestamp(0, UTC).date()


def _rows(connection: Connection, table: Table) -> int:
    return connection.scalar(select(func.count()).select_from(table)) or 0


def total_exchanges(connection: Connection) -> int:
    return _rows(connection, exchanges)


def total_learners(connection: Connection) -> int:
    return _rows(connection, learners)


def any_learner(connection: Connection) -> bool:
    return connection.scalar(select(learners.c.id).limit(1)) is not None


def latest_additions(connection: Connection) -> list[datetime | None]:
    """When the newest learner and the last exchange to be stored were made."""
    last_stored = select(exchanges.c.created_at).order_by(exchanges.c.key.desc()).limit(1)
    return [connection.scalar(select(func.max(learners.c.created_at))), connection.scalar(last_stored)]


def traits_of(connection: Connection, learner: str) -> Sequence[Sequence[Any]]:
    """The `TRAITS` that occur together in a learner's exchanges, lists as JSON, and last how often."""
    traits = [cast(column, Text) for column in exchanges.c[TRAITS]]
    query = select(*traits, func.count()).where(exchanges.c.learner_id == learner).group_by(*traits)
    return sorted(map(tuple, connection.execute(query)))


def grouped(connection: Connection) -> list[tuple[str, str, bool, date, int]]:
    """How many exchanges there are of each agent type, language, long-term mark and UTC day."""
    day = type_coerce(exchanges.c.created_at, BigInteger) // _DAY_MICROSECONDS
    groups = (exchanges.c.agent_type, exchanges.c.language, exchanges.c.long_term, day)
    rows = connection.execute(select(*groups, func.count()).group_by(*groups))
    return [
        (agent, language, kept, _FIRST_DAY + timedelta(days), n) for agent, language, kept, days, n in rows
    ]


def _latest_of_each(connection: Connection) -> Join:
    own = exchanges.alias()
    latest = (
        select(own.c.key)
        .where(own.c.learner_id == learners.c.id)
        .order_by(own.c.created_at.desc(), own.c.key.desc())
        .limit(SHORT_TERM_EXCHANGES)
        .correlate(learners)
    )
    if connection.dialect.name == "sqlite":
        return learners.join(exchanges, exchanges.c.key.in_(latest))
    # PostgreSQL may run the IN for every pair of learner and exchange, and SQLite has no LATERAL.
    keys = latest.lateral()
    return learners.join(keys, true()).join(exchanges, exchanges.c.key == keys.c.key)


def in_moving_tiers(connection: Connection) -> Counter[str]:
    """Reads each learner's latest exchanges only."""
    query = (
        select(learners.c.id.label("learner"), *exchanges.c["id", "conversation_id", "long_term"])
        .select_from(_latest_of_each(connection))
        .order_by(learners.c.id, exchanges.c.created_at.desc(), exchanges.c.key.desc())
        .execution_options(yield_per=_ROWS_AT_ONCE)
    )
    found: Counter[str] = Counter()
    for _, group in groupby(connection.execute(query), lambda row: row[0]):
        rows = list(group)
        tiers = Tiers.among([(row[1], row[2]) for row in rows])
        found.update(
            "conversation" if row[1] in tiers.conversation else "short_term" for row in rows if not row[3]
        )
    return found

"""Pages through a learner's exchanges by time. A page costs the same however long the history is."""

import re
from dataclasses import dataclass
from itertools import islice

from sqlalchemy import BigInteger, ColumnElement, Connection, tuple_, type_coerce

from meno.core.errors import InvalidError
from meno.ledger.queries.exchanges import WHOLE, from_row
from meno.ledger.records import Exchange
from meno.ledger.tables import exchanges, microseconds

CURSOR_PATTERN = r"^([0-9]{1,18})_([0-9]{1,18})$"


@dataclass(frozen=True)
class Page:
    exchanges: list[Exchange]
    # Continues after the last one; None at the end.
    cursor: str | None


def cursor_at(key: int, exchange: Exchange) -> str:
    return f"{microseconds(exchange.created_at)}_{key}"


def page(
    connection: Connection,
    learner: str,
    *conditions: ColumnElement[bool],
    limit: int,
    cursor: str | None = None,
    newest_first: bool = True,
) -> Page:
    order = (type_coerce(exchanges.c.created_at, BigInteger), exchanges.c.key)
    query = WHOLE.where(*conditions).order_by(*(c.desc() if newest_first else c for c in order))
    if cursor is not None:
        if not (match := re.match(CURSOR_PATTERN, cursor)):
            raise InvalidError("cursor", "is not one that this server gave out")
        place = (int(match[1]), int(match[2]))
        query = query.where(tuple_(*order) < place if newest_first else tuple_(*order) > place)
    # A row at a time, since `from_row` may refuse to hold more.
    with connection.execute(query.limit(limit + 1), {"learner": learner}) as rows:
        found = {row.key: from_row(row) for row in islice(rows, limit)}
        has_more = rows.fetchone() is not None
    return Page(list(found.values()), cursor_at(*found.popitem()) if has_more else None)

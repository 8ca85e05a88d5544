"""Everything of a learner's as one JSON document, written a page at a time."""

import json
from collections.abc import Iterator

from sqlalchemy import ColumnElement

from meno.core.fields import now
from meno.ledger.database import Ledger
from meno.ledger.learner_data import DECLARED
from meno.ledger.queries import learners
from meno.ledger.queries.paging import page
from meno.ledger.records import Exchange
from meno.memory.documents import export_document, record_document

FORMAT = "meno-export"
VERSION = 1
_PAGE = 200


def every_exchange(ledger: Ledger, learner: str, *conditions: ColumnElement[bool]) -> Iterator[Exchange]:
    """Oldest first. No transaction stays open while a slow reader takes its time."""
    cursor = None
    while True:
        with ledger.read() as connection:
            found = page(connection, learner, *conditions, limit=_PAGE, cursor=cursor, newest_first=False)
        yield from found.exchanges
        if (cursor := found.cursor) is None:
            return


def export_json(ledger: Ledger, learner: str) -> Iterator[str]:
    with ledger.read() as connection:
        head = {
            "format": FORMAT,
            "version": VERSION,
            "exported_at": now().isoformat(),
            "retention_days": learners.retention(connection, learner),
            **{
                data.name: [record_document(item) for item in data.export(connection, learner)]
                for data in DECLARED
            },
        }
    yield json.dumps(head, ensure_ascii=False)[:-1] + ', "exchanges": ['
    for position, exchange in enumerate(every_exchange(ledger, learner)):
        yield ("," if position else "") + "\n" + json.dumps(export_document(exchange), ensure_ascii=False)
    yield "\n]}\n"

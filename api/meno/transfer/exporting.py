"""Everything of a learner's as one JSON document."""

import json
from collections.abc import Callable, Iterable, Iterator

from meno.core.fields import now
from meno.ledger.database import Ledger
from meno.ledger.learner_data import EVERY_KIND
from meno.ledger.queries import learners
from meno.ledger.queries.streaming import every_exchange
from meno.memory.documents import Document, export_document, record_document

FORMAT = "meno-export"
VERSION = 1


def _listed(documents: Iterable[Document], first: str, later: str) -> Iterator[str]:
    for position, document in enumerate(documents):
        yield (later if position else first) + json.dumps(document, ensure_ascii=False)


def export_json(
    ledger: Ledger, learner: str, on_exchange: Callable[[], object] = lambda: None
) -> Iterator[str]:
    """Of one moment. It holds a reading of the ledger to its end, so take the parts without waiting."""
    with ledger.read() as connection:
        head = {
            "format": FORMAT,
            "version": VERSION,
            "exported_at": now().isoformat(),
            "retention_days": learners.retention(connection, learner),
        }
        yield json.dumps(head).removesuffix("}")
        for data in EVERY_KIND:
            if data.export:
                yield f', "{data.name}": ['
                yield from _listed(map(record_document, data.export(connection, learner)), "", ", ")
                yield "]"
        yield ', "exchanges": ['
        for part in _listed(map(export_document, every_exchange(connection, learner)), "\n", ",\n"):
            on_exchange()
            yield part
    yield "\n]}\n"

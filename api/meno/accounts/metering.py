"""Charges a learner for all that their request embeds and stores, wherever in the code that happens.

Commands and background jobs set no meter, so they are neither charged nor refused.
"""

from collections.abc import Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, CursorResult, Engine, event

from meno.accounts.quotas import LearnerQuotas
from meno.ledger.queries.quota_use import Quota
from meno.ledger.records import Vectors
from meno.ledger.sizes import written_bytes
from meno.search.embedding import Embedder

# Background jobs add summaries to what a request stored. An estimate that is too high only brings a count.
_STORAGE_MARGIN = 2


@dataclass
class Meter:
    quotas: LearnerQuotas
    learner: str
    # The quota that its embedding draws on.
    embedding: Quota
    # Until this is true, the next embedding is refused if that quota is used up.
    is_admitted: bool


current_meter: ContextVar[Meter | None] = ContextVar("meter", default=None)


class MeteredEmbedder:
    def __init__(self, embedder: Embedder) -> None:
        self._embedder, self.model = embedder, embedder.model

    def knows(self, word: str) -> bool:
        return self._embedder.knows(word)

    def embed(self, texts: Sequence[str]) -> Vectors:
        if meter := current_meter.get():
            if not meter.is_admitted:
                meter.quotas.require(meter.learner, meter.embedding)
                meter.is_admitted = True
            meter.quotas.charge(meter.learner, meter.embedding, len(texts))
        return self._embedder.embed(texts)


@event.listens_for(Engine, "after_execute")
def _charge_for_storage(
    _connection: Connection,
    statement: object,
    _rows: object,
    _row: object,
    _options: object,
    result: CursorResult[Any],
) -> None:
    if (meter := current_meter.get()) and (size := written_bytes(statement, result)) is not None:
        meter.quotas.charge(meter.learner, "storage", _STORAGE_MARGIN * size)

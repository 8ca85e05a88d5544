"""Memories as JSON, in replies and in exports."""

from dataclasses import asdict
from datetime import datetime
from typing import Any

from meno.core.runs import Run
from meno.ledger.records import Exchange
from meno.memory.recall.search import Recalled

Document = dict[str, Any]


def _plain(value: object) -> object:
    if isinstance(value, Run):
        return value.model_dump(mode="json")
    if isinstance(value, list | tuple):
        return [_plain(member) for member in value]
    return (
        plain(value)
        if isinstance(value, dict)
        else value.isoformat()
        if isinstance(value, datetime)
        else value
    )


def plain(values: Document) -> Document:
    """With every time in ISO 8601."""
    return {name: _plain(value) for name, value in values.items()}


def record_document(record: Any) -> Document:
    """Of any dataclass."""
    return plain(asdict(record))


def memory_document(exchange: Exchange) -> Document:
    return plain({k: v for k, v in vars(exchange).items() if k not in ("request_id", "sources", "notices")})


def result_document(found: Recalled) -> Document:
    scores = {"similarity": found.similarity, "score": found.score, "reasons": found.reasons}
    return memory_document(found.exchange) | scores


def export_document(exchange: Exchange) -> Document:
    return memory_document(exchange) | {
        "sources": [asdict(s) for s in exchange.sources],
        "notices": exchange.notices,
    }

"""Exchanges as the rows that an index stores: one for each vector."""

from collections.abc import Sequence
from typing import NamedTuple

from meno.indexes.protocol import IndexDamagedError, filter_fields
from meno.ledger.queries.encodings import Indexable
from meno.ledger.records import Vectors

# The fields that `Scope.conditions` can name.
FILTERED = ("learner", "scope", "agent_type", "language")


class Row(NamedTuple):
    id: str
    vector: Vectors
    fields: dict[str, str | int]


def rows_of(entries: Sequence[Indexable]) -> list[Row]:
    rows: list[Row] = []
    for entry in entries:
        fields = filter_fields(entry)
        rows += (Row(*pair, fields) for pair in zip(entry.row.ids, entry.vectors, strict=True))
    return rows


def require_size(held: int | None, rows: Sequence[Row]) -> None:
    if held not in (None, given := len(rows[0].vector)):
        raise IndexDamagedError(f"it holds vectors of {held} numbers, and the model makes {given}")

"""Vectors and keywords. Every change to them is queued for the index in the same transaction."""

import secrets
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from sqlalchemy import BigInteger, Connection, bindparam, delete, insert, select, type_coerce, update

from meno.ledger.database import batches
from meno.ledger.queries import learners as learner_rows
from meno.ledger.queries import outbox, partitions
from meno.ledger.records import TERM, Encoding, IndexRow, Vectors
from meno.ledger.tables import encodings, exchanges, learners


class Outline(NamedTuple):
    """What recall keeps in memory about one exchange."""

    key: int
    agent_type: str
    language: str
    kind: str
    conversation_id: str | None
    microseconds: int
    model: str
    vector_count: int
    terms: bytes


@dataclass(frozen=True)
class Indexable:
    """One exchange's vectors with the fields that an index may hold."""

    row: IndexRow
    vectors: Vectors
    learner: str
    agent_type: str
    language: str
    difficulty: str
    seconds: int


_MICROSECONDS = type_coerce(exchanges.c.created_at, BigInteger).label("microseconds")
_IS_LEARNERS = encodings.c.learner_id == bindparam("learner")
_HAS_KEY = encodings.c.key.in_(bindparam("keys", expanding=True))
_ROW = (learners.c.partition, encodings.c.key, encodings.c.salt, encodings.c.vector_count)
_ROWS = select(*_ROW).join(learners, learners.c.id == encodings.c.learner_id)
_INSERT = insert(encodings)
_OUTLINES = (
    select(
        encodings.c.key,
        *exchanges.c["agent_type", "language", "kind", "conversation_id"],
        _MICROSECONDS,
        *encodings.c["model", "vector_count", "terms"],
    )
    .join(exchanges)
    .where(_IS_LEARNERS, encodings.c.key > bindparam("after"))
    .order_by(encodings.c.key)
)
_VECTORS = select(*encodings.c["key", "vectors", "spans"]).where(
    _HAS_KEY, _IS_LEARNERS, encodings.c.model == bindparam("model")
)


def add(connection: Connection, learner: str, by_key: Mapping[int, Encoding]) -> None:
    if not by_key:
        return
    count = sum(len(encoding.vectors) for encoding in by_key.values())
    placed = learner_rows.note_change(connection, learner, rewrite=False, vectors=count)
    partition = placed or partitions.place(connection, learner)
    rows = [IndexRow(partition, key, secrets.token_hex(4), len(e.vectors)) for key, e in by_key.items()]
    values = [
        {
            "key": row.key,
            "learner_id": learner,
            "model": encoding.model,
            "salt": row.salt,
            "vector_count": row.vector_count,
            "terms": encoding.terms.tobytes(),
            "spans": encoding.spans.astype("<i4").tobytes(),
            "vectors": encoding.vectors.astype("<f4").tobytes(),
        }
        for row, encoding in zip(rows, by_key.values(), strict=True)
    ]
    connection.execute(_INSERT, values)
    partitions.resize(connection, partition, count)
    outbox.enqueue(connection, "add", learner, rows)


def remove(connection: Connection, learner: str, keys: Sequence[int]) -> None:
    for batch in batches(keys):
        chosen = {"learner": learner, "keys": batch}
        rows = [IndexRow(*row) for row in connection.execute(_ROWS.where(_IS_LEARNERS, _HAS_KEY), chosen)]
        connection.execute(delete(encodings).where(_IS_LEARNERS, _HAS_KEY), chosen)
        _count_and_queue(connection, "delete", learner, rows)
    learner_rows.note_change(connection, learner, rewrite=True)


def move(connection: Connection, learner: str, partition: int) -> None:
    rows = [IndexRow(*row) for row in connection.execute(_ROWS.where(_IS_LEARNERS), {"learner": learner})]
    partitions.assign(connection, learner, partition)
    _count_and_queue(connection, "add", learner, [replace(row, partition=partition) for row in rows])
    _count_and_queue(connection, "delete", learner, rows)


def hand_over(connection: Connection, learner: str, heir: str) -> None:
    """An index files a vector under its learner, so each is deleted there and added again under a new id."""
    rows = [IndexRow(*row) for row in connection.execute(_ROWS.where(_IS_LEARNERS), {"learner": learner})]
    if rows:
        partition, salt = partitions.place(connection, heir), secrets.token_hex(4)
        connection.execute(
            update(encodings).where(encodings.c.learner_id == learner).values(learner_id=heir, salt=salt)
        )
        _count_and_queue(
            connection, "add", heir, [replace(row, partition=partition, salt=salt) for row in rows]
        )
        _count_and_queue(connection, "delete", learner, rows)
        learner_rows.note_change(connection, heir, rewrite=True)


def _count_and_queue(
    connection: Connection, action: outbox.Action, learner: str, rows: list[IndexRow]
) -> None:
    if rows:
        count = sum(row.vector_count for row in rows)
        partitions.count_vectors(connection, learner, rows[0].partition, count if action == "add" else -count)
        outbox.enqueue(connection, action, learner, rows)


def outlines(connection: Connection, learner: str, after_key: int) -> list[Outline]:
    return [
        Outline._make(row) for row in connection.execute(_OUTLINES, {"learner": learner, "after": after_key})
    ]


def vectors(
    connection: Connection, learner: str, model: str, keys: Sequence[int]
) -> Iterator[Sequence[tuple[int, bytes, bytes]]]:
    """Batches of (key, vectors, spans), as stored, for those keys that are this learner's."""
    for batch in batches(keys):
        rows = connection.execute(_VECTORS, {"learner": learner, "model": model, "keys": batch})
        # Sorted here, where it moves no vectors about.
        yield sorted(rows, key=itemgetter(0))


def load(connection: Connection, learner: str, key: int, model: str) -> Encoding | None:
    query = select(encodings).where(_IS_LEARNERS, encodings.c.key == key, encodings.c.model == model)
    if (row := connection.execute(query, {"learner": learner}).first()) is None:
        return None
    vectors = np.frombuffer(row.vectors, "<f4").reshape(row.vector_count, -1)
    return Encoding(
        model, vectors, np.frombuffer(row.spans, "<i4").reshape(-1, 2), np.frombuffer(row.terms, TERM)
    )


def rows_in(connection: Connection, partition: int, model: str) -> list[IndexRow]:
    query = _ROWS.where(learners.c.partition == partition, encodings.c.model == model)
    return [IndexRow(*row) for row in connection.execute(query)]


def indexable(connection: Connection, model: str, keys: Sequence[int]) -> list[Indexable]:
    query = (
        _ROWS.add_columns(
            *encodings.c["vectors", "learner_id"],
            *exchanges.c["agent_type", "language", "difficulty"],
            _MICROSECONDS,
        )
        .join(exchanges, exchanges.c.key == encodings.c.key)
        .where(_HAS_KEY, encodings.c.model == model)
    )
    return [
        Indexable(
            IndexRow(row.partition, row.key, row.salt, row.vector_count),
            np.frombuffer(row.vectors, "<f4").reshape(row.vector_count, -1),
            row.learner_id,
            row.agent_type,
            row.language,
            row.difficulty,
            row.microseconds // 1_000_000,
        )
        for row in connection.execute(query, {"keys": keys})
    ]


def made_by_other_models(connection: Connection, model: str, limit: int) -> list[tuple[str, int]]:
    """(learner, key) pairs that wait to be embedded again."""
    query = select(encodings.c.learner_id, encodings.c.key).where(encodings.c.model != model).limit(limit)
    return [(learner, key) for learner, key in connection.execute(query)]

"""A ledger of learners of mixed sizes. Rows go in in bulk, so that a million take minutes."""

import random
import secrets
from collections.abc import Iterator, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from sqlalchemy import JSON, BigInteger, Connection, Table, Text, cast, select, type_coerce

from benchmarks.filling import Pool
from meno.core.fields import now
from meno.ledger import tables
from meno.ledger.database import Ledger
from meno.ledger.queries import exchanges, learners, partitions
from meno.ledger.records import new_id

# Of every 10,000 exchanges: 50 learners with 20 each, 20 with 100, 6 with 500 and 2 with 2,000.
_SIZES = [20] * 50 + [100] * 20 + [500] * 6 + [2000] * 2
# So that chat's filter has something to leave out.
_MODES = ("strict", "normal", "normal", "normal", "normal")
# Makes each copy of an exchange a rewording of it.
_NOISE = 0.02
_MICROSECONDS_APART = 20 * 60 * 1_000_000

Row = dict[str, Any]


def _patterns(ledger: Ledger, pool: Pool) -> list[tuple[Row, Row]]:
    """The pool as Meno itself stores it: a row of `exchanges` and one of `encodings` for each entry."""
    with ledger.write() as connection, connection.begin_nested() as trial:
        learners.create(connection, learner := new_id(), now())
        exchanges.add(connection, learner, pool.draw(len(pool.entries), seed=0))
        stored = []
        for table in (tables.exchanges, tables.encodings):
            as_stored = [_as_stored(column) for column in table.c]
            stored.append(
                [dict(row) for row in connection.execute(select(*as_stored).order_by("key")).mappings()]
            )
        trial.rollback()
    return list(zip(*stored, strict=True))


def _as_stored(column: Any) -> Any:
    if isinstance(column.type, JSON):
        return cast(column, Text).label(column.name)
    return (
        type_coerce(column, BigInteger).label(column.name)
        if isinstance(column.type, tables.Moment)
        else column
    )


def _copies(patterns: Sequence[tuple[Row, Row]], learner: str, keys: range) -> Iterator[tuple[Row, Row]]:
    order, noise = random.Random(keys[0]).sample(patterns, len(patterns)), np.random.default_rng(keys[0])
    start = patterns[0][0]["created_at"]
    for place, (key, (exchange, encoding)) in enumerate(zip(keys, cycle(order), strict=False)):
        vectors = np.frombuffer(encoding["vectors"], "<f4").reshape(encoding["vector_count"], -1)
        vectors = vectors + _NOISE * noise.standard_normal(vectors.shape, np.float32)
        vectors /= np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
        owned, name = {"key": key, "learner_id": learner}, secrets.token_hex(16)
        own = {
            "id": name,
            "digest": name[::-1],
            "agent_type": _MODES[place % len(_MODES)],
            "created_at": start + place * _MICROSECONDS_APART,
            # Numbered, so that a large learner's reused questions are not merged as repeats.
            "question": f"{exchange['question']} ({place})",
        }
        yield exchange | owned | own, encoding | owned | {"salt": name[:8], "vectors": vectors.tobytes()}


def _load(connection: Connection, table: Table, rows: Sequence[Row]) -> None:
    target, values = f"{table.name} ({', '.join(rows[0])})", [tuple(row.values()) for row in rows]
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql(f"INSERT INTO {target} VALUES ({', '.join('?' * len(rows[0]))})", values)
        return
    cursor: Any = connection.connection.cursor()
    with cursor.copy(f"COPY {target} FROM STDIN") as copy:
        for row in values:
            copy.write_row(row)


def fill(ledger: Ledger, pool: Pool, total: int) -> dict[str, int]:
    """Each learner's number of exchanges. The ledger must be empty, and is not for adding to afterwards."""
    patterns, made, done = _patterns(ledger, pool), dict[str, int](), 0
    sizes = cycle(random.Random(0).sample(_SIZES, len(_SIZES)))
    while done < total:
        with ledger.write() as connection:
            rows: list[tuple[Row, Row]] = []
            while len(rows) < 5000 and (size := min(next(sizes), total - done)):
                learners.create(connection, learner := new_id(), now())
                rows += (theirs := list(_copies(patterns, learner, range(done + 1, done + 1 + size))))
                vectors = sum(encoding["vector_count"] for _, encoding in theirs)
                partitions.count_vectors(connection, learner, partitions.place(connection, learner), vectors)
                made[learner] = size
                done += size
            for table, its_rows in zip(
                (tables.exchanges, tables.encodings), zip(*rows, strict=True), strict=True
            ):
                _load(connection, table, its_rows)
    return made

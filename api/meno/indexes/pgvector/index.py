"""pgvector: one table. A B-tree finds a learner's rows, and they are ordered exactly.

HNSW would filter after its search, and so miss a small learner among large ones.
"""

from collections.abc import Sequence
from typing import Any

from pgvector import Vector
from psycopg import errors, sql

from meno.indexes import remote
from meno.indexes.pgvector import table as pgvector_table
from meno.indexes.pgvector.pool import Pool
from meno.indexes.protocol import Hit, Scope
from meno.indexes.rows import FILTERED, require_size, rows_of
from meno.ledger.database import batches
from meno.ledger.postgres.connection import place_of
from meno.ledger.queries.encodings import Indexable
from meno.ledger.records import Vectors
from meno.settings.stores import IndexChoice

_BATCH = 2000
_INSERT = """
    INSERT INTO {} (partition, meno_id, embedding, learner, scope, agent_type, language)
    SELECT %s, * FROM unnest(%b::text[], %b::vector[], %b::text[], %b::text[], %b::text[], %b::text[])
    ON CONFLICT DO NOTHING
"""


class Pgvector:
    name = "pgvector"
    slow_filters = marks_deleted = False

    def __init__(self, choice: IndexChoice) -> None:
        self._choice = choice
        self._url = choice.url or ""
        self.place, self.namespace = place_of(self._url), choice.namespace
        scheme = self._url.partition("://")[0].partition("+")[0]
        # An @ after the host is a part of the password.
        if scheme not in ("postgresql", "postgres") or "@" in self.place or "/" not in self.place:
            raise remote.malformed_url(choice, "postgresql://user:password@host/meno")
        self._pool = Pool(self._url, choice.write_timeout)
        self._birthmark: list[Any] = []

    def _run(self, statement: str, *values: object, quick: bool = False) -> list[Any]:
        query = sql.SQL(statement).format(sql.Identifier(self._choice.namespace))
        with self._pool.connection(
            self._choice.timeout if quick else self._choice.write_timeout
        ) as connection:
            # Not prepared: a plan made while the table was small would go on reading all of it.
            cursor = connection.execute(query, values, prepare=False, binary=True)
            return cursor.fetchall() if cursor.description else []

    def _open(self, *, afresh: bool) -> None:
        pgvector_table.prepare(self._choice, self._url, afresh=afresh)
        self._pool.open()
        self._birthmark = self._run(pgvector_table.BIRTHMARK)

    def _require_same_table(self, *, quick: bool = False) -> None:
        """If the table is lost, another process may make a new one before this one has missed it."""
        if self._run(pgvector_table.BIRTHMARK, quick=quick) != self._birthmark:
            raise remote.NotThereError(f"{self.place}: the table was replaced")

    def open(self) -> None:
        self._open(afresh=False)

    def check(self) -> None:
        self._require_same_table(quick=True)

    def upsert(self, partition: int, entries: Sequence[Indexable]) -> None:
        self._require_same_table()
        for batch in batches(rows_of(entries), _BATCH):
            held = self._run("SELECT vector_dims(embedding) FROM {} ORDER BY meno_id LIMIT 1")
            require_size(held[0][0] if held else None, batch)
            fields = [[row.fields[name] for row in batch] for name in FILTERED]
            self._run(
                _INSERT, partition, [row.id for row in batch], [Vector(row.vector) for row in batch], *fields
            )

    def delete(self, partition: int, ids: Sequence[str]) -> None:
        for batch in batches(ids, _BATCH):
            self._run("DELETE FROM {} WHERE partition = %s AND meno_id = ANY(%s)", partition, list(batch))

    def search(self, partition: int, vector: Vectors, scope: Scope | None, limit: int) -> list[Hit]:
        # Always with the learner, so that one B-tree serves every filter.
        equal = {"partition": partition, **({"learner": scope.learner} | scope.conditions() if scope else {})}
        where = " AND ".join(f"{column} = %s" for column in equal)
        query = (
            f"SELECT meno_id, embedding <=> %b AS distance FROM {{}} WHERE {where} ORDER BY distance LIMIT %s"
        )
        try:
            found = self._run(query, Vector(vector), *equal.values(), limit, quick=True)
        except errors.UndefinedTable:
            return []
        return [Hit(hit, 1 - distance) for hit, distance in found]

    def ids(self, partition: int) -> set[str]:
        return {found for (found,) in self._run("SELECT meno_id FROM {} WHERE partition = %s", partition)}

    def drop(self, partition: int) -> None:
        self._run("DELETE FROM {} WHERE partition = %s", partition)

    def scrub(self) -> None:
        """Autovacuum does it."""

    def reset(self) -> None:
        self._open(afresh=True)

    def close(self) -> None:
        self._pool.close()

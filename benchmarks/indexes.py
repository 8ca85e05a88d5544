"""Refill time, recall time and agreement with exact search, for each index that runs on this machine.

python -m benchmarks.indexes DATA/recall [--exchanges 100000] [--only KIND ...] [--postgres-ledger]

PostgreSQL's programs, with pgvector, must be on the PATH. Every server runs with its default settings.
"""

import argparse
import random
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import psycopg

from benchmarks import school
from benchmarks.filling import Pool
from benchmarks.recall_speed import cell, milliseconds
from meno.indexes.choose import build_index
from meno.indexes.protocol import Index, Scope
from meno.ledger.database import Ledger
from meno.ledger.opening import open_ledger
from meno.ledger.queries import exchanges, learners
from meno.ledger.queries.filters import Filter
from meno.ledger.records import key_of
from meno.memory.curriculum import Curriculum
from meno.memory.recall import dense
from meno.memory.recall import search as recall
from meno.memory.system import Memory
from meno.memory.wording.small_talk import SmallTalk
from meno.search.embedding import Embedder, OnnxEmbedder
from meno.settings import Settings
from meno.settings.stores import IndexChoice
from tests.support.daemons import ChromaServer, Postgres

KINDS = ("pgvector", "sqlite-vec", "chroma", "chroma-server", "qdrant")
CHAT = Filter(agent_type="normal", language="python")
QUERIES, FEWEST_QUERIES = 300, 60
# A slow engine is asked fewer questions.
SECONDS_OF_QUERIES = 30
HEADER = (
    "| Index | Refill, s | Recall, ms | Exact scan, ms | Ratio of medians | Served by the index "
    "| Top five, recall | Top five, index alone | Disk, MB | Bytes per exchange | Queries |"
)


def folder_bytes(folder: Path) -> int:
    return sum(512 * path.stat().st_blocks for path in folder.rglob("*") if path.is_file())


def ask_postgres(url: str, statement: str) -> Any:
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall()[0][0] if cursor.description else None


@contextmanager
def prepared(kind: str, database: Callable[[], str]) -> Iterator[tuple[Index, Callable[[], int]]]:
    """An empty index, and how to read its size on disk."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        choice: Any = partial(IndexChoice, directory=folder)
        if kind == "pgvector":
            size = f"SELECT pg_total_relation_size('{IndexChoice.namespace}')"
            yield build_index(choice(kind=kind, url=database())), partial(ask_postgres, database(), size)
        elif kind == "chroma-server":
            server = stack.enter_context(ChromaServer())
            yield (
                build_index(choice(kind="chroma", url=server.url)),
                partial(folder_bytes, server.folder / "data"),
            )
        else:
            yield build_index(choice(kind=kind)), partial(folder_bytes, folder)


@dataclass
class Agreement:
    shared: int = 0
    wanted: int = 0

    def add(self, found: Sequence[object], exact: Sequence[object]) -> None:
        self.shared += len(set(found) & set(exact))
        self.wanted += len(exact)

    def __str__(self) -> str:
        return f"{self.shared / self.wanted:.1%}"


@dataclass
class Trial:
    """One index against the ledger's exact scan, on the same questions."""

    memory: Memory
    index: Index
    exact: recall.Recall
    times: list[float] = field(default_factory=list)
    exact_times: list[float] = field(default_factory=list)
    served: int = 0
    final: Agreement = field(default_factory=Agreement)
    raw: Agreement = field(default_factory=Agreement)

    def _noting_service(self, *given: Any, **named: Any) -> dense.Mask | None:
        hits = dense.nearest_in_index(*given, **named)
        self.served += hits is not None
        return hits

    def _compare_raw(self, learner: str, text: str) -> None:
        embedder = self.memory.embedder
        vector = embedder.embed([text])[0]
        with self.memory.ledger.read() as connection:
            partition = learners.state(connection, learner).partition or 0
            keys = exchanges.keys_where(connection, learner, *CHAT.conditions(connection, learner))
            measured = dense.measure(connection, learner, embedder.model, keys, vector)
        cosines = {(key, n): value for key, one in measured.items() for n, value in enumerate(one.cosines)}
        hits = self.index.search(partition, vector, Scope(learner, CHAT.agent_type, CHAT.language), 5)
        self.raw.add(
            [(key_of(hit.id), int(hit.id.rpartition("-")[2])) for hit in hits],
            sorted(cosines, key=cosines.__getitem__, reverse=True)[:5],
        )

    def ask(self, learner: str, text: str) -> None:
        """Warm: as a learner's second question. The two take turns to go first."""
        contenders = [(self.memory.recall, self.times), (self.exact, self.exact_times)]
        for one, _ in contenders:
            one.search(learner, recall.Query(text="open a file", filter=CHAT))
        query, found = recall.Query(text=text, filter=CHAT), dict[recall.Recall, list[str]]()

        def search(one: recall.Recall) -> None:
            found[one] = [recalled.exchange.id for recalled in one.search(learner, query)]

        with patch.object(recall, "nearest_in_index", self._noting_service):
            for one, times in contenders[:: 1 if len(self.times) % 2 else -1]:
                times.append(milliseconds(partial(search, one)))
        self.final.add(found[self.memory.recall], found[self.exact])
        self._compare_raw(learner, text)


def measure(
    ledger: Ledger, embedder: Embedder, index: Index, questions: Sequence[tuple[str, str]]
) -> tuple[float, Trial]:
    with closing(Memory(ledger, embedder, [index], Curriculum.load())) as memory:
        refill = milliseconds(memory.catch_up) / 1000
        if not memory.healthy:
            raise SystemExit(f"{index.name} failed: {memory.indexing.followers[0].breaker.failure!r}")
        trial = Trial(memory, index, recall.Recall(ledger, embedder, [], SmallTalk(embedder)))
        deadline = time.monotonic() + SECONDS_OF_QUERIES
        for asked, question in enumerate(questions):
            if asked >= FEWEST_QUERIES and time.monotonic() > deadline:
                break
            trial.ask(*question)
    return refill, trial


def row(kind: str, refill: float, trial: Trial, size: int, total: int) -> str:
    asked = len(trial.times)
    cells = (
        f"{kind} | {refill:.0f} | {cell(trial.times)} | {cell(trial.exact_times)}",
        f"{np.median(trial.times) / np.median(trial.exact_times):.2f} | {trial.served / asked:.1%}",
        f"{trial.final} | {trial.raw} | {size / 1e6:,.0f} | {size // total:,} | {asked}",
    )
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--exchanges", type=int, default=100_000)
    parser.add_argument("--only", choices=KINDS, nargs="+", action="extend")
    parser.add_argument(
        "--postgres-ledger", action="store_true", help="and only pgvector, unless --only is given"
    )
    arguments = parser.parse_args()
    total, embedder = arguments.exchanges, OnnxEmbedder()
    pool = Pool.load(arguments.folder, embedder)
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        postgres = cache(lambda: stack.enter_context(Postgres()))
        database = cache(lambda: postgres().new_database(pgvector=True))
        # A database of its own, so that its size is the ledger's alone.
        url = postgres().new_database() if arguments.postgres_ledger else None
        settings = Settings(_env_file=None, data_dir=Path(scratch), database_url=url)
        ledger = stack.enter_context(closing(open_ledger(settings)))
        started = time.monotonic()
        sizes = school.fill(ledger, pool, total)
        if url:
            ask_postgres(url, "ANALYZE")
        print(
            f"{total:,} exchanges of {len(sizes):,} learners, filled in {time.monotonic() - started:.0f} s. "
            f"Ledger on {'PostgreSQL' if url else 'SQLite'}: {ledger.size() // total:,} bytes per exchange.\n"
            f"Times are median / p95, and include embedding the question.\n{HEADER}",
            flush=True,
        )
        # Learners ask as often as they have asked before.
        askers = random.Random(0).choices(list(sizes), list(sizes.values()), k=QUERIES)
        questions = list(zip(askers, pool.queries, strict=False))
        for kind in arguments.only or (KINDS[:1] if url else KINDS):
            with prepared(kind, database) as (index, size):
                print(row(kind, *measure(ledger, embedder, index, questions), size(), total), flush=True)


if __name__ == "__main__":
    main()

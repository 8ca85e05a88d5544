"""Fills stores quickly, by embedding a pool of exchanges once and reusing it."""

import json
import random
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np

from meno.accounts.sessions import Session, Sessions
from meno.ledger.database import batches
from meno.ledger.queries import exchanges
from meno.ledger.records import Encoding, Exchange, Vectors, new_id
from meno.memory.encoding import encode
from meno.memory.system import Memory
from meno.search.embedding import Embedder

_START = datetime(2026, 1, 1, tzinfo=UTC)
# Copies end up at a cosine of about 0.93, like rewordings. Exact copies would make a degenerate graph.
_NOISE = 0.02


@dataclass(frozen=True)
class Pool:
    entries: list[tuple[Exchange, Encoding]]
    queries: list[str]

    @classmethod
    def load(cls, folder: Path, embedder: Embedder, answers_joined: int = 1) -> "Pool":
        """The suite's answers are one line of code. Joining several gives replies of a tutor's length."""
        suite = json.loads((folder / "conala.json").read_text())["learners"][0]
        given, entries = suite["exchanges"], []
        for place in range(0, len(given), answers_joined):
            more = [f"{e['question']}:\n{e['answer']}" for e in given[place + 1 : place + answers_joined]]
            exchange = Exchange(
                id="",
                question=given[place]["question"],
                answer="\n\n".join([given[place]["answer"], *more]),
                agent_type="normal",
                language="python",
                difficulty="beginner",
                created_at=_START,
            )
            if encoding := encode(embedder, exchange):
                entries.append((exchange, encoding))
        return cls(entries, [query["text"] for query in suite["queries"]])

    def draw(self, count: int, seed: int) -> list[tuple[Exchange, Encoding]]:
        order, noise = (
            random.Random(seed).sample(self.entries, len(self.entries)),
            np.random.default_rng(seed),
        )
        drawn = []
        for place in range(count):
            exchange, encoding = order[place % len(order)]
            vectors: Vectors = encoding.vectors + _NOISE * noise.standard_normal(
                encoding.vectors.shape, np.float32
            )
            vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
            # Numbered, so that a large learner's reused questions are not merged as repeats.
            question = f"{exchange.question} ({place})"
            exchange = replace(
                exchange, id=new_id(), question=question, created_at=_START + timedelta(minutes=20 * place)
            )
            drawn.append((exchange, replace(encoding, vectors=vectors)))
        return drawn


def add_learner(memory: Memory, drawn: list[tuple[Exchange, Encoding]]) -> Session:
    session = Sessions(memory.ledger).new_guest()
    for batch in batches(drawn):
        with memory.ledger.write() as connection:
            exchanges.add(connection, session.learner_id, batch)
    return session

"""A memory that is stepped by hand, with made-up vectors, and the checks of what must hold in its ledger."""

import zlib
from collections import Counter
from contextlib import ExitStack

import numpy as np
from sqlalchemy import func, select

from meno.accounts.sessions import Sessions
from meno.core.fields import now
from meno.ledger import tables
from meno.ledger.queries import encodings, holdings, outbox, partitions
from meno.ledger.records import Exchange, new_id
from meno.memory.curriculum import Curriculum
from meno.memory.recall.search import Query
from meno.memory.system import Memory
from tests.support.indexes import SIZE, unit


class MadeUpEmbedder:
    def __init__(self, size=SIZE):
        self.size, self.model = size, f"made up, of {size}"

    def embed(self, texts):
        return np.concatenate([unit(zlib.crc32(text.encode()), size=self.size) for text in texts])


def exchange(question="What is a closure?", **fields):
    usual = {"id": new_id(), "agent_type": "normal", "language": "python", "difficulty": "beginner"}
    return Exchange(question=question, answer="So.", created_at=now(), **usual | fields)


class Stepped(ExitStack):
    """It stands for one process, and closes the ledger, the index and the peers that it is given."""

    def __init__(self, ledger, index, peers=None, size=SIZE):
        super().__init__()
        self.ledger, self.index, self.peers = ledger, index, peers
        self.memory = Memory(ledger, MadeUpEmbedder(size), [index], Curriculum.load(), peers)
        self.store, self.indexing = self.memory.store, self.memory.indexing
        [self.follower] = self.indexing.followers
        for part in filter(None, (ledger, peers, self.memory)):
            self.callback(part.close)

    def learner_with(self, count):
        learner = Sessions(self.ledger).new_guest().learner_id
        for number in range(count):
            self.store.add(learner, exchange(f"How do I sort list {number}?", id=str(number)))
        return learner

    def finds(self, learner, text):
        return {found.exchange.id for found in self.memory.recall.search(learner, Query(text=text, limit=50))}

    def catch_up(self):
        """With no pause after a failure."""
        self.follower.breaker._retry_at = 0
        self.memory.catch_up()

    def assert_in_step(self):
        assert self.follower.breaker.failure is None
        with self.ledger.read() as connection:
            assert (outbox.backlog(connection), holdings.unverified(connection, self.follower.id)) == (0, 0)
            for number in partitions.numbers(connection):
                rows = encodings.rows_in(connection, number, self.store.model)
                assert self.index.ids(number) == {one for row in rows for one in row.ids}

    def assert_counts_add_up(self):
        stored, learners = tables.encodings.c, tables.learners.c
        with self.ledger.read() as connection:
            query = select(stored.learner_id, func.sum(stored.vector_count)).group_by(stored.learner_id)
            held, in_partitions = dict(connection.execute(query).all()), Counter()
            for learner, number, count in connection.execute(
                select(*learners["id", "partition", "vector_count"])
            ):
                assert count == held.pop(learner, 0)
                in_partitions[number] += count
            assert not held
            assert Counter(dict(connection.execute(select(tables.partitions)).all())) == in_partitions

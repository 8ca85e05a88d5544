"""Random changes to a real SQLite ledger. Each text is made of a marker of its own, which can be searched for."""

import random
import re
from contextlib import suppress
from dataclasses import replace
from itertools import count

import numpy as np
from sqlalchemy import select

from meno.core.fields import now
from meno.ledger import erasure, tables
from meno.ledger.learner_data.declaration import Arrival
from meno.ledger.merging import merge_into
from meno.ledger.queries import credentials, exchanges, learners, notes
from meno.ledger.records import TERM, Encoding, Exchange, Note

_MARKER = re.compile(rb"<\d+>")
_ENCODING = Encoding("made-up", np.eye(1, 96, dtype=np.float32), np.zeros((1, 2), np.int32), np.ones(3, TERM))


class _RollbackError(Exception):
    pass


def markers_in_files(directory):
    return {found for path in directory.glob("ledger*") for found in _MARKER.findall(path.read_bytes())}


def markers_in_rows(ledger):
    return set(_MARKER.findall(repr(rows_of(ledger)).encode()))


def rows_through(connection):
    """All but vectors and the names of their models, which a recovery may lack."""
    rows = {("counter", *row) for row in connection.exec_driver_sql("SELECT * FROM sqlite_sequence")}
    for name, table in tables.metadata.tables.items():
        columns = ", ".join(f'"{c.name}"' for c in table.c if c.name not in ("vectors", "model"))
        rows.update((name, *row) for row in connection.exec_driver_sql(f"SELECT {columns} FROM {name}"))
    return frozenset(rows)


def rows_of(ledger):
    with ledger.read() as connection:
        return rows_through(connection)


class Churn:
    def __init__(self, seed, longest=300):
        self.chance, self._numbers, self._longest = random.Random(seed), count(), longest

    def text(self, longest=None):
        return f"<{next(self._numbers)}>" * self.chance.randint(1, longest or self._longest)

    def _name(self):
        return f"{self.chance.getrandbits(64):x}"

    def _some_keys(self, connection, learner, most):
        keys = exchanges.keys_where(connection, learner)
        return self.chance.sample(keys, min(most, len(keys)))

    def join(self, connection):
        learners.create(connection, learner := self._name(), now())
        token = credentials.Credential(self._name(), learner, "token", self.text(3), now())
        credentials.add(connection, token, self._name())
        return learner

    def add(self, connection, learner, how_many=3):
        fixed = {"agent_type": "normal", "language": "c", "difficulty": "beginner", "created_at": now()}
        new = [
            Exchange(id=self._name(), question=self.text(), answer="ß\0", **fixed) for _ in range(how_many)
        ]
        exchanges.add(connection, learner, [(exchange, _ENCODING) for exchange in new])
        notes.add(connection, learner, Note(self._name(), self.text(8), new[0].id, now()))

    def edit(self, connection, learner, how_many=2):
        keys = self._some_keys(connection, learner, how_many)
        for key, old in exchanges.by_keys(connection, learner, keys).items():
            exchanges.rewrite(connection, learner, key, replace(old, question=self.text()))

    def delete(self, connection, learner, how_many=2):
        erasure.remove_exchanges(connection, learner, self._some_keys(connection, learner, how_many))

    def change_rights(self, connection, learner):
        credentials.set_login(connection, credentials.Login(learner, learner, self.text(3), ""), learner)
        credentials.revoke(
            connection, learner, [one.id for one in credentials.of_learner(connection, learner)]
        )

    def change(self, ledger):
        """One transaction, which is sometimes rolled back."""
        with suppress(_RollbackError), ledger.write() as connection:
            everyone = sorted(connection.scalars(select(tables.learners.c.id)))
            while len(everyone) < 3:
                everyone.append(self.join(connection))
            learner, other = self.chance.sample(everyone, 2)
            if (draw := self.chance.random()) < 0.03:
                merge_into(Arrival(connection, other, now(), limited=False), learner)
            elif draw < 0.05:
                erasure.remove_learner(connection, learner)
            else:
                steps = [self.add, self.add, self.edit, self.delete, self.change_rights]
                self.chance.choice(steps)(connection, learner)
            if self.chance.random() < 0.05:
                raise _RollbackError

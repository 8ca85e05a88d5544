"""Keeps a ledger out of another ledger's namespace, where each would delete the other's vectors.

The owner leaves two marks in the index, as rows of a partition that no learner has. One stands for the ledger,
and moves with its backups. The other stands for its home, so that a ledger which replaces it there inherits the
namespace. Rows work the same on every engine.
"""

import numpy as np

from meno.core.errors import SetupError
from meno.indexes.protocol import Index, IndexDamagedError
from meno.indexes.sync.term import Term
from meno.ledger.queries import database_state, encodings, facts, partitions
from meno.ledger.queries.encodings import Indexable
from meno.ledger.records import IndexRow, new_id

MARKS_PARTITION = 0
# How many partitions are searched for a sign of whose they are. Each costs about as much as comparing it.
_SAMPLED = 8


def _row(name: str) -> IndexRow:
    return IndexRow(MARKS_PARTITION, 0, name, 1)


def _ids(names: list[str]) -> set[str]:
    return {index_id for name in names for index_id in _row(name).ids}


class Ownership:
    """An index in the data directory is its ledger's own, and needs none of this."""

    def __init__(self, index: Index, term: Term, model: str, *, filled_before: bool) -> None:
        self._index, self._term, self._model, self._filled_before = index, term, model, filled_before
        # Whether the index had exactly this ledger's marks when it was last asked.
        self.is_marked = not index.place

    def _refusal(self) -> SetupError:
        return SetupError(
            f"MENO_INDEX_NAMESPACE: {self._index.namespace} at {self._index.place} holds the index of another "
            "Meno ledger, and is left untouched. Set MENO_INDEX_NAMESPACE to another name. If that ledger is "
            "gone for good, you may instead delete the namespace's table or collections there."
        )

    def _names(self) -> list[str]:
        with self._term.read() as connection:
            names = database_state.home(connection), facts.get(connection, facts.LEDGER_ID)
        return [name for name in names if name]

    def _holds_our_vectors(self) -> bool:
        """Every id has a random part, so one in common shows a backup from before the marks were made."""
        with self._term.read() as connection:
            numbers = partitions.numbers(connection)
        for number in numbers[:: len(numbers) // _SAMPLED + 1]:
            held = self._index.ids(number)
            with self._term.read() as connection:
                rows = encodings.rows_in(connection, number, self._model)
            if any(held.intersection(row.ids) for row in rows):
                return True
        return False

    def _is_unused(self) -> bool:
        return not any(self._index.ids(number) for number in range(1, _SAMPLED + 1))

    def require(self) -> set[str]:
        """Raises `SetupError` if the namespace is another ledger's. Returns the marks that it has."""
        if not self._index.place:
            return set()
        try:
            found = self._index.ids(MARKS_PARTITION)
        except IndexDamagedError:
            # Nobody can use it as it is.
            self.is_marked = False
            return set()
        ours = _ids(self._names())
        self.is_marked = found == ours
        # The first release left no marks.
        is_ours = bool(found & ours) if found else self._filled_before or self._is_unused()
        if not (is_ours or self._holds_our_vectors()):
            raise self._refusal()
        return found

    def mark(self, size: int) -> None:
        """Before vectors are added. Not earlier, because some engines fix their size at the first write."""
        if self.is_marked:
            return
        before = self.require()
        with self._term.write() as connection:
            if facts.get(connection, facts.LEDGER_ID) is None:
                facts.put(connection, facts.LEDGER_ID, new_id())
        names, vectors = self._names(), np.full((1, size), size**-0.5, np.float32)
        if before:
            self._index.drop(MARKS_PARTITION)
        self._index.upsert(MARKS_PARTITION, [Indexable(_row(n), vectors, n, "", "", "", 0) for n in names])
        # Of two ledgers that found it free at the same moment, at least one sees the other's marks here.
        if self._index.ids(MARKS_PARTITION) - before - _ids(names):
            self._index.delete(MARKS_PARTITION, sorted(_ids(names)))
            raise self._refusal()
        self.is_marked = True

    def unmark(self) -> None:
        """After the index was emptied. Marks that an engine has kept may be of the old size."""
        if self._index.place:
            self._index.drop(MARKS_PARTITION)
            self.is_marked = False

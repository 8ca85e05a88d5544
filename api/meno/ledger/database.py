"""The ledger's transactions, whichever database holds it."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol, TypeVar

from sqlalchemy import Connection

from meno.runtime.reporting import Progress

T = TypeVar("T")


class Ledger(Protocol):
    """Transactions raise `StorageError` when the database fails. Never open one inside another."""

    def read(self) -> AbstractContextManager[Connection]:
        """One consistent view."""

    def write(self, *owners: str) -> AbstractContextManager[Connection]:
        """Durable once the block ends without an error.

        With `owners`, the ids of learners or of an index, it may run beside the writes of other owners. It must
        then change only their rows, and any others through `shared_rows`. With none, it runs alone.
        """

    def size(self) -> int:
        """In bytes, with its SQL indexes."""

    def copy_to(self, target: Path, progress: Progress) -> None:
        """An exact copy of one moment, complete in one new SQLite file."""

    def scrub(self, *, always: bool = False) -> None:
        """Clear away what was deleted since the last time. `always` does all that the database can."""

    def close(self) -> None: ...


def batches(items: Sequence[T], size: int = 500) -> Iterator[Sequence[T]]:
    """The default size keeps `IN` lists within every database's limit on variables."""
    for start in range(0, len(items), size):
        yield items[start : start + size]

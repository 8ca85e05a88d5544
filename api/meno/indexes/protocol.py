"""What recall needs from a vector index. An index holds no text, and nothing it says is trusted."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from meno.ledger.queries.encodings import Indexable
from meno.ledger.records import Vectors, opaque


class IndexBusyError(Exception):
    """The index is healthy, but cannot answer soon, or does not show a write yet. Try again later."""


class IndexDamagedError(Exception):
    """What the index holds is lost or wrong, and it must be emptied and refilled."""


@dataclass(frozen=True)
class Scope:
    learner: str
    agent_type: str | None = None
    language: str | None = None

    def conditions(self) -> dict[str, str]:
        """Fields that must all be equal. Chat's three filters are one field, which is several times faster."""
        if self.agent_type and self.language:
            return {"scope": opaque(self.learner, self.agent_type, self.language)}
        found = {"learner": self.learner}
        if self.agent_type:
            found["agent_type"] = self.agent_type
        if self.language:
            found["language"] = opaque(self.language)
        return found


def filter_fields(entry: Indexable) -> dict[str, str | int]:
    return {
        "scope": opaque(entry.learner, entry.agent_type, entry.language),
        "learner": entry.learner,
        "agent_type": entry.agent_type,
        "language": opaque(entry.language),
        "difficulty": entry.difficulty,
        "created_at": entry.seconds,
    }


@dataclass(frozen=True)
class Hit:
    id: str
    # Cosine: 1 for the same direction.
    similarity: float


class Index(Protocol):
    """One thread opens, checks and writes; any thread searches. Any call may raise anything.

    Building one makes no call to a server. Several processes may use one that is not local: all of them
    open, check and search it, and one writes.
    """

    name: str
    # Where it is, without any secret. Empty if it lives in the data directory.
    place: str
    # Its table or collection there.
    namespace: str
    # A filter costs more than looking through the nearest of the whole partition.
    slow_filters: bool
    # Deleted rows are only marked, and spoil searches once they are many.
    marks_deleted: bool

    def open(self) -> None:
        """Also after `close`. Raises `SetupError` for what only the operator can fix, such as a wrong key."""

    def check(self) -> None:
        """A quick look for damage or an outage."""

    def upsert(self, partition: int, entries: Sequence[Indexable]) -> None:
        """Returns once searches find them. Raises `IndexDamagedError` if it holds another size of vector."""

    def delete(self, partition: int, ids: Sequence[str]) -> None:
        """Unknown ids are ignored. Searches may go on finding the rows for a while."""

    def search(self, partition: int, vector: Vectors, scope: Scope | None, limit: int) -> list[Hit]:
        """Nearest first. Without a scope, among all of the partition's learners."""

    def ids(self, partition: int) -> set[str]: ...

    def drop(self, partition: int) -> None:
        """Empty one partition. Returns once its rows are no longer found."""

    def scrub(self) -> None:
        """Remove what emptied partitions left on disk."""

    def reset(self) -> None:
        """Start again empty and open, however damaged."""

    def close(self) -> None: ...

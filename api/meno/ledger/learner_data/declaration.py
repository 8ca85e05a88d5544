"""How a feature says what becomes of the data that it keeps for a learner."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Generic, Literal, TypeVar

from sqlalchemy import Connection, Table

from meno.core.records import Record
from meno.ledger.records import Exchange, opaque

R = TypeVar("R", bound=Record)


def id_after_merge(guest: str, taken: str) -> str:
    """For a guest's id that the account uses too. Not random: a recovery and a late reply must find it again."""
    return opaque(guest, taken)


@dataclass(frozen=True)
class Arrival:
    """Data on its way to a learner, from a file or from a guest, within one transaction."""

    connection: Connection
    learner: str
    now: datetime
    # The learner's statements, on either side, that a newer one on the other side replaces, and with what.
    outdated: Mapping[str, str] = field(default_factory=dict)
    # False when a recovery repeats a merge, which must not be refused for holding too much.
    limited: bool = True


@dataclass(frozen=True, kw_only=True)
class OwnData:
    """Erasing a learner needs no code here: each table's foreign keys must lead to `learners`, and cascade."""

    # Its key in an export.
    name: str
    tables: tuple[Table, ...]

    # All of a learner's, as dataclasses. If they can be many, it holds only a few at a time. None if they only
    # tie together what is exported elsewhere.
    export: Callable[[Connection, str], Iterable[Any]] | None

    # Hands a guest's rows over. Their exchanges move afterwards, except those that the learner has too.
    merge: Callable[[Arrival, str], None]
    # An exchange has a new id: (connection, learner, old, new). None if no row names one by its id.
    relink: Callable[[Connection, str, str, str], None] | None

    # Exchanges were deleted, or reworded; these are as they were. None if foreign keys do all that is needed.
    forget: Callable[[Connection, str, Sequence[Exchange]], None] | None


@dataclass(frozen=True, kw_only=True)
class LearnerData(OwnData, Generic[R]):
    """What a file may also bring."""

    # What an imported item may hold, and how many of them a file may.
    record: type[R]
    most: int
    # An item is loaded in the same transaction as the new exchange whose field of this name is the item's
    # `id`, so that an import can be cut short and repeated. With None, all are loaded before any exchange.
    arrives_with: Literal["id", "conversation_id"] | None
    # Adds those that are missing, and returns how many.
    load: Callable[[Arrival, Sequence[R]], int]
    # For items that arrive with no exchange, and are too many for one transaction: refuses these ids if the
    # learner has no room for them. They are then loaded in batches.
    require_room: Callable[[Connection, str, Sequence[str]], None] | None = None

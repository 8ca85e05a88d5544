"""Deleting, along with the text that was derived from what is deleted."""

from collections.abc import Iterable, Sequence

from sqlalchemy import Connection

from meno.core.fields import now
from meno.ledger.database import batches
from meno.ledger.erasure_log import Erasure
from meno.ledger.learner_data import EVERY_KIND
from meno.ledger.learner_data.declaration import Arrival
from meno.ledger.merging import merge_into
from meno.ledger.queries import (
    courses,
    credentials,
    encodings,
    exchanges,
    former_notes,
    learners,
    notes,
    usage,
)
from meno.ledger.records import Exchange


def forget_derived(connection: Connection, learner: str, gone: Sequence[Exchange]) -> None:
    """After exchanges were deleted, or reworded."""
    for data in EVERY_KIND:
        if data.forget:
            data.forget(connection, learner, gone)


def remove_exchanges(connection: Connection, learner: str, keys: Sequence[int]) -> None:
    for batch in batches(keys):
        gone = list(exchanges.by_keys(connection, learner, batch).values())
        exchanges.remove(connection, learner, batch)
        forget_derived(connection, learner, gone)


def remove_learner(connection: Connection, learner: str) -> None:
    encodings.remove(connection, learner, exchanges.keys_where(connection, learner))
    courses.stop_teaching(connection, learner)
    usage.forget(connection, learner)
    learners.remove(connection, learner)


def repeat(connection: Connection, erasures: Iterable[Erasure]) -> None:
    for kind, learner, ids in erasures:
        if kind == "learner":
            remove_learner(connection, learner)
        elif kind == "exchange":
            remove_exchanges(connection, learner, [int(key) for key in ids])
        elif kind == "note":
            notes.remove(connection, learner, ids)
            former_notes.drop_texts(connection, learner, ids)
        elif kind == "credential":
            credentials.revoke(connection, learner, ids)
        elif kind == "merge" and learners.exists(connection, learner):
            # The account may be newer than the snapshot. Its later erasures must still reach these rows.
            if not learners.exists(connection, ids[0]):
                learners.create(connection, ids[0], now())
            merge_into(Arrival(connection, ids[0], now(), limited=False), learner)

"""Deleting, along with the text that was derived from what is deleted."""

from collections.abc import Iterable, Sequence

from sqlalchemy import Connection

from meno.ledger.database import batches
from meno.ledger.erasure_log import Erasure
from meno.ledger.queries import conversations, credentials, encodings, exchanges, learners, notes, usage


def remove_exchanges(connection: Connection, learner: str, keys: Sequence[int]) -> None:
    for batch in batches(keys):
        gone = exchanges.by_keys(connection, learner, batch).values()
        exchanges.remove(connection, learner, batch)
        conversations.forget_text_of(connection, learner, gone)
        notes.remove_taken_from(connection, learner, [exchange.id for exchange in gone])


def remove_learner(connection: Connection, learner: str) -> None:
    encodings.remove(connection, learner, exchanges.keys_where(connection, learner))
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
        elif kind == "credential":
            credentials.revoke(connection, learner, ids)

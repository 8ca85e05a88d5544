"""Who a request is from. Tokens are random, and only their hashes are stored."""

import hashlib
import secrets
from dataclasses import dataclass

from meno.fields import now
from meno.ledger import learners
from meno.ledger.database import Ledger
from meno.ledger.records import new_id


@dataclass(frozen=True)
class Session:
    learner_id: str
    token: str


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


class Accounts:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def new_guest(self) -> Session:
        session = Session(new_id(), secrets.token_urlsafe(32))
        with self._ledger.write() as connection:
            learners.create(connection, session.learner_id, now())
            learners.add_credential(connection, session.learner_id, _hash(session.token), now())
        return session

    def identify(self, token: str) -> str | None:
        with self._ledger.read() as connection:
            return learners.owner_of(connection, _hash(token))

    def retention(self, learner: str) -> int | None:
        with self._ledger.read() as connection:
            return learners.retention(connection, learner)

    def set_retention(self, learner: str, days: int | None) -> None:
        with self._ledger.write() as connection:
            learners.set_retention(connection, learner, days)

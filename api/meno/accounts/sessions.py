"""Who a request is from."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import get_args

from sqlalchemy import Connection

from meno.accounts.secrets import hash_token, new_token
from meno.core.errors import ConflictError, NotFoundError
from meno.core.fields import now
from meno.ledger.database import Ledger
from meno.ledger.queries import credentials, learners
from meno.ledger.queries.credentials import EVERY_RIGHT, Credential, CredentialKind, Scope
from meno.ledger.records import new_id

# Beyond this, signing in ends the oldest session.
MAX_SESSIONS = 100
MAX_TOKENS = 20


@dataclass(frozen=True)
class Session:
    learner_id: str
    token: str


def _issue(
    connection: Connection,
    learner: str,
    kind: CredentialKind,
    label: str = "",
    scopes: tuple[Scope, ...] = EVERY_RIGHT,
) -> tuple[Credential, str]:
    credential, token = Credential(new_id(), learner, kind, label, now(), scopes=scopes), new_token()
    credentials.add(connection, credential, hash_token(token))
    return credential, token


def _granted(asked: Collection[Scope]) -> tuple[Scope, ...]:
    """Every token may read, since the answer to a change shows what was changed."""
    if "all" in asked:
        return EVERY_RIGHT
    return tuple(scope for scope in get_args(Scope) if scope == "read" or scope in asked)


def open_session(connection: Connection, learner: str) -> Session:
    surplus = credentials.of_learner(connection, learner, "session")[: 1 - MAX_SESSIONS]
    credentials.revoke(connection, learner, [old.id for old in surplus])
    return Session(learner, _issue(connection, learner, "session")[1])


def revoke_all(connection: Connection, learner: str, kind: CredentialKind | None = None) -> None:
    credentials.revoke(
        connection, learner, [found.id for found in credentials.of_learner(connection, learner, kind)]
    )


class Sessions:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def new_guest(self) -> Session:
        with self._ledger.write(learner := new_id()) as connection:
            learners.create(connection, learner, now())
            return open_session(connection, learner)

    def identify(self, token: str) -> Credential | None:
        with self._ledger.read() as connection:
            return credentials.by_hash(connection, hash_token(token))

    def revoke(self, learner: str, credential_id: str) -> None:
        with self._ledger.write(learner) as connection:
            if not credentials.revoke(connection, learner, [credential_id]):
                raise NotFoundError("There is no such token.")

    def end(self, session: Session) -> None:
        if found := self.identify(session.token):
            self.revoke(found.learner_id, found.id)

    def sign_out_everywhere(self, learner: str) -> None:
        with self._ledger.write(learner) as connection:
            revoke_all(connection, learner, "session")

    def tokens(self, learner: str) -> list[Credential]:
        with self._ledger.read() as connection:
            return credentials.of_learner(connection, learner, "token")

    def new_token(
        self, learner: str, label: str, scopes: Collection[Scope] = EVERY_RIGHT
    ) -> tuple[Credential, str]:
        with self._ledger.write(learner) as connection:
            learners.state(connection, learner)
            if len(credentials.of_learner(connection, learner, "token")) >= MAX_TOKENS:
                raise ConflictError(f"You have {MAX_TOKENS} tokens, which is the limit. Revoke one first.")
            return _issue(connection, learner, "token", label, _granted(scopes))

"""Sessions, API tokens, and the names and hashes that accounts sign in with."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, Row, bindparam, delete, exc, insert, select, update

from meno.core.errors import ConflictError
from meno.ledger.erasure_log import note_erasure
from meno.ledger.tables import credentials, learners

CredentialKind = Literal["session", "token"]
Scope = Literal["read", "write", "delete", "all"]
# What sessions have, and tokens that name no scopes. The ledger holds it as null.
EVERY_RIGHT: tuple[Scope, ...] = ("all",)
NAME_TAKEN = "That name is taken."


@dataclass(frozen=True)
class Credential:
    id: str
    learner_id: str
    kind: CredentialKind
    # A token's name. On a guest's session: the id of the account that the guest waits for, if any.
    label: str
    created_at: datetime
    # None for a guest.
    name: str | None = None
    scopes: tuple[Scope, ...] = EVERY_RIGHT


@dataclass(frozen=True)
class Login:
    learner_id: str
    name: str
    # An account that a school's sign-in made has neither.
    password_hash: str | None
    recovery_hash: str | None


_WHOLE = select(
    *credentials.c["id", "learner_id", "kind", "label", "created_at", "scopes"], learners.c.name
).join(learners)
_BY_HASH = _WHOLE.where(credentials.c.token_hash == bindparam("token_hash"))
_LOGIN = select(*learners.c["id", "name", "password_hash", "recovery_hash"])


def _credential(row: Row[*tuple[Any, ...]]) -> Credential:
    values = row._asdict()
    values["scopes"] = EVERY_RIGHT if row.scopes is None else tuple(row.scopes.split())
    return Credential(**values)


def add(connection: Connection, credential: Credential, token_hash: str) -> None:
    values = {name: value for name, value in vars(credential).items() if name != "name"}
    values["scopes"] = None if credential.scopes == EVERY_RIGHT else " ".join(credential.scopes)
    connection.execute(insert(credentials).values(token_hash=token_hash, **values))


def by_hash(connection: Connection, token_hash: str) -> Credential | None:
    row = connection.execute(_BY_HASH, {"token_hash": token_hash}).first()
    return _credential(row) if row else None


def of_learner(connection: Connection, learner: str, kind: CredentialKind | None = None) -> list[Credential]:
    """Oldest first."""
    query = _WHOLE.where(credentials.c.learner_id == learner).order_by(*credentials.c["created_at", "id"])
    return [_credential(row) for row in connection.execute(query) if kind in (None, row.kind)]


def of_guests_labelled(connection: Connection, label: str) -> list[Credential]:
    """Newest first."""
    query = _WHOLE.where(credentials.c.label == label, learners.c.name.is_(None))
    rows = connection.execute(query.order_by(credentials.c.created_at.desc(), credentials.c.id))
    return [_credential(row) for row in rows]


def relabel(connection: Connection, credential: Credential, label: str) -> None:
    chosen = credentials.c.learner_id == credential.learner_id, credentials.c.id == credential.id
    connection.execute(update(credentials).where(*chosen).values(label=label))


def revoke(connection: Connection, learner: str, ids: list[str]) -> int:
    note_erasure(connection, "credential", learner, ids)
    chosen = delete(credentials).where(credentials.c.learner_id == learner, credentials.c.id.in_(ids))
    return connection.execute(chosen).rowcount


def _login(connection: Connection, condition: ColumnElement[bool]) -> Login | None:
    row = connection.execute(_LOGIN.where(condition, learners.c.name.is_not(None))).first()
    return Login(*row) if row else None


def login_named(connection: Connection, name_key: str) -> Login | None:
    return _login(connection, learners.c.name_key == name_key)


def login_of(connection: Connection, learner: str) -> Login | None:
    return _login(connection, learners.c.id == learner)


def set_login(connection: Connection, login: Login, name_key: str) -> None:
    values = {name: value for name, value in vars(login).items() if name != "learner_id"}
    named = update(learners).where(learners.c.id == login.learner_id).values(name_key=name_key, **values)
    try:
        connection.execute(named)
    except exc.IntegrityError:
        # Only the unique index sees a name that another write is taking at this moment.
        raise ConflictError(NAME_TAKEN) from None

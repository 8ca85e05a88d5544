"""Finds or makes the account of a person whom a school vouches for."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta

from meno.accounts.logins import free_name, name_key
from meno.accounts.sessions import Session, open_session
from meno.core.fields import now, plain_line
from meno.ledger.database import Ledger
from meno.ledger.queries import credentials, learners, school
from meno.ledger.queries.credentials import Login
from meno.ledger.records import new_id
from meno.school.handshake import SignInError

# Leaves room for a number within the 60 characters of an account's name.
_NAME_CHARS = 52
# A nonce outlasts its token by this, in case a replica's clock is behind.
_NONCE_MARGIN = timedelta(days=1)


@dataclass(frozen=True)
class Identity:
    """What a checked token says about a person."""

    # Of the issuer and `sub`, and for LTI the client id. Never of a name or an email address.
    key: str
    # Empty if the school gave none.
    name: str
    nonce: str
    expires_at: datetime

    @property
    def stand_in_name(self) -> str:
        return f"Learner {self.key[:6]}"


def _as_name(claim: object) -> str:
    """An account's name is all printable."""
    return plain_line("".join(filter(str.isprintable, plain_line(claim))), _NAME_CHARS)


def name_in(claims: Mapping[str, object]) -> str:
    name, given, family, username, email = (
        _as_name(claims.get(claim))
        for claim in ("name", "given_name", "family_name", "preferred_username", "email")
    )
    return name or _as_name(f"{given} {family}") or _as_name((username or email).partition("@")[0])


def account_of(ledger: Ledger, identity: Identity) -> str | None:
    with ledger.read() as connection:
        return school.account_of(connection, identity.key)


def _create_account(ledger: Ledger, identity: Identity) -> str:
    learner = new_id()
    wanted = identity.name or identity.stand_in_name
    # The same person in two windows takes turns here, and so do namesakes.
    with ledger.write(learner, identity.key, name_key(wanted)) as connection:
        if made_meanwhile := school.account_of(connection, identity.key):
            return made_meanwhile
        name = free_name(connection, wanted)
        learners.create(connection, learner, now())
        credentials.set_login(connection, Login(learner, name, None, None), name_key(name))
        school.add_identity(connection, identity.key, learner)
    return learner


def _use_nonce(ledger: Ledger, identity: Identity) -> None:
    with ledger.write(identity.nonce) as connection:
        school.forget_nonces(connection, now() - _NONCE_MARGIN)
        if not school.use_nonce(connection, identity.nonce, identity.expires_at):
            raise SignInError("This sign-in has been used already. Start again from your school's page.")


def sign_in(ledger: Ledger, identity: Identity) -> Session:
    """Works once for each token."""
    _use_nonce(ledger, identity)
    learner = account_of(ledger, identity) or _create_account(ledger, identity)
    with ledger.write(learner) as connection:
        learners.state(connection, learner)
        return open_session(connection, learner)

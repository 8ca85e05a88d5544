"""Guests whose history was left unmerged when someone signed in, or signed up, on their browser.

Such a guest waits for that one account: the label of the guest's session holds the account's id.
The ledger knows this and not just a cookie, because a cookie outlives the session beside it and
passes to the next person at the browser.
"""

from dataclasses import dataclass
from datetime import datetime

from meno.accounts.secrets import hash_token
from meno.core.errors import NotFoundError
from meno.ledger.database import Ledger
from meno.ledger.queries import attempts, conversations, courses, credentials, exchanges, notes
from meno.ledger.queries.credentials import Credential

MAX_LISTED = 20
_NOBODY = ""


@dataclass(frozen=True)
class WaitingGuest:
    id: str
    created_at: datetime
    exchanges: int
    notes: int
    latest_title: str | None
    attempts: int
    courses: int


class WaitingGuests:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def _session(self, token: str) -> Credential | None:
        with self._ledger.read() as connection:
            found = credentials.by_hash(connection, hash_token(token))
        return found if found and found.name is None else None

    def _label(self, session: Credential, account: str) -> None:
        with self._ledger.write(session.learner_id) as connection:
            credentials.relabel(connection, session, account)

    def leave(self, token: str, account: str) -> None:
        """The guest with this token now waits for the account."""
        if session := self._session(token):
            self._label(session, account)

    def claim(self, token: str, account: str) -> None:
        """The same, unless the guest already waits for someone."""
        if (session := self._session(token)) and session.label == _NOBODY:
            self._label(session, account)

    def waits_for(self, token: str, account: str) -> bool:
        session = self._session(token)
        return session is not None and session.label == account

    def release(self, token: str) -> None:
        """The guest has the browser again, and is no longer any account's to merge or erase."""
        self.leave(token, _NOBODY)

    def ids(self, account: str) -> list[str]:
        with self._ledger.read() as connection:
            return [session.learner_id for session in credentials.of_guests_labelled(connection, account)]

    def require(self, account: str, guest: str) -> None:
        if guest not in self.ids(account):
            raise NotFoundError("No such guest history is waiting for you.")

    def with_history(self, account: str) -> list[WaitingGuest]:
        """Newest first."""
        found: list[WaitingGuest] = []
        with self._ledger.read() as connection:
            for session in credentials.of_guests_labelled(connection, account):
                guest = session.learner_id
                said, noted = (
                    len(exchanges.keys_where(connection, guest)),
                    len(notes.every(connection, guest)),
                )
                tried, joined = attempts.count(connection, guest), courses.count_of(connection, guest)
                if said or noted or tried or joined:
                    latest, _ = conversations.latest(connection, guest, 1, None, None, [])
                    title = latest[0].title if latest else None
                    found.append(WaitingGuest(guest, session.created_at, said, noted, title, tried, joined))
                if len(found) == MAX_LISTED:
                    break
        return found

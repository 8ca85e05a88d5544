"""Gives each of the source's users an account of their own, once."""

from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import Connection

from meno.accounts import secrets
from meno.accounts.logins import free_name, name_key
from meno.core.errors import ConflictError
from meno.core.fields import now
from meno.ledger.database import Ledger
from meno.ledger.queries import adoptions, credentials, facts, learners
from meno.ledger.queries.credentials import Login
from meno.ledger.records import content_digest, new_id
from meno.ops.adopting.password_sheet import add_row
from meno.ops.adopting.taken import KEPT

# Leaves room for a number within the 60 characters of a name.
_NAME_CHARS = 52


@dataclass(frozen=True)
class Account:
    learner: str
    name: str
    is_new: bool


def _free_name(connection: Connection, wanted: str) -> str:
    """One that can be typed, and that a spreadsheet shows as it is."""
    name = " ".join("".join(c if c.isprintable() and c not in ',;"' else " " for c in wanted).split())
    return free_name(connection, (name if name[:1].isalpha() else f"user-{name}")[:_NAME_CHARS].strip())


def _code() -> str:
    """With a letter first, it needs no mark to be text in a spreadsheet."""
    return next(code for code in iter(secrets.new_recovery_code, None) if code[0].isalpha())


class Accounts:
    """Whose account is whose is recorded in the ledger. A name proves nothing: anyone may have chosen it."""

    def __init__(self, ledger: Ledger, source_id: str, sheet: Path, *, include_erased: bool) -> None:
        self._ledger = ledger
        self.source_id = source_id
        self._sheet = sheet
        self._include_erased = include_erased

    def of(self, user: str, wanted_name: str) -> Account | None:
        """None if an earlier run made the account and it has been erased since."""
        fact = f"adopted:{content_digest(repr((self.source_id, user)).encode())}"
        with self._ledger.read() as connection:
            earlier = facts.get(connection, fact)
            if earlier and (login := credentials.login_of(connection, earlier)):
                return Account(earlier, login.name, is_new=False)
        if earlier and not self._include_erased:
            return None
        learner, password, code = new_id(), _code().lower(), _code()
        hashes = secrets.hash_password(password), secrets.hash_recovery_code(code)
        with self._ledger.write() as connection:
            if facts.get(connection, fact) != earlier:
                raise ConflictError("Another import of this collection is running. Let it finish.")
            name = _free_name(connection, wanted_name)
            learners.create(connection, learner, now())
            credentials.set_login(connection, Login(learner, name, *hashes), name_key(name))
            facts.put(connection, fact, learner)
            adoptions.add(connection, learner, [KEPT])
            # Before the commit, so that a crash leaves no account without a known password.
            add_row(self._sheet, user, name, password, code)
        return Account(learner, name, is_new=True)

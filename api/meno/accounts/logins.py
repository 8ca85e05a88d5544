"""Names and passwords. There is no mail server, so a one-time code stands in for "forgot my password"."""

import hmac
import itertools
import unicodedata
from dataclasses import replace

from sqlalchemy import Connection

from meno.accounts import secrets
from meno.accounts.sessions import Session, open_session, revoke_all
from meno.core.errors import ConflictError, NotFoundError, WrongSecretError
from meno.core.fields import now
from meno.ledger.database import Ledger
from meno.ledger.queries import credentials, learners
from meno.ledger.queries.credentials import Login
from meno.ledger.records import new_id


def name_key(name: str) -> str:
    """Names that differ only in letter case, width or spacing are one name."""
    return secrets.hash_token(" ".join(unicodedata.normalize("NFKC", name).casefold().split()))


def free_name(connection: Connection, name: str) -> str:
    """The name, with a number after it if it is taken."""
    names = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
    return next(name for name in names if not credentials.login_named(connection, name_key(name)))


def _require_unchanged(connection: Connection, checked: Login) -> None:
    """Hashes are checked outside the transaction, because they are slow."""
    if credentials.login_of(connection, checked.learner_id) != checked:
        raise ConflictError("The account was changed a moment ago. Try again.")


class Logins:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def find(self, name: str) -> Login | None:
        with self._ledger.read() as connection:
            return credentials.login_named(connection, name_key(name))

    def create(self, guest: str | None, name: str, password: str) -> tuple[Session, str]:
        """A guest becomes the account, and so keeps everything. Returns a session and the recovery code."""
        code, learner = secrets.new_recovery_code(), guest or new_id()
        login = Login(learner, name, secrets.hash_password(password), secrets.hash_recovery_code(code))
        with self._ledger.write(learner) as connection:
            if credentials.login_of(connection, learner):
                raise ConflictError("You already have an account.")
            if credentials.login_named(connection, name_key(name)):
                raise ConflictError(credentials.NAME_TAKEN)
            if guest is None:
                learners.create(connection, learner, now())
            learners.state(connection, learner)
            credentials.set_login(connection, login, name_key(name))
            return open_session(connection, learner), code

    def sign_in(self, name: str, password: str) -> Session:
        login = self.find(name)
        if not secrets.password_matches(login.password_hash if login else None, password) or login is None:
            raise WrongSecretError("The name or the password is wrong.")
        with self._ledger.write(login.learner_id) as connection:
            _require_unchanged(connection, login)
            return open_session(connection, login.learner_id)

    def confirm(self, name: str, password: str) -> Login:
        login = self.find(name)
        if login and login.password_hash is None:
            raise WrongSecretError("This account signs in through its school, and has no password.")
        if login is None or not secrets.password_matches(login.password_hash, password):
            raise WrongSecretError("Your current password is wrong.")
        return login

    def change_password(self, login: Login, password: str) -> Session:
        """Ends every other session. API tokens stay."""
        changed = replace(login, password_hash=secrets.hash_password(password))
        with self._ledger.write(login.learner_id) as connection:
            _require_unchanged(connection, login)
            credentials.set_login(connection, changed, name_key(login.name))
            revoke_all(connection, login.learner_id, "session")
            return open_session(connection, login.learner_id)

    def renew_recovery_code(self, login: Login) -> str:
        """The old code stops working. Sessions and tokens stay."""
        code = secrets.new_recovery_code()
        renewed = replace(login, recovery_hash=secrets.hash_recovery_code(code))
        with self._ledger.write(login.learner_id) as connection:
            _require_unchanged(connection, login)
            credentials.set_login(connection, renewed, name_key(login.name))
        return code

    def _reset(self, login: Login, password: str) -> tuple[Session, str]:
        """Whoever had the account is shut out: sessions, tokens and the old code all end."""
        code = secrets.new_recovery_code()
        fresh = Login(
            login.learner_id, login.name, secrets.hash_password(password), secrets.hash_recovery_code(code)
        )
        with self._ledger.write(login.learner_id) as connection:
            _require_unchanged(connection, login)
            credentials.set_login(connection, fresh, name_key(login.name))
            revoke_all(connection, login.learner_id)
            return open_session(connection, login.learner_id), code

    def recover(self, name: str, code: str, password: str) -> tuple[Session, str]:
        login = self.find(name)
        if login is None or not hmac.compare_digest(
            login.recovery_hash or "", secrets.hash_recovery_code(code)
        ):
            raise WrongSecretError("The name or the recovery code is wrong.")
        return self._reset(login, password)

    def reset_by_operator(self, name: str) -> tuple[str, str]:
        """Returns a new password and a new recovery code. A school's sign-in goes on working beside them."""
        if (login := self.find(name)) is None:
            raise NotFoundError("There is no account with that name.")
        password = secrets.new_recovery_code().lower()
        return password, self._reset(login, password)[1]

"""What may be said of a failure of PostgreSQL. Its own messages quote values, which are learners' words."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import psycopg
from sqlalchemy import exc

from meno.core.errors import StorageError

# libpq gives no code for a connection that failed, so these are told apart by their wording.
_REFUSALS = {
    r"password|authentication failed|role .* does not exist": "the user or the password is wrong",
    r"database .* does not exist": "the database does not exist; create it, or correct its name",
    r"pg_hba\.conf": "the server does not admit this user from this address; see its pg_hba.conf",
    r"permission denied|not permitted": "this user may not connect to the database",
    r"too many|slots are reserved": "the server has no connection to spare; raise its max_connections",
    r"SSL|certificate": "TLS could not be set up; see the URL's sslmode",
    r"malformed|invalid .*(option|value)": "the URL is malformed, or has an unknown option",
    r"resolve|translate host": "the host is unknown",
    r"timeout|no answer": "the server does not answer",
}


def reason_for(error: psycopg.Error) -> str:
    if isinstance(error, psycopg.errors.InsufficientPrivilege | psycopg.errors.InvalidSchemaName):
        return "this user may not create or use Meno's tables; make it the database's owner"
    if error.sqlstate or not isinstance(error, psycopg.OperationalError):
        words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", type(error).__name__).lower()
        return f"{words} (SQLSTATE {error.sqlstate})" if error.sqlstate else words
    known = (reason for sign, reason in _REFUSALS.items() if re.search(sign, str(error)))
    return next(known, "the server cannot be reached")


@contextmanager
def as_storage_errors() -> Iterator[None]:
    try:
        yield
    except (exc.DBAPIError, psycopg.Error) as error:
        cause = error.orig if isinstance(error, exc.DBAPIError) else error
        if not isinstance(cause, psycopg.Error):
            raise
        raise StorageError(f"The ledger failed: {reason_for(cause)}.") from None
    except exc.TimeoutError:
        raise StorageError("The ledger is overloaded.") from None

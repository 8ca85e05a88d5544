"""Making and checking secrets. None is ever stored as it is."""

import hashlib
import secrets
import threading
import unicodedata
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

# OWASP's Argon2id setting for small machines: 19 MiB for each hash in progress.
_HASHER = PasswordHasher(time_cost=2, memory_cost=19 * 1024, parallelism=1)
_AT_ONCE = threading.Semaphore(2)
# No letters that read like digits.
CODE_ALPHABET = "ABCDEFGHJKMNPQRSTUVWXYZ23456789"


def new_token() -> str:
    return secrets.token_urlsafe(32)


def hash_token(token: str) -> str:
    """Quick, which is enough for a secret that is random."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def new_recovery_code() -> str:
    return "-".join("".join(secrets.choice(CODE_ALPHABET) for _ in range(5)) for _ in range(4))


def hash_recovery_code(code: str) -> str:
    return hash_token("".join(filter(str.isalnum, code.upper())))


def hash_password(password: str) -> str:
    with _AT_ONCE:
        return _HASHER.hash(unicodedata.normalize("NFKC", password))


@cache
def _nobodys_hash() -> str:
    return hash_password(new_token())


def password_matches(stored: str | None, password: str) -> bool:
    """Takes as long for a name that does not exist."""
    expected = stored or _nobodys_hash()
    try:
        with _AT_ONCE:
            return _HASHER.verify(expected, unicodedata.normalize("NFKC", password))
    except VerificationError:
        return False

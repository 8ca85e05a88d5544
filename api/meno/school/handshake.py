"""What ties the end of a sign-in to the browser that began it.

The browser keeps a random secret in a cookie, and the state, the nonce and the PKCE verifier are hashes of it.
So any replica can finish what another began, with no shared key, and nothing is stored for a stranger.
"""

import hashlib
import json
from dataclasses import dataclass, field
from datetime import timedelta

from meno.accounts.secrets import new_token

# Time enough to find a phone for the school's second factor.
LIFE = timedelta(minutes=30)
# By how much a school's clock may differ from this server's.
CLOCK_LEEWAY = timedelta(minutes=2)
# For each call to a school's server.
TIMEOUT_SECONDS = 10


class SignInError(Exception):
    """The sign-in is refused. The message says why, to the person who tried."""


class SchoolUnreachableError(SignInError):
    """The school's server gave no usable answer."""


def key_of(*parts: str) -> str:
    """One hash for each sequence of texts, whatever they hold."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


@dataclass(frozen=True)
class Handshake:
    # Whom the browser was sent to: a platform's registration, or the provider's issuer.
    party: str
    # Where on this site the sign-in ends.
    destination: str = "/"
    access_code: str = ""
    secret: str = field(default_factory=new_token)

    @property
    def state(self) -> str:
        return key_of("state", self.party, self.secret)

    @property
    def nonce(self) -> str:
        return key_of("nonce", self.party, self.secret)

    @property
    def verifier(self) -> str:
        return key_of("verifier", self.party, self.secret)

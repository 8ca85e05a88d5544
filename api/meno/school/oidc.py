"""OpenID Connect's code flow with PKCE, through Authlib."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

import requests
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.flask_client import FlaskIntegration, FlaskOAuth2App
from joserfc.errors import JoseError

from meno.core.fields import plain_line
from meno.school.handshake import (
    CLOCK_LEEWAY,
    TIMEOUT_SECONDS,
    Handshake,
    SchoolUnreachableError,
    SignInError,
    key_of,
)
from meno.school.identities import Identity, name_in
from meno.settings import Settings

_DISCOVERY = "/.well-known/openid-configuration"
_NEEDED = ("authorization_endpoint", "token_endpoint", "jwks_uri")


def require_domain(claims: Mapping[str, object], domains: Collection[str]) -> None:
    mailbox, _, domain = str(claims.get("email")).rpartition("@")
    # `lower` turns a few other letters into ASCII ones, such as the Kelvin sign into k.
    if not mailbox or domain.encode(errors="replace").lower().decode() not in domains:
        raise SignInError(f"This server is only for people with an address at {' or '.join(domains)}.")
    # Some providers send the word for the value.
    if claims.get("email_verified") not in (True, "true"):
        raise SignInError("Your school's sign-in does not say that your email address is verified.")


class Provider:
    """Made for one request, so that it always has the provider's present addresses and keys."""

    def __init__(self, settings: Settings) -> None:
        self._issuer = str(settings.oidc_issuer).removesuffix(_DISCOVERY).rstrip("/")
        self._domains = settings.oidc_domain
        secret = settings.oidc_client_secret
        self._client = FlaskOAuth2App(
            FlaskIntegration("school"),
            client_id=settings.oidc_client_id,
            client_secret=secret.get_secret_value() if secret else None,
            server_metadata_url=self._issuer + _DISCOVERY,
            client_kwargs={
                "scope": "openid profile email",
                "code_challenge_method": "S256",
                "default_timeout": TIMEOUT_SECONDS,
            },
        )
        with self._asking():
            self._metadata = self._client.load_server_metadata()
        if not all(self._metadata.get(name) for name in _NEEDED):
            raise SchoolUnreachableError(f"{self._issuer} does not describe an OpenID provider.")
        methods = self._metadata.get("token_endpoint_auth_methods_supported")
        if secret and methods and "client_secret_basic" not in methods:
            self._client.client_kwargs["token_endpoint_auth_method"] = "client_secret_post"

    @contextmanager
    def _asking(self) -> Iterator[None]:
        try:
            yield
        except requests.RequestException as error:
            raise SchoolUnreachableError(f"Meno got no usable answer from {self._issuer}.") from error
        except (AuthlibBaseError, JoseError) as error:
            raise SignInError(f"The sign-in was refused ({plain_line(str(error), 300)}).") from error

    def authorisation_url(self, handshake: Handshake, callback_url: str) -> str:
        asked = self._client.create_authorization_url(
            callback_url, state=handshake.state, nonce=handshake.nonce, code_verifier=handshake.verifier
        )
        return str(asked["url"])

    def _profile(self, token: Mapping[str, Any], claims: Mapping[str, Any]) -> Mapping[str, Any]:
        """A provider may keep names and addresses out of the token, and give them only when asked."""
        is_enough = "name" in claims and (not self._domains or {"email", "email_verified"} <= claims.keys())
        if is_enough or "userinfo_endpoint" not in self._metadata:
            return claims
        asked = self._client.userinfo(token={**token, "userinfo": claims})
        # An address counts as verified only by the word of the answer that it came in.
        return {**claims, "email_verified": None, **asked} if "email" in asked else {**asked, **claims}

    def identify(self, handshake: Handshake, callback_url: str, code: str) -> Identity:
        with self._asking():
            token = self._client.fetch_access_token(callback_url, code=code, code_verifier=handshake.verifier)
            claims = self._client.parse_id_token(
                token,
                handshake.nonce,
                claims_options={"aud": {"essential": True, "value": str(self._client.client_id)}},
                leeway=int(CLOCK_LEEWAY.total_seconds()),
            )
            if not claims or not claims["sub"]:
                raise SignInError("Your school's sign-in did not say who you are.")
            profile = self._profile(token, claims)
        if self._domains:
            require_domain(profile, self._domains)
        key = key_of("oidc", claims["iss"], claims["sub"])
        return Identity(key, name_in(profile), handshake.nonce, datetime.fromtimestamp(claims["exp"], UTC))

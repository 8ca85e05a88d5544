"""The settings of school sign-in."""

import json
import re
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    SecretStr,
    StringConstraints,
    TypeAdapter,
    ValidationError,
    model_validator,
)
from pydantic_settings import NoDecode

from meno.core.fields import first_fault

_LOOPBACK = ("localhost", "127.0.0.1", "::1")


def _protected(url: str) -> str:
    """Whoever could alter the keys on their way here could sign in as anyone."""
    parts = urlsplit(url := url.strip())
    if parts.hostname and (
        parts.scheme == "https" or (parts.scheme == "http" and parts.hostname in _LOOPBACK)
    ):
        return url
    raise ValueError("must be an address that begins with https://")


def _listed(given: object) -> object:
    return given if isinstance(given, list | tuple) else [given]


_Address = Annotated[str, AfterValidator(_protected)]
_Id = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class LtiPlatform(BaseModel, frozen=True, extra="forbid", coerce_numbers_to_str=True):
    """One registration of Meno at a platform. Its issuer and client id tell it from all others."""

    issuer: _Id
    client_id: _Id
    deployment_ids: Annotated[tuple[_Id, ...], Field(min_length=1), BeforeValidator(_listed)]
    auth_login_url: _Address
    key_set_url: _Address


def _platforms(given: object) -> tuple[LtiPlatform, ...]:
    try:
        entries = _listed(json.loads(given) if isinstance(given, str) else given)
        platforms = TypeAdapter(tuple[LtiPlatform, ...]).validate_python(entries)
    except json.JSONDecodeError as error:
        raise ValueError(f"must be JSON on one line ({error}). See docs/school-sign-in.md") from None
    except ValidationError as error:
        raise ValueError(str(first_fault(error, "platform"))) from None
    if len({(platform.issuer, platform.client_id) for platform in platforms}) < len(platforms):
        raise ValueError("has one issuer and client id twice. List all their deployment_ids in one entry")
    return platforms


def _domains(given: object) -> object:
    if not isinstance(given, str):
        return given
    domains = tuple(domain.lstrip("@") for domain in given.lower().replace(",", " ").split())
    if not domains or not all(re.fullmatch(r"[\w-]+(\.[\w-]+)+", domain) for domain in domains):
        raise ValueError("must be a domain such as school.edu, or several with commas between")
    return domains


class SchoolSettings(BaseModel, use_attribute_docstrings=True):
    lti_platforms: Annotated[tuple[LtiPlatform, ...], NoDecode, BeforeValidator(_platforms)] = Field(
        default_factory=tuple
    )
    """The [registrations](school-sign-in.md#canvas-and-moodle) at Canvas or Moodle, as a JSON list."""
    oidc_issuer: _Address | None = None
    """The address of an [OpenID provider](school-sign-in.md#openid-connect). With it, the sign-in page has a
    button for that provider."""
    oidc_client_id: _Id | None = None
    """The id that the provider gave Meno."""
    oidc_client_secret: SecretStr | None = None
    """The secret that the provider gave Meno. Unset, Meno is a public client."""
    oidc_domain: Annotated[tuple[str, ...], NoDecode, BeforeValidator(_domains)] = Field(
        default_factory=tuple
    )
    """Let in only people with a verified email address at exactly this domain. Put commas between several."""
    oidc_name: str = Field("your school", max_length=60)
    """Ends the button's label, after "Sign in with"."""

    @model_validator(mode="after")
    def _names_a_whole_provider(self) -> Self:
        needed = {"MENO_OIDC_ISSUER": self.oidc_issuer, "MENO_OIDC_CLIENT_ID": self.oidc_client_id}
        lacking = [name for name, value in needed.items() if not value]
        if lacking and any((*needed.values(), self.oidc_client_secret, self.oidc_domain)):
            raise ValueError(f"{' and '.join(lacking)} must be set too, for OpenID Connect.")
        return self

"""The LTI 1.3 messages: the request to a platform, and the checks on the launch that it sends back."""

from typing import Annotated, Any

import requests
from pydantic import AwareDatetime, BaseModel, Field, ValidationError
from pylti1p3.contrib.flask.message_launch import FlaskMessageLaunch
from pylti1p3.contrib.flask.request import FlaskRequest
from pylti1p3.exception import LtiException, ToolConfException
from pylti1p3.tool_config.dict import ToolConfDict

from meno.core.fields import first_fault, now, plain_line
from meno.school.handshake import (
    CLOCK_LEEWAY,
    TIMEOUT_SECONDS,
    Handshake,
    SchoolUnreachableError,
    SignInError,
    key_of,
)
from meno.school.identities import Identity, name_in
from meno.school.launches import Context, Launch, is_student_view, registration_key, role_in_course
from meno.settings.school import LtiPlatform

_CLAIM = "https://purl.imsglobal.org/spec/lti/claim/"


class _Context(BaseModel, coerce_numbers_to_str=True):
    id: str = Field(min_length=1)
    title: object = None
    label: object = None


class _Claims(BaseModel):
    sub: str
    azp: str | None = None
    nonce: str
    iat: AwareDatetime
    nbf: AwareDatetime | None = None
    exp: AwareDatetime
    roles: Annotated[list[str], Field(alias=f"{_CLAIM}roles")]
    context: Annotated[_Context | None, Field(alias=f"{_CLAIM}context")] = None


class _KeySet(BaseModel):
    keys: list[dict[str, Any]] = Field(min_length=1)


def authorisation_url(
    platform: LtiPlatform, handshake: Handshake, launch_url: str, hints: dict[str, str]
) -> str:
    query = {
        **hints,
        "scope": "openid",
        "response_type": "id_token",
        "response_mode": "form_post",
        "prompt": "none",
        "client_id": platform.client_id,
        "redirect_uri": launch_url,
        "state": handshake.state,
        "nonce": handshake.nonce,
    }
    return str(requests.Request("GET", platform.auth_login_url, params=query).prepare().url)


def key_set(platform: LtiPlatform) -> dict[str, Any]:
    """Fetched for every launch, so that a platform's new key works at once and a withdrawn one does not."""
    try:
        # Some platforms' firewalls turn away the default agent.
        answer = requests.get(platform.key_set_url, headers={"User-Agent": "Meno"}, timeout=TIMEOUT_SECONDS)
        answer.raise_for_status()
        return _KeySet.model_validate_json(answer.content).model_dump()
    except (requests.RequestException, ValidationError) as error:
        raise SchoolUnreachableError(f"Meno got no keys from {platform.key_set_url}.") from error


def _signed_claims(platform: LtiPlatform, id_token: str) -> dict[str, Any]:
    """The library checks the issuer, audience, signature, expiry, deployment and form of the message."""
    registration: Any = {
        "client_id": platform.client_id,
        "deployment_ids": list(platform.deployment_ids),
        "auth_login_url": platform.auth_login_url,
        # Meno calls none of the platform's services.
        "auth_token_url": "",
        "key_set": key_set(platform),
    }
    request = FlaskRequest({}, {}, {"id_token": id_token}, True)  # type: ignore[no-untyped-call]
    message = FlaskMessageLaunch(request, ToolConfDict({platform.issuer: registration}))
    # Its own check of state and nonce needs a session, and lets a launch in twice. Its check of a token's
    # start allows for no difference between clocks.
    message.set_auto_validation(False)
    message.set_jwt_verify_options({"verify_aud": False, "verify_iat": False, "verify_nbf": False})
    try:
        message.validate_jwt_format().validate_registration().validate_jwt_signature()
        if not message.validate_deployment().validate_message().is_resource_launch():
            raise SignInError("Meno can only be opened as a link. It offers no content to choose from.")
    except (LtiException, ToolConfException) as error:
        raise SignInError(f"The launch was refused. {plain_line(str(error), 300)}") from error
    except (AttributeError, LookupError, TypeError) as error:
        # The library takes the shape of a token's JSON on trust.
        raise SignInError("The launch was refused. Its token is malformed.") from error
    return dict(message.get_launch_data())


def read_launch(platform: LtiPlatform, handshake: Handshake, id_token: str) -> Launch:
    signed = _signed_claims(platform, id_token)
    try:
        claims = _Claims.model_validate(signed)
    except ValidationError as error:
        raise SignInError(f"The launch was refused. In its token, {first_fault(error)}.") from None
    if claims.nonce != handshake.nonce:
        raise SignInError("The launch was refused. Its nonce is not the one that this browser was given.")
    if claims.azp not in (None, platform.client_id):
        raise SignInError("The launch was refused. It was made for another tool.")
    if max(claims.iat, claims.nbf or claims.iat) > now() + CLOCK_LEEWAY:
        raise SignInError("The launch was refused. It is dated in the future, so a server's clock is wrong.")
    registration, context = registration_key(platform), None
    if course := claims.context:
        title = plain_line(course.title) or plain_line(course.label)
        context = Context(key_of(registration, "context", course.id), title or "Untitled course")
    name = "Test Student" if is_student_view(claims.roles) else name_in(signed)
    identity = Identity(key_of(registration, "sub", claims.sub), name, claims.nonce, claims.exp)
    return Launch(identity, context, role_in_course(claims.roles))

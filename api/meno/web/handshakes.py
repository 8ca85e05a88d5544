"""The cookie that a browser keeps while it is away at its school's sign-in."""

import re
from base64 import urlsafe_b64decode, urlsafe_b64encode
from contextlib import suppress

from flask import Response, after_this_request, request
from pydantic import TypeAdapter

from meno.school.handshake import LIFE, Handshake, SignInError

_JSON = TypeAdapter(Handshake)
# Browsers read a backslash as a slash and drop tabs, so either could make `//another.site` of a path.
# The length keeps the cookie within what they store.
_LOCAL_PATH = re.compile(r"/(?!/)[^\x00-\x20\\\x7f-\U0010ffff]{0,1000}")


def on_this_site(path: str | None) -> str:
    """The path, or the tutor's if it could lead anywhere else."""
    return path if path and _LOCAL_PATH.fullmatch(path) else f"{request.script_root}/"


def _cookie_name(state: str) -> str:
    """Each window's sign-in has its own."""
    return f"meno_sign_in_{state[:12]}"


def _cookie_path() -> str:
    """`/lti` or `/oidc`, so that those of abandoned sign-ins weigh on no other request."""
    return request.script_root + request.path.rpartition("/")[0]


def remember(response: Response, handshake: Handshake) -> Response:
    name, value = _cookie_name(handshake.state), urlsafe_b64encode(_JSON.dump_json(handshake)).decode()
    response.set_cookie(
        name, value, LIFE, path=_cookie_path(), httponly=True, samesite="Lax", secure=request.is_secure
    )
    return response


def _kept(state: str) -> Handshake | None:
    with suppress(KeyError, ValueError):
        return _JSON.validate_json(urlsafe_b64decode(request.cookies[_cookie_name(state)]))
    return None


def take(state: str) -> Handshake:
    """The one that this browser began with that state. The response removes its cookie."""
    handshake = _kept(state)
    if handshake is None or handshake.state != state:
        raise SignInError(
            "This sign-in did not begin in this browser, has been used, or took too long. "
            "Allow cookies for this site, and start again."
        )

    @after_this_request
    def forget(response: Response) -> Response:
        response.delete_cookie(_cookie_name(state), path=_cookie_path())
        return response

    return handshake

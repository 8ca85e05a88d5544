"""The browser's credentials."""

from datetime import timedelta

from flask import Response, request

SESSION = "meno_session"
# The guest who comes back at sign-out, if they wait for the account that signs out.
WAITING_GUEST = "meno_guest"
# The longest that browsers allow. Each visit renews it.
_LIFE = timedelta(days=400)


def with_cookie(response: Response, token: str | None, name: str = SESSION) -> Response:
    if token:
        response.set_cookie(name, token, _LIFE, httponly=True, samesite="Lax", secure=request.is_secure)
    else:
        response.delete_cookie(name)
    return response

"""Becoming a learner, and ceasing to be one."""

from datetime import timedelta

from flask import Blueprint, Response, jsonify, request

from meno.web.context import COOKIE, bearer_token, learner, service

blueprint = Blueprint("account", __name__, url_prefix="/api")

# The longest that browsers allow. Each visit renews it.
_COOKIE_LIFE = timedelta(days=400)


def _with_cookie(response: Response, token: str) -> Response:
    response.set_cookie(COOKIE, token, _COOKIE_LIFE, httponly=True, samesite="Lax", secure=request.is_secure)
    return response


@blueprint.post("/session")
def start_session() -> Response:
    session = service().accounts.new_guest()
    return _with_cookie(jsonify(session), session.token)


@blueprint.get("/me")
def me() -> Response:
    response = jsonify(learner_id=learner())
    return response if bearer_token() else _with_cookie(response, request.cookies[COOKIE])


@blueprint.delete("/me")
def erase() -> Response:
    service().memory.store.erase(learner())
    response = Response(status=204)
    response.delete_cookie(COOKIE)
    return response

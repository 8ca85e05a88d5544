"""Becoming a learner, and ceasing to be one."""

from datetime import timedelta

from flask import Blueprint, Response, jsonify, request

from meno.web.context import COOKIE, accepts, bearer_token, learner, open_to_all, service
from meno.web.request_models import RetentionBody

blueprint = Blueprint("account", __name__, url_prefix="/api")

# The longest that browsers allow. Each visit renews it.
_COOKIE_LIFE = timedelta(days=400)


def _with_cookie(response: Response, token: str) -> Response:
    response.set_cookie(COOKIE, token, _COOKIE_LIFE, httponly=True, samesite="Lax", secure=request.is_secure)
    return response


@blueprint.post("/session")
@open_to_all
def start_session() -> Response:
    """Become a new guest."""
    session = service().accounts.new_guest()
    return _with_cookie(jsonify(session), session.token)


@blueprint.get("/me")
def me() -> Response:
    """Who the credential belongs to."""
    response = jsonify(learner_id=learner())
    return response if bearer_token() else _with_cookie(response, request.cookies[COOKIE])


@blueprint.delete("/me")
def erase() -> Response:
    """Erase the learner and everything of theirs."""
    service().memory.store.erase(learner())
    response = Response(status=204)
    response.delete_cookie(COOKIE)
    return response


@blueprint.get("/me/retention")
def retention() -> Response:
    """The learner's retention period, and the operator's. The shorter holds."""
    return jsonify(
        days=service().accounts.retention(learner()), operator_days=service().settings.retention_days
    )


@blueprint.put("/me/retention")
@accepts(RetentionBody)
def set_retention(given: RetentionBody) -> Response:
    """Set a retention period. It takes effect at the next hourly pass."""
    service().accounts.set_retention(learner(), given.days)
    return retention()

"""Becoming a guest, being a learner, and ceasing to be one."""

import hmac

from flask import Blueprint, Response, jsonify, request
from werkzeug.exceptions import Forbidden

from meno.core.errors import WrongSecretError
from meno.web.context import (
    LEARNER_HEADER,
    accepts,
    bearer_token,
    credential,
    learner,
    open_to_all,
    returns,
    service,
)
from meno.web.cookies import SESSION, WAITING_GUEST, with_cookie
from meno.web.models.account_requests import AccessBody
from meno.web.models.account_responses import Access, Me, NewSession, QuotaUse, Retention
from meno.web.models.requests import RetentionBody

blueprint = Blueprint("me", __name__, url_prefix="/api")


def require_access_code(given: str | None) -> None:
    expected = service().settings.access_code
    if expected and not hmac.compare_digest(
        expected.get_secret_value().encode(), (given or "").strip().encode()
    ):
        raise WrongSecretError(
            "That access code is wrong." if given else "This server needs an access code.", "access_code"
        )


def erase_learner(erased: str) -> None:
    service().tutor.running.cancel(erased, "learner")
    service().courses.stop_teaching(erased)
    service().memory.store.erase(erased)


@blueprint.get("/access")
@open_to_all
@returns(Access)
def access() -> Response:
    """Whether there are guests, an access code, and only the strict tutor."""
    settings = service().settings
    return jsonify(
        guests=settings.guests, access_code=settings.access_code is not None, strict_only=settings.strict_only
    )


@blueprint.post("/session")
@open_to_all
@accepts(AccessBody, optional=True)
@returns(NewSession)
def start_session(given: AccessBody) -> Response:
    """Become a new guest."""
    if not service().settings.guests:
        raise Forbidden("This server has no guests. Sign in, or create an account.")
    require_access_code(given.access_code)
    session = service().sessions.new_guest()
    return with_cookie(jsonify(session), session.token)


@blueprint.get("/me")
@returns(Me)
def me() -> Response:
    """Who the credential belongs to. A guest's `name` is null."""
    who = credential()
    courses = service().courses.count(learner())
    response = jsonify(
        learner_id=who.learner_id,
        name=who.name,
        has_history=courses > 0 or service().memory.library.has_any(learner()),
        courses=courses,
        may_create_courses=service().courses.may_create(learner()),
    )
    # A page that names its learner is only checking, again and again. Renewing the cookie in
    # an answer that arrives late would undo a sign-in or sign-out in another tab.
    if bearer_token() or LEARNER_HEADER in request.headers:
        return response
    return with_cookie(response, request.cookies[SESSION])


@blueprint.delete("/me")
@returns(None, 204)
def erase() -> Response:
    """Erase the learner and everything of theirs, with the guest history that waits for them."""
    for erased in (*service().waiting_guests.ids(learner()), learner()):
        erase_learner(erased)
    return with_cookie(with_cookie(Response(status=204), None), None, WAITING_GUEST)


@blueprint.get("/me/quotas")
@returns(QuotaUse)
def quotas() -> Response:
    """What the learner has used of each quota."""
    limits, used = service().learner_quotas.limits, service().learner_quotas.use(learner())
    return jsonify({quota: {"used": used[quota], "limit": limit or None} for quota, limit in limits.items()})


@blueprint.get("/me/retention")
@returns(Retention)
def retention() -> Response:
    """The learner's retention period, and the operator's. The shorter holds."""
    return jsonify(
        days=service().memory.library.retention(learner()), operator_days=service().settings.retention_days
    )


@blueprint.put("/me/retention")
@accepts(RetentionBody)
@returns(Retention)
def set_retention(given: RetentionBody) -> Response:
    """Set a retention period. It takes effect at the next hourly pass."""
    service().memory.store.set_retention(learner(), given.days)
    return retention()

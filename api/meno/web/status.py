"""Routes for operators and their monitors."""

from flask import Blueprint, Response, jsonify

from meno.web.context import is_admin, open_to_all, service

blueprint = Blueprint("status", __name__)


@blueprint.get("/healthz")
@open_to_all
def health() -> Response:
    """200 once recall works."""
    # Recall needs only the ledger, so a damaged index is no reason to restart the server.
    service().accounts.identify("")
    return jsonify(status="ok")


@blueprint.get("/stats")
@open_to_all
def stats() -> Response:
    """The total and status; everything, with the admin token."""
    settings, statistics = service().settings, service().statistics
    unlocked = is_admin() or (settings.loopback_only and settings.admin_token is None)
    return jsonify(statistics.full() if unlocked else statistics.summary())

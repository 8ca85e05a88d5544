"""Routes for operators and their monitors."""

from flask import Blueprint, Response, jsonify

from meno.web.context import is_admin, service

blueprint = Blueprint("status", __name__)


@blueprint.get("/healthz")
def health() -> Response:
    # Recall needs only the ledger, so a damaged index is no reason to restart the server.
    service().accounts.identify("")
    return jsonify(status="ok")


@blueprint.get("/stats")
def stats() -> Response:
    settings, statistics = service().settings, service().statistics
    unlocked = is_admin() or (settings.loopback_only and settings.admin_token is None)
    return jsonify(statistics.full() if unlocked else statistics.summary())

"""Routes for operators and their monitors."""

from flask import Blueprint, Response, jsonify, render_template, request
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from meno.core.languages import LABELS
from meno.ops.health import require_healthy
from meno.web.context import is_admin, open_to_all, prefers, require_admin, returns, service
from meno.web.models.status_responses import FullStats, Health, PublicStats

blueprint = Blueprint("status", __name__)

_PROXY_HEADERS = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Proto", "X-Real-IP")


def _is_local() -> bool:
    settings = service().settings
    proxied = settings.trust_proxy or any(name in request.headers for name in _PROXY_HEADERS)
    return settings.loopback_only and not proxied and settings.admin_token is None


@blueprint.get("/healthz")
@open_to_all
@returns(Health)
def health() -> Response:
    """200 once recall works, unless the database is read-only."""
    require_healthy(service().ledger)
    return jsonify(status="ok")


@blueprint.get("/stats")
@open_to_all
@returns(FullStats | PublicStats, also="text/html")
def stats() -> Response | str:
    """The total and status; everything, with the admin token. A browser gets a dashboard."""
    if prefers("text/html"):
        return render_template("stats.html", languages=LABELS)
    statistics = service().statistics
    return jsonify(statistics.full() if _is_local() or is_admin() else statistics.summary())


@blueprint.get("/metrics")
@open_to_all
@returns(None, also="text/plain")
def metrics() -> Response:
    """For Prometheus. Needs the admin token."""
    if not _is_local():
        require_admin()
    return Response(generate_latest(service().measurements.registry), content_type=CONTENT_TYPE_PLAIN_0_0_4)

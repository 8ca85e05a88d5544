"""Wires the routes to a service."""

from pathlib import Path

from flask import Flask
from werkzeug.routing import PathConverter

from meno.service import Service
from meno.web import openapi, protection, request_log
from meno.web.admission import limit_body
from meno.web.context import require_learner, require_named_learner
from meno.web.failures import respond_to
from meno.web.limits import limit_rates
from meno.web.long_pages import bound_long_pages
from meno.web.proxy import behind_proxy
from meno.web.quotas import hold_to_quotas
from meno.web.routes import (
    account,
    assignments,
    attachments,
    backups,
    chat,
    conversations,
    courses,
    insights,
    learning,
    materials,
    mcp,
    me,
    memories,
    notes,
    pages,
    practice,
    problems,
    progress,
    referrals,
    runner,
    school,
    status,
    transfer,
    waiting_guests,
)
from meno.web.static_files import version_static_files

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the pages inside the package; a checkout has them at its root.
PAGES = _PACKAGE / "pages" if (_PACKAGE / "pages").is_dir() else _PACKAGE.parents[1]


class _IdConverter(PathConverter):
    """An imported id may hold any printable character, slashes included."""

    regex = r"[^\x00]+"
    part_isolating = False


def create_app(service: Service) -> Flask:
    app = Flask("meno.web", static_folder=PAGES / "static", template_folder=PAGES / "templates")
    app.extensions["meno"] = service
    app.url_map.converters["id"] = _IdConverter
    app.url_map.merge_slashes = False
    version_static_files(app)
    if service.settings.trust_proxy:
        app.wsgi_app = behind_proxy(app.wsgi_app, always_https=service.settings.on_railway)  # type: ignore[method-assign, assignment]
    app.before_request(request_log.begin)
    app.after_request(request_log.end)
    app.before_request(protection.refuse_cross_site)
    app.after_request(protection.add_headers)
    app.register_error_handler(Exception, respond_to)
    limit_rates(app, service.settings)
    app.before_request(require_named_learner)
    app.before_request(require_learner)
    app.before_request(limit_body)
    hold_to_quotas(app)
    bound_long_pages(app)
    for routes in (
        account,
        assignments,
        attachments,
        backups,
        chat,
        conversations,
        courses,
        insights,
        learning,
        materials,
        mcp,
        me,
        memories,
        notes,
        openapi,
        pages,
        practice,
        problems,
        progress,
        referrals,
        runner,
        school,
        status,
        transfer,
        waiting_guests,
    ):
        app.register_blueprint(routes.blueprint)
    return app

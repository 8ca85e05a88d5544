"""Holds every route to its learner's quotas. One that is not a GET or a DELETE is taken to store something."""

from flask import Flask, Response, current_app, request

from meno.accounts.metering import Meter, current_meter
from meno.ledger.queries.quota_use import Quota
from meno.web.context import is_open, learner, service

_READING_OR_DELETING = ("GET", "HEAD", "OPTIONS", "DELETE")
# These add nothing to a history, so a learner whose storage is full keeps them.
_STORING_NOTHING = {
    "attachments.read",
    "chat.check_avoided",
    "chat.check_language",
    "chat.find_failed_fix",
    "chat.find_program",
    "chat.offer",
    "chat.stop",
    "learning.feedback",
    # A tool that stores makes a request of its own, which is held to the quota.
    "mcp.serve",
    "me.set_retention",
    "memories.feedback",
    "memories.forget_old",
    "memories.search",
    "referrals.answer",
    "referrals.mark_read",
    "transfer.preview",
}
# Passwords and tokens are no history, and a merge is judged by both sides together.
# Nor is a course, which has limits of its own.
_NO_HISTORY_BLUEPRINTS = ("account", "waiting_guests", "courses", "assignments", "materials")
# The tutor asks for itself, since a message that is incognito or already answered stores nothing.
_CHAT = "chat.send"
# What it embeds is bounded by the room that a course has for materials.
_UPLOAD = "materials.add"
_IMPORTS = ("transfer.import_", "transfer.preview")


def _admit() -> None:
    current_meter.set(None)
    endpoint = request.endpoint
    if not endpoint or endpoint == "static" or is_open(current_app.view_functions[endpoint]):
        return
    if endpoint == _UPLOAD:
        return
    quotas, only_reads = service().learner_quotas, request.method in _READING_OR_DELETING
    if not (
        only_reads or endpoint in {*_STORING_NOTHING, _CHAT} or request.blueprint in _NO_HISTORY_BLUEPRINTS
    ):
        quotas.require_storage(learner())
    # Reading may embed a little, to file what is new. Of reading, only a search is refused for that.
    is_admitted = endpoint in (_CHAT, *_IMPORTS) or (only_reads and not request.args.get("q"))
    drawn_on: Quota = "import_embedding" if endpoint in _IMPORTS else "embedding"
    current_meter.set(Meter(quotas, learner(), drawn_on, is_admitted))


def _finish(response: Response) -> Response:
    if meter := current_meter.get():

        def end() -> None:
            current_meter.set(None)
            meter.quotas.record_step(meter.learner)

        # A stream does its work while it is sent.
        if response.mimetype == "text/event-stream":
            response.call_on_close(end)
        else:
            end()
    return response


def hold_to_quotas(app: Flask) -> None:
    """After the learner has been required."""
    app.before_request(_admit)
    app.after_request(_finish)

"""An id and one log line for each request."""

import logging
import re
import secrets
import time

from flask import Response, g, request

from meno.runtime import logs
from meno.web.context import service

log = logging.getLogger(__name__)

_GIVEN_ID = re.compile(r"[\w.-]{8,64}", re.A)
# Asked for every few seconds by machines.
_QUIET = ("static", "status.health", "status.stats", "status.metrics", "chat.model")


def begin() -> None:
    given = request.headers.get("X-Railway-Request-Id") or request.headers.get("X-Request-Id", "")
    logs.request_id.set(given if _GIVEN_ID.fullmatch(given) else secrets.token_hex(8))
    g.started = time.monotonic()


def end(response: Response) -> Response:
    # The route's pattern, not the path, which may hold a learner's words.
    route = f"{request.method} {request.url_rule}" if request.url_rule else "unknown"
    started, quiet = g.started, request.endpoint in _QUIET and response.status_code < 400
    response.headers["X-Request-Id"] = logs.request_id.get() or ""
    service().measurements.requests.labels(route, response.status_code).inc()

    def write_line() -> None:
        fields = {"status": response.status_code, "ms": round(1000 * (time.monotonic() - started))}
        log.info(route, extra={"fields": fields})

    if quiet:
        return response
    if response.direct_passthrough:
        # A file goes straight to the server, which calls nothing of ours when it has been sent.
        write_line()
    else:
        response.call_on_close(write_line)
    return response

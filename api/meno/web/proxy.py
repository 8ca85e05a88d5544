"""Believes what a trusted proxy says about the client."""

import ipaddress
from collections.abc import Iterable
from contextlib import suppress
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment


def behind_proxy(app: WSGIApplication, *, always_https: bool) -> WSGIApplication:
    """`X-Real-IP`, not `X-Forwarded-For`, whose last entry on Railway is the changing address of its edge."""

    def with_client(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        with suppress(ValueError):
            environ["REMOTE_ADDR"] = str(ipaddress.ip_address(environ.get("HTTP_X_REAL_IP", "").strip()))
        if always_https or environ.get("HTTP_X_FORWARDED_PROTO") == "https":
            environ["wsgi.url_scheme"] = "https"
        return app(environ, start_response)

    return with_client

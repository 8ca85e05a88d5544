"""An ASGI request's head as a WSGI environment."""

import sys
from io import BytesIO
from urllib.parse import unquote_to_bytes, urlsplit
from wsgiref.types import WSGIEnvironment

from werkzeug.exceptions import BadRequest, RequestHeaderFieldsTooLarge

from meno.web.front.connection import MAX_HEADERS
from meno.web.front.dialogue import Message

_UNPREFIXED = ("CONTENT_TYPE", "CONTENT_LENGTH")
# A proxy on this machine is believed about the scheme even without MENO_TRUST_PROXY.
_LOOPBACK = ("127.0.0.1", "::1")
_SIGNS_OF_HTTPS = {
    "HTTP_X_FORWARDED_PROTO": "https",
    "HTTP_X_FORWARDED_PROTOCOL": "ssl",
    "HTTP_X_FORWARDED_SSL": "on",
}


def _headers(scope: Message) -> dict[str, str]:
    if len(scope["headers"]) > MAX_HEADERS:
        raise RequestHeaderFieldsTooLarge(f"A request may have {MAX_HEADERS} headers.")
    found: dict[str, str] = {}
    for name, value in scope["headers"]:
        # `X_Real_IP` would pass for the `X-Real-IP` that a proxy vouches for.
        if b"_" not in name:
            key, text = name.decode().upper().replace("-", "_"), value.decode("latin-1")
            key = key if key in _UNPREFIXED else f"HTTP_{key}"
            found[key] = f"{found[key]},{text}" if key in found else text
    if "CONTENT_LENGTH" in found and "HTTP_TRANSFER_ENCODING" in found:
        # A proxy might see the body end elsewhere, and the rest as another request.
        raise BadRequest("Send Content-Length or Transfer-Encoding, not both.")
    return found


def _path(target: bytes) -> str:
    try:
        path = target if target.startswith(b"/") else urlsplit(target).path
    except ValueError:
        raise BadRequest("The address is malformed.") from None
    return unquote_to_bytes(path).decode("latin-1")


def environ_of(scope: Message) -> WSGIEnvironment:
    """With no body yet."""
    headers = _headers(scope)
    (address, _), (host, port) = scope["client"] or ("", 0), scope["server"] or ("", 0)
    https = address in _LOOPBACK and any(headers.get(name) == sign for name, sign in _SIGNS_OF_HTTPS.items())
    return headers | {
        "REQUEST_METHOD": scope["method"],
        "SCRIPT_NAME": "",
        "PATH_INFO": _path(scope["raw_path"]),
        "QUERY_STRING": scope["query_string"].decode("latin-1"),
        "SERVER_PROTOCOL": f"HTTP/{scope['http_version']}",
        "SERVER_NAME": host,
        "SERVER_PORT": str(port),
        "REMOTE_ADDR": address,
        "wsgi.version": (1, 0),
        "wsgi.url_scheme": "https" if https else "http",
        "wsgi.input": BytesIO(),
        "wsgi.errors": sys.stderr,
        "wsgi.multithread": True,
        "wsgi.multiprocess": True,
        "wsgi.run_once": False,
    }

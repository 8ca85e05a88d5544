"""Keeps other sites from acting as a learner, and learners' text from acting as code."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar
from urllib.parse import urlsplit

from flask import Response, current_app, request
from werkzeug.exceptions import Forbidden

_View = TypeVar("_View", bound=Callable[..., Any])


def page_policy(
    *also_fetches_from: str,
    scripts: Sequence[str] = (),
    styles: Sequence[str] = (),
    framed_by: str = "'none'",
) -> str:
    sources, script, style = (" ".join(("'self'", *more)) for more in (also_fetches_from, scripts, styles))
    return (
        f"default-src 'none'; script-src {script}; style-src {style}; img-src 'self' data:; "
        f"connect-src {sources}; frame-src 'self'; "
        f"base-uri 'none'; form-action 'self'; frame-ancestors {framed_by}"
    )


def _is_own(origin: str) -> bool:
    try:
        return urlsplit(origin).netloc in (request.host, request.headers.get("X-Forwarded-Host"))
    except ValueError:
        return False


def from_any_site(view: _View) -> _View:
    """For a view that another site posts to. It must change nothing, and set no cookie."""
    view.__dict__["from_any_site"] = True
    return view


def refuse_cross_site() -> None:
    """Browsers say where a request comes from; other clients send neither header and carry no cookie."""
    if request.method in ("GET", "HEAD", "OPTIONS"):
        return
    if getattr(current_app.view_functions.get(request.endpoint or ""), "from_any_site", False):
        return
    site, origin = request.headers.get("Sec-Fetch-Site"), request.headers.get("Origin")
    if site in ("same-origin", "none") or (site is None and (origin is None or _is_own(origin))):
        return
    raise Forbidden("Requests from another site are refused. A proxy must pass on the Host header.")


def add_headers(response: Response) -> Response:
    response.headers.setdefault("Content-Security-Policy", page_policy())
    response.headers.setdefault("Cache-Control", "no-store")
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers["Referrer-Policy"] = "same-origin"
    return response

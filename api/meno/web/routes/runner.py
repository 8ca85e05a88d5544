"""What the browser needs to run a learner's code: an empty room, and Pyodide. Nothing runs here."""

import base64
import hashlib
import json
from pathlib import Path

from flask import Blueprint, Response, current_app, render_template, request, send_from_directory, url_for
from werkzeug.exceptions import NotFound

from meno.web.context import open_to_all, service
from meno.web.protection import page_policy

PYODIDE_VERSION = "314.0.8"
PYODIDE_CDN = f"https://cdn.jsdelivr.net/pyodide/v{PYODIDE_VERSION}/full/"
CHECKOUT = Path(__file__).parents[4]

# Only these, because the package also holds pages, which would run as this site.
_PYODIDE_FILES = (
    "pyodide.mjs",
    "pyodide.asm.mjs",
    "pyodide.asm.wasm",
    "pyodide-lock.json",
    "python_stdlib.zip",
)
_CACHE_SECONDS = 30 * 24 * 3600

blueprint = Blueprint("runner", __name__)


def _is_pinned_version(directory: Path) -> bool:
    try:
        return bool(json.loads((directory / "package.json").read_bytes())["version"] == PYODIDE_VERSION)
    except (OSError, ValueError, LookupError, TypeError):
        return False


def _local_pyodide() -> Path | None:
    """The setting holds even when it is wrong: whoever made it does not want learners sent to a CDN."""
    if chosen := service().settings.pyodide_dir:
        return chosen.absolute()
    installs = (root / "node_modules" / "pyodide" for root in (CHECKOUT, Path.cwd()))
    return next(filter(_is_pinned_version, installs), None)


@blueprint.app_template_global()
def pyodide_address() -> str:
    if not _local_pyodide():
        return PYODIDE_CDN
    return url_for("runner.pyodide", version=PYODIDE_VERSION, filename="-").removesuffix("-")


@blueprint.after_app_request
def let_the_chat_reach_the_cdn(response: Response) -> Response:
    """Only to fetch: what comes from there is run in the sandbox, never in the page."""
    if request.endpoint == "pages.chat" and not _local_pyodide():
        response.headers["Content-Security-Policy"] = page_policy(PYODIDE_CDN)
    return response


@blueprint.get("/runner/sandbox")
@open_to_all
def sandbox() -> Response:
    """Its policy names no address, not even this server's: the chat page hands in all that a run needs."""
    script = Path(current_app.static_folder or "", "js/runner/inside/frame.js").read_text("utf-8")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = (
        f"sandbox allow-scripts; default-src 'none'; script-src 'sha256-{digest}' 'unsafe-eval' blob:; "
        "worker-src blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'self'"
    )
    page = render_template("runner/sandbox.html", script=script)
    return Response(page, headers={"Content-Security-Policy": policy})


@blueprint.get("/runner/pyodide/<version>/<filename>")
@open_to_all
def pyodide(version: str, filename: str) -> Response:
    directory = _local_pyodide()
    if not directory or version != PYODIDE_VERSION or filename not in _PYODIDE_FILES:
        raise NotFound("This server has no such file of Pyodide.")
    return send_from_directory(directory, filename, max_age=_CACHE_SECONDS)

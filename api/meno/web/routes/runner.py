"""What the browser needs to edit and run code: an empty room, Pyodide and CodeMirror. Nothing runs here."""

import base64
import hashlib
import secrets
from dataclasses import dataclass
from pathlib import Path

from flask import Blueprint, Response, current_app, g, render_template, send_from_directory, url_for
from jinja2.utils import htmlsafe_json_dumps
from werkzeug.exceptions import NotFound

from meno.web.context import open_to_all, service
from meno.web.libraries import MODULES, NPM_CDN, PYODIDE, Library
from meno.web.protection import page_policy

PYODIDE_VERSION = PYODIDE.version
PYODIDE_CDN = NPM_CDN + PYODIDE.folder
# numpy and the rest are not in the npm package, but its lock file has their hashes.
PACKAGES_CDN = f"https://cdn.jsdelivr.net/pyodide/v{PYODIDE_VERSION}/full/"
CHECKOUT = Path(__file__).parents[4]

# Pyodide's folder also holds pages, which would run as this site.
_PACKAGE_SUFFIXES = (".whl", ".zip")
_CACHE_SECONDS = 30 * 24 * 3600

blueprint = Blueprint("runner", __name__)


@dataclass(frozen=True)
class Sources:
    """Where one chat page gets its third-party code."""

    pyodide: str
    packages: str
    import_map: str
    # CodeMirror writes a style element.
    style_nonce: str


def _installed(library: Library) -> Path | None:
    return library.installed_under((CHECKOUT, Path.cwd()))


def _local_pyodide() -> Path | None:
    """The setting holds even when it is wrong: whoever made it does not want learners sent to a CDN."""
    chosen = service().settings.pyodide_dir
    return chosen.absolute() if chosen else _installed(PYODIDE)


def _allowing(script: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"


def pyodide_address() -> str:
    if not _local_pyodide():
        return PYODIDE_CDN
    return url_for("runner.pyodide", version=PYODIDE_VERSION, filename="-").removesuffix("-")


@blueprint.app_template_global()
def third_party_sources() -> Sources:
    """The page that asks is given a policy that allows just these."""
    may_use_cdn = not service().settings.pyodide_dir
    imports, integrity = {}, {PYODIDE_CDN + file: digest for file, digest in PYODIDE.files.items()}
    for library in MODULES:
        ((file, digest),) = library.files.items()
        path = library.folder + file
        if (is_here := _installed(library)) or may_use_cdn:
            address = url_for("runner.module", path=path) if is_here else NPM_CDN + path
            imports[library.name], integrity[address] = address, digest
    core = pyodide_address()
    packages = PACKAGES_CDN if may_use_cdn else core
    import_map = htmlsafe_json_dumps({"imports": imports, "integrity": integrity})
    nonce = secrets.token_urlsafe()
    # Python's files are only fetched by the page. They run in the sandbox.
    g.page_policy = page_policy(
        *(address for address in (core, packages) if address.startswith("https:")),
        scripts=[_allowing(import_map), *(one for one in imports.values() if one.startswith(NPM_CDN))],
        styles=[f"'nonce-{nonce}'"],
    )
    return Sources(core, packages, import_map, nonce)


@blueprint.after_app_request
def let_the_chat_reach_the_cdn(response: Response) -> Response:
    if "page_policy" in g:
        response.headers["Content-Security-Policy"] = g.page_policy
    return response


@blueprint.get("/runner/sandbox")
@open_to_all
def sandbox() -> Response:
    """Its policy names no address, not even this server's: the chat page hands in all that a run needs."""
    script = Path(current_app.static_folder or "", "js/runner/inside/frame.js").read_text("utf-8")
    policy = (
        f"sandbox allow-scripts; default-src 'none'; script-src {_allowing(script)} 'unsafe-eval' blob:; "
        "worker-src blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'self'"
    )
    page = render_template("runner/sandbox.html", script=script)
    return Response(page, headers={"Content-Security-Policy": policy})


@blueprint.get("/runner/pyodide/<version>/<filename>")
@open_to_all
def pyodide(version: str, filename: str) -> Response:
    directory = _local_pyodide()
    is_needed = filename in PYODIDE.files or filename.endswith(_PACKAGE_SUFFIXES)
    if not directory or version != PYODIDE_VERSION or not is_needed:
        raise NotFound("This server has no such file of Pyodide.")
    return send_from_directory(directory, filename, max_age=_CACHE_SECONDS)


@blueprint.get("/runner/modules/<path:path>")
@open_to_all
def module(path: str) -> Response:
    for library in MODULES:
        file = path.removeprefix(library.folder)
        if file != path and file in library.files and (directory := _installed(library)):
            return send_from_directory(directory, file, mimetype="text/javascript", max_age=_CACHE_SECONDS)
    raise NotFound("This server has no such script.")

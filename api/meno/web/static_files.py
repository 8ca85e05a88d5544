"""Lets browsers keep the scripts and styles, of which a page has about 90, without asking about each again.

A page names them under a folder that stands for their content, such as /static/v-1a2b3c4d5e6f/js/theme.js.
Relative imports stay inside that folder, so a change to any file gives them all new addresses.
"""

import hashlib
import os
import re
from functools import lru_cache
from pathlib import Path
from typing import Any

from flask import Flask, Response, g

_VERSION = re.compile(r"^v-[0-9a-f]{12}/")
_KEEP = f"public, max-age={365 * 24 * 3600}, immutable"


@lru_cache(1)
def _digest(folder: str, files: tuple[tuple[str, int], ...]) -> str:
    """Of names and content alone, so that replicas agree."""
    digest = hashlib.sha256()
    for name, _ in files:
        digest.update(os.fsencode(name.removeprefix(folder)))
        digest.update(hashlib.sha256(Path(name).read_bytes()).digest())
    return digest.hexdigest()[:12]


def _files_in(folder: str) -> list[tuple[str, int]]:
    """Each one's path, and when it last changed."""
    found = []
    for entry in os.scandir(folder):
        if entry.is_dir():
            found += _files_in(entry.path)
        elif entry.is_file():
            found.append((entry.path, entry.stat().st_ctime_ns))
    return sorted(found)


def version_static_files(app: Flask) -> None:
    folder, latest = str(app.static_folder), ""

    def look() -> str:
        nonlocal latest
        latest = f"v-{_digest(folder, tuple(_files_in(folder)))}/"
        return latest

    @app.url_defaults
    def add_version(endpoint: str, values: dict[str, Any]) -> None:
        if endpoint == "static":
            # Once for each page, so that an edit shows at the next reload.
            if "static_version" not in g:
                g.static_version = look()
            values["filename"] = g.static_version + values["filename"]

    def send(filename: str) -> Response:
        response = app.send_static_file(_VERSION.sub("", filename))
        # During a deploy a replica is asked for another's version. What it has instead must not be kept.
        if filename.startswith(latest or look()):
            response.headers["Cache-Control"] = _KEEP
        return response

    app.view_functions["static"] = send

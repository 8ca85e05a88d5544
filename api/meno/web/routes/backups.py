"""Downloading a backup."""

import tempfile
import threading
from pathlib import Path

from flask import Blueprint, Response, send_file
from werkzeug.exceptions import ServiceUnavailable

from meno.core.errors import SetupError, StorageError
from meno.core.fields import now
from meno.ops.backup import write_backup
from meno.web.context import open_to_all, require_admin, returns, service

blueprint = Blueprint("backups", __name__)

_one_at_a_time = threading.Lock()


@blueprint.get("/api/admin/backup")
@open_to_all
@returns(None, also="application/gzip")
def download() -> Response:
    """A fresh, verified backup. Needs the admin token."""
    require_admin()
    if not _one_at_a_time.acquire(blocking=False):
        raise ServiceUnavailable("Another backup is being written.", retry_after=30)
    try:
        # The file stays open, and so readable, after its folder is gone.
        with tempfile.TemporaryDirectory() as scratch:
            target = Path(scratch, f"meno-{now():%Y%m%dT%H%M%SZ}.tar.gz")
            write_backup(service().ledger, service().settings.data_dir, target)
            return send_file(target, "application/gzip", as_attachment=True, conditional=False)
    except SetupError as error:
        raise StorageError(str(error)) from error
    finally:
        _one_at_a_time.release()

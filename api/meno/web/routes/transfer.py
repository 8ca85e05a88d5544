"""Export and import."""

import threading
from collections.abc import Generator, Iterator

from flask import Blueprint, Response, jsonify, request
from werkzeug.exceptions import ServiceUnavailable

from meno.learning.filing import catch_up, file_some
from meno.memory.documents import Document
from meno.transfer.export_markdown import export_markdown
from meno.transfer.exporting import export_json
from meno.transfer.importing import ImportProgress, import_file
from meno.transfer.readers.meno_json import read_import
from meno.transfer.records import ImportFile
from meno.web.context import accepts, described_by, learner, prefers, raw_body, returns, service, validated
from meno.web.event_stream import event, event_response
from meno.web.models.requests import ExportArguments, ImportArguments
from meno.web.models.responses import Export, Imported

blueprint = Blueprint("transfer", __name__, url_prefix="/api")

# A file takes several times its size in memory until it is imported.
_importing = threading.Semaphore(2)
_WAIT_SECONDS = 120


@blueprint.get("/export")
@accepts(ExportArguments)
@returns(Export, also="text/markdown")
def export(given: ExportArguments) -> Response:
    """Everything of the learner's, but no credentials."""
    catch_up(service().memory, learner())
    write, mimetype, ending = {
        "json": (export_json, "application/json", "json"),
        "markdown": (export_markdown, "text/markdown", "md"),
    }[given.format]
    headers = {"Content-Disposition": f'attachment; filename="meno-export.{ending}"'}
    return Response(write(service().ledger, learner()), mimetype=mimetype, headers=headers)


def _outcome(last: ImportProgress) -> Document:
    conflicts = {"conflicts": last.conflicts} if last.conflicts else {}
    return {
        "imported": last.imported,
        "skipped": last.skipped,
        **conflicts,
        **last.added,
        "retention_days": last.retention_days,
        "file_retention_days": last.file_retention_days,
    }


def _frames(steps: Iterator[ImportProgress]) -> Generator[str]:
    for step in steps:
        yield event("progress", {"done": step.imported + step.skipped, "total": step.total})
    yield event("done", _outcome(step))


def _steps() -> Generator[ImportProgress]:
    # The request is out of reach once the first step has been sent.
    memory, who = service().memory, learner()
    given = validated(ImportArguments, request.args.to_dict())
    if not _importing.acquire(timeout=_WAIT_SECONDS):
        raise ServiceUnavailable("Other imports are running. Try again in a few minutes.", retry_after=120)
    try:
        file = read_import(raw_body(service().settings.max_import_mb << 20))
        yield from import_file(memory.store, who, file, apply_retention=given.retention == "apply")
        while file_some(memory, who):
            pass
    finally:
        _importing.release()


@blueprint.post("/import")
@described_by(ImportFile, query=ImportArguments)
@returns(Imported, also="text/event-stream")
def import_() -> Response:
    """Add exchanges from an export, a list or JSON Lines. With `Accept: text/event-stream`, progress streams."""
    if prefers("text/event-stream"):
        return event_response(_frames(_steps()))
    *_, last = _steps()
    return jsonify(_outcome(last))

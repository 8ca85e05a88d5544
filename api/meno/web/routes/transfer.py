"""Export and import."""

import tempfile
from collections.abc import Generator, Iterator
from contextlib import closing
from pathlib import Path

from flask import Blueprint, Response, g, jsonify, request

from meno.core.errors import QuotaError
from meno.learning.filing import catch_up, file_some
from meno.memory.documents import Document
from meno.runtime.free_disk import require_free_disk
from meno.service import Service
from meno.transfer.export_markdown import export_markdown
from meno.transfer.exporting import export_json
from meno.transfer.importing import ImportProgress, import_file
from meno.transfer.readers.meno_json import check_import
from meno.transfer.records import ImportFile
from meno.web.context import accepts, described_by, learner, prefers, returns, service, too_large, validated
from meno.web.event_stream import HEARTBEAT, event, event_response
from meno.web.models.requests import ExportArguments, ImportArguments
from meno.web.models.responses import Export, Imported
from meno.web.slots import Slots

blueprint = Blueprint("transfer", __name__, url_prefix="/api")

# The server's lane for imports knows no learners or sizes. A large import can take an hour, so small ones
# have slots of their own, so that they still get in.
_LARGE_IMPORTS = Slots("imports", total=3, each=2)
_SMALL_IMPORTS = Slots("imports", total=12, each=4)
_SMALL_BYTES = 64 << 10
_PIECE_BYTES = 64 << 10


@blueprint.get("/export")
@accepts(ExportArguments)
@returns(Export, also="text/markdown")
def export(given: ExportArguments) -> Response:
    """Everything of the learner's, but no credentials."""
    is_json = given.format == "json"
    catch_up(service().memory, learner())
    parts = (export_json if is_json else export_markdown)(service().ledger, learner())
    mimetype, ending = ("application/json", "json") if is_json else ("text/markdown", "md")
    headers = {"Content-Disposition": f'attachment; filename="meno-export.{ending}"'}
    # The server takes the parts as fast as they come, so a slow download holds nothing of the ledger.
    return Response(parts, mimetype=mimetype, headers=headers)


def _upload() -> Iterator[bytes]:
    """The server has received all of it by now, so a client that stalls holds no slot."""
    size = 0
    while piece := request.stream.read(_PIECE_BYTES):
        if (size := size + len(piece)) > g.body_bytes:
            raise too_large(g.body_bytes)
        # Checking writes the records to a second temporary file, while the first is still there.
        if size > _SMALL_BYTES:
            require_free_disk(Path(tempfile.gettempdir()))
        yield piece


def _steps(parts: Service, who: str, apply_retention: bool) -> Generator[ImportProgress]:
    """The first reads the request's body. The last is repeated while the new exchanges are filed."""

    def require_room() -> None:
        parts.learner_quotas.require_storage(who, for_export=file.is_filed)
        parts.learner_quotas.require(who, "import_embedding")

    is_small = request.content_length is not None and request.content_length <= _SMALL_BYTES
    with (_SMALL_IMPORTS if is_small else _LARGE_IMPORTS).held_by(who):
        file = check_import(_upload())
        steps = import_file(
            parts.memory.store, who, file, apply_retention=apply_retention, require_room=require_room
        )
        with closing(steps):
            for step in steps:
                yield step
        while file_some(parts.memory, who):
            yield step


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


def _frames(steps: Generator[ImportProgress]) -> Generator[str]:
    shown = None
    with closing(steps):
        for step in steps:
            done = step.imported + step.skipped
            yield HEARTBEAT if done == shown else event("progress", {"done": done, "total": step.total})
            shown = done
    yield event("done", _outcome(step))


def _last(steps: Generator[ImportProgress]) -> ImportProgress:
    step = next(steps)
    try:
        for step in steps:  # noqa: B007
            pass
    except QuotaError as error:
        kept = f"The {step.imported:,} exchanges added so far are kept, and sending the file again adds the rest."
        raise QuotaError(f"{error} {kept}", error.retry_after) from None
    return step


@blueprint.post("/import")
@described_by(ImportFile, query=ImportArguments)
@returns(Imported, also="text/event-stream")
def import_() -> Response:
    """Add exchanges from an export, a list or JSON Lines. With `Accept: text/event-stream`, progress streams."""
    given = validated(ImportArguments, request.args.to_dict())
    service().learner_quotas.require(learner(), "import_embedding")
    steps = _steps(service(), learner(), given.retention == "apply")
    if prefers("text/event-stream"):
        return event_response(_frames(steps))
    return jsonify(_outcome(_last(steps)))

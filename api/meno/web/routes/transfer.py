"""Export and import."""

from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, nullcontext
from typing import NamedTuple

from flask import Blueprint, Response, g, jsonify, request

from meno.core.errors import QuotaError
from meno.core.languages import language_label
from meno.learning.filing import catch_up, file_some
from meno.memory.documents import Document
from meno.service import Service
from meno.transfer.chats import Chats
from meno.transfer.export_markdown import export_markdown
from meno.transfer.exporting import export_json
from meno.transfer.importing import ImportProgress, import_file
from meno.transfer.readers.meno_json import check_import
from meno.transfer.records import ImportFile
from meno.transfer.unpacking import PIECE_BYTES, Upload
from meno.web.context import accepts, described_by, learner, prefers, returns, service, too_large, validated
from meno.web.event_stream import HEARTBEAT, event, event_response
from meno.web.models.importing import ChatsImported, ImportChoices, LeftOut, Preview
from meno.web.models.requests import ExportArguments
from meno.web.models.responses import Export, Imported
from meno.web.slots import Slots

blueprint = Blueprint("transfer", __name__, url_prefix="/api")

# The server's lane for imports knows no learners or sizes. A large import can take an hour, so small ones
# have slots of their own, so that they still get in.
_LARGE_IMPORTS = Slots("imports", total=3, each=2)
_SMALL_IMPORTS = Slots("imports", total=12, each=4)
_SMALL_BYTES, _SMALL_UNPACKED_BYTES = 64 << 10, 1 << 20
# A zip may unpack to this many times the limit on an upload.
_UNPACKED_TIMES = 2
# Progress is reported after this many conversations.
_SORTED_AT_ONCE = 50


class _Reading(NamedTuple):
    """Progress before anything is stored: `reading` counts bytes, `sorting` and `preparing` conversations."""

    stage: str
    done: int
    total: int


class _Storing(NamedTuple):
    progress: ImportProgress
    # Only for another assistant's chats.
    left_out: LeftOut | None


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


def _body() -> Iterator[bytes]:
    """The server has received all of it by now, so a client that stalls holds no slot."""
    size = 0
    while piece := request.stream.read(PIECE_BYTES):
        if (size := size + len(piece)) > g.body_bytes:
            raise too_large(g.body_bytes)
        yield piece


@contextmanager
def _received(parts: Service, who: str) -> Iterator[tuple[Upload, Chats]]:
    """Reads the request's body, and holds a slot."""
    is_small = request.content_length is not None and request.content_length <= _SMALL_BYTES
    with (
        (_SMALL_IMPORTS if is_small else _LARGE_IMPORTS).held_by(who),
        Upload(_UNPACKED_TIMES * g.body_bytes) as upload,
        closing(Chats(parts.memory, who)) as chats,
    ):
        upload.receive(_body())
        is_larger = is_small and sum(member.size for member in upload.members) > _SMALL_UNPACKED_BYTES
        with _LARGE_IMPORTS.held_by(who) if is_larger else nullcontext():
            yield upload, chats


def _steps(parts: Service, who: str, given: ImportChoices) -> Generator[_Reading | _Storing]:
    """The first reads the request's body. The last is repeated while the new exchanges are filed."""

    def require_room() -> None:
        parts.learner_quotas.require_storage(who, for_export=file.is_filed)
        parts.learner_quotas.require(who, "import_embedding")

    with _received(parts, who) as (upload, chats):
        if upload.chats:
            yield from (_Reading("reading", *counts) for counts in chats.read(upload))
            upload.close()
            for done, total in chats.take(given.places()):
                if done % _SORTED_AT_ONCE == 0:
                    yield _Reading("preparing", done, total)
            file, left_out = chats.checked(), LeftOut.model_validate(chats.left_out)
            chats.close()
        else:
            file, left_out = check_import(upload.own_file().pieces()), None
            upload.close()
        apply_retention = given.retention == "apply"
        steps = import_file(
            parts.memory.store, who, file, apply_retention=apply_retention, require_room=require_room
        )
        with closing(steps):
            for step in steps:
                yield _Storing(step, left_out)
        while file_some(parts.memory, who):
            yield _Storing(step, left_out)


def _outcome(last: ImportProgress, left_out: LeftOut | None) -> Document:
    # The ids of chats are Meno's own making, and would tell their learner nothing.
    conflicts = {"conflicts": last.conflicts} if last.conflicts and left_out is None else {}
    return {
        "imported": last.imported,
        "skipped": last.skipped,
        **conflicts,
        **last.added,
        **({"left_out": left_out.model_dump()} if left_out else {}),
        "retention_days": last.retention_days,
        "file_retention_days": last.file_retention_days,
    }


def _reading_event(step: _Reading) -> str:
    return event(step.stage, {"done": step.done, "total": step.total})


def _frames(steps: Generator[_Reading | _Storing]) -> Generator[str]:
    shown = None
    with closing(steps):
        for step in steps:
            if isinstance(step, _Reading):
                yield _reading_event(step)
                continue
            last, done = step, step.progress.imported + step.progress.skipped
            yield (
                HEARTBEAT
                if done == shown
                else event("progress", {"done": done, "total": last.progress.total})
            )
            shown = done
    yield event("done", _outcome(*last))


def _last(steps: Generator[_Reading | _Storing]) -> _Storing:
    storing = (step for step in steps if isinstance(step, _Storing))
    step = next(storing)
    try:
        for step in storing:  # noqa: B007
            pass
    except QuotaError as error:
        added = f"The {step.progress.imported:,} exchanges added so far are kept"
        raise type(error)(
            f"{error} {added}, and sending the file again adds the rest.", error.retry_after
        ) from None
    return step


@blueprint.post("/import")
@described_by(ImportFile, query=ImportChoices)
@returns(ChatsImported | Imported, also="text/event-stream")
def import_() -> Response:
    """Add an export, a list, JSON Lines, or ChatGPT's, Claude's or Open WebUI's chats, bare or zipped."""
    given = validated(ImportChoices, request.args.to_dict())
    service().learner_quotas.require(learner(), "import_embedding")
    steps = _steps(service(), learner(), given)
    if prefers("text/event-stream"):
        return event_response(_frames(steps))
    return jsonify(_outcome(*_last(steps)))


def _previewing(parts: Service, who: str) -> Generator[_Reading | Preview]:
    with _received(parts, who) as (upload, chats):
        if not upload.chats:
            yield Preview(conversations=None, language_labels={}, left_out=LeftOut())
            return
        yield from (_Reading("reading", *counts) for counts in chats.read(upload))
        found = []
        for conversation in chats.preview():
            found.append(conversation)
            if len(found) % _SORTED_AT_ONCE == 0:
                parts.learner_quotas.require(who, "import_embedding")
                yield _Reading("sorting", len(found), len(chats))
        labels = {one.language: language_label(one.language) for one in found}
        yield Preview(
            conversations=found, language_labels=labels, left_out=LeftOut.model_validate(chats.left_out)
        )


def _preview_frames(steps: Generator[_Reading | Preview]) -> Generator[str]:
    with closing(steps):
        for step in steps:
            yield (
                _reading_event(step)
                if isinstance(step, _Reading)
                else event("done", step.model_dump(mode="json"))
            )


@blueprint.post("/import/preview")
@described_by(ImportFile)
@returns(Preview, also="text/event-stream")
def preview() -> Response:
    """List the conversations in ChatGPT's, Claude's or Open WebUI's export. Nothing is stored."""
    service().learner_quotas.require(learner(), "import_embedding")
    steps = _previewing(service(), learner())
    if prefers("text/event-stream"):
        return event_response(_preview_frames(steps))
    (whole,) = (step for step in steps if isinstance(step, Preview))
    return jsonify(whole.model_dump(mode="json"))

"""A course's materials: adding, listing, reading and searching them."""

import time
from collections.abc import Generator
from contextlib import closing
from dataclasses import asdict
from io import BytesIO
from pathlib import PurePosixPath
from typing import IO, Any, cast
from urllib.parse import quote

from flask import Blueprint, Response, g, jsonify, request
from pydantic import BaseModel
from werkzeug.exceptions import RequestEntityTooLarge
from werkzeug.wsgi import FileWrapper

from meno.core.errors import InvalidError
from meno.core.fields import now
from meno.courses.materials.adding import Order, Outcome, Progress
from meno.courses.materials.files import CHUNK_BYTES
from meno.courses.materials.library import Reader
from meno.courses.materials.unpacking import MOST_UPLOAD_BYTES
from meno.ledger.queries.materials import Material
from meno.web.context import (
    accepts,
    described_by,
    json_body,
    learner,
    prefers,
    returns,
    service,
    too_large,
    validated,
)
from meno.web.event_stream import event, event_response
from meno.web.failures import failure_for
from meno.web.models import materials as models
from meno.web.rendering.passages import render_passage

blueprint = Blueprint("materials", __name__, url_prefix="/api/courses/<course_id>")

# A JSON body is held in memory whole.
_MOST_JSON_BYTES = 16 << 20
# An answer that takes longer is begun, and kept alive with blanks: a proxy gives up on a silent one.
PATIENCE_SECONDS = 20.0
# A browser's PDF viewer is a page that embeds the file. Any other is only saved, and could run nothing.
_PDF_POLICY = "script-src 'none'; frame-ancestors 'none'"
_FILE_POLICY = "default-src 'none'; sandbox"


def _json(model: BaseModel, status: int = 200) -> tuple[Response, int]:
    return jsonify(model.model_dump(mode="json")), status


def _summary(material: Material, reader: Reader) -> dict[str, Any]:
    link = f"/courses/{material.course_id}/materials/{material.id}"
    return asdict(material) | {
        "passages": material.passage_count,
        "released": material.release_at is None or material.release_at <= now(),
        "warnings": material.warnings if reader.teaches else [],
        "link": link,
        "file_link": f"/api{link}/file" if reader.gets_file(material) else None,
    }


@blueprint.get("/materials")
@returns(models.MaterialList)
def listing(course_id: str) -> tuple[Response, int]:
    """The course's materials. Learners get only those that are released."""
    library = service().materials
    listed = library.listed(reader := library.reader(learner(), course_id))
    return _json(
        models.MaterialList(
            materials=[models.MaterialSummary(**_summary(one, reader)) for one in listed],
            used_bytes=sum(one.size for one in listed),
            most_bytes=library.most_bytes,
            most_upload_bytes=MOST_UPLOAD_BYTES,
        )
    )


def _sent() -> tuple[models.FileFields, IO[bytes]]:
    if request.mimetype != "multipart/form-data":
        g.body_bytes = _MOST_JSON_BYTES
        given = validated(models.NewMaterial, json_body())
        return given, BytesIO(given.text.encode())
    try:
        files = request.files.getlist("file")
    except RequestEntityTooLarge:
        raise too_large(g.body_bytes) from None
    if len(files) != 1:
        raise InvalidError("file", "must be one file. Zip several, or send each by itself")
    named = request.form.to_dict() | {"name": request.form.get("name") or files[0].filename}
    return validated(models.FileFields, named), files[0].stream


def _added(outcome: Outcome, reader: Reader) -> models.MaterialsAdded:
    only = outcome.added[0] if len(outcome.added) == 1 else None
    return models.MaterialsAdded(
        id=only.id if only else None,
        name=only.name if only else None,
        materials=[
            models.AddedMaterial(**_summary(one, reader), replaced=one.id in outcome.replaced)
            for one in outcome.added
        ],
        failed=[models.FailedFile(name=name, reason=reason) for name, reason in outcome.failed],
        skipped=outcome.skipped,
    )


def _events(steps: Generator[Progress], outcome: Outcome, reader: Reader) -> Generator[str]:
    with closing(steps):
        yield from (event("progress", asdict(step)) for step in steps)
    yield event("done", _added(outcome, reader).model_dump(mode="json"))


def _kept_alive(steps: Generator[Progress], outcome: Outcome, reader: Reader, name: str) -> Generator[str]:
    """JSON may begin with blanks. The status has been sent, so a failure can only be listed."""
    with closing(steps):
        try:
            yield from ("\n" for _ in steps)
        except Exception as error:
            outcome.failed.append((name, failure_for(error)["detail"]))
    yield _added(outcome, reader).model_dump_json()


@blueprint.post("/materials")
@described_by(models.NewMaterial)
@returns(models.MaterialsAdded, 201, also="text/event-stream")
def add(course_id: str) -> Response | tuple[Response, int]:
    """Add a multipart `file`, which may be a zip, or a text. It answers once they are searchable."""
    library, outcome = service().materials, Outcome()
    reader = library.editor(learner(), course_id)
    given, source = _sent()
    steps = library.adding.add(Order(learner(), course_id, given.release_at), given.name, source, outcome)
    if prefers("text/event-stream"):
        response = event_response(_events(steps, outcome, reader))
        response.status_code = 201
        return response
    deadline = time.monotonic() + PATIENCE_SECONDS
    for _ in steps:
        if time.monotonic() >= deadline:
            rest = _kept_alive(steps, outcome, reader, given.name)
            response = Response(rest, 201, {"X-Accel-Buffering": "no"}, mimetype="application/json")
            response.call_on_close(steps.close)
            return response
    return _json(_added(outcome, reader), 201)


@blueprint.get("/materials/<material_id>")
@accepts(models.MaterialPlace)
@returns(models.MaterialExcerpt)
def read(given: models.MaterialPlace, course_id: str, material_id: str) -> tuple[Response, int]:
    """A material's text around one place."""
    library = service().materials
    reader = library.reader(learner(), course_id)
    excerpt = library.excerpt(reader, material_id, given.passage, given.page)
    shown = [
        models.ShownPassage(**asdict(one), html=render_passage(excerpt.material, one.text))
        for one in excerpt.passages
    ]
    return _json(models.MaterialExcerpt(**_summary(excerpt.material, reader), shown=shown))


@blueprint.get("/materials/<material_id>/file")
@returns(None, also="application/*")
def file(course_id: str, material_id: str) -> Response:
    """The file as it was added. A PDF opens in the browser, and any other is saved."""
    library = service().materials
    material, original = library.original(library.reader(learner(), course_id), material_id)
    is_pdf = material.kind == "pdf"
    # Not `send_file`: the server's event loop would then be the one to read the ledger.
    response = Response(
        FileWrapper(cast(IO[bytes], original), CHUNK_BYTES),
        mimetype="application/pdf" if is_pdf else "application/octet-stream",
        direct_passthrough=True,
    )
    name = quote(PurePosixPath(material.name).name, safe="")
    response.headers["Content-Disposition"] = (
        f"{'inline' if is_pdf else 'attachment'}; filename*=UTF-8''{name}"
    )
    response.headers["Content-Security-Policy"] = _PDF_POLICY if is_pdf else _FILE_POLICY
    # A browser keeps a book, but asks each time whether it still may have it.
    response.headers["Cache-Control"] = "private, no-cache"
    response.content_length = material.size
    response.set_etag(material.version)
    response.make_conditional(request, accept_ranges=True, complete_length=material.size)
    return response


@blueprint.patch("/materials/<material_id>")
@accepts(models.MaterialChanges)
@returns(models.MaterialSummary)
def change(given: models.MaterialChanges, course_id: str, material_id: str) -> tuple[Response, int]:
    """Rename a material, or set its release date."""
    values = given.model_dump(exclude_unset=True, exclude={"name"} if given.name is None else None)
    material = service().materials.change(learner(), course_id, material_id, values)
    return _json(models.MaterialSummary(**_summary(material, Reader(course_id, teaches=True))))


@blueprint.delete("/materials/<material_id>")
@returns(None, 204)
def delete(course_id: str, material_id: str) -> Response:
    """Delete a material. Earlier replies no longer show its passages."""
    service().materials.delete(learner(), course_id, material_id)
    return Response(status=204)


@blueprint.post("/search")
@accepts(models.MaterialQuery)
@returns(models.PassagesFound)
def search(given: models.MaterialQuery, course_id: str) -> tuple[Response, int]:
    """The passages of the released materials that are nearest to a query, best first. None if it is unrelated."""
    reader = service().materials.reader(learner(), course_id)
    released_by = reader.released_by if given.unreleased else now()
    found = service().material_search.nearest(course_id, given.query, given.limit, released_by)
    return _json(
        models.PassagesFound(
            results=[models.PassageFound(**asdict(one.citation), relevant=one.relevant) for one in found]
        )
    )

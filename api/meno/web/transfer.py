"""Export and import."""

from flask import Blueprint, Response, jsonify

from meno.memory.exporting import export_json
from meno.memory.import_records import ImportFile
from meno.memory.importing import import_file
from meno.web.context import accepts, learner, service

blueprint = Blueprint("transfer", __name__, url_prefix="/api")

MAX_IMPORT_BYTES = 64 << 20


@blueprint.get("/export")
def export() -> Response:
    """Everything of the learner's, but no credentials."""
    headers = {"Content-Disposition": 'attachment; filename="meno-export.json"'}
    return Response(export_json(service().ledger, learner()), mimetype="application/json", headers=headers)


@blueprint.post("/import")
@accepts(ImportFile, MAX_IMPORT_BYTES)
def import_(given: ImportFile) -> Response:
    """Add exchanges. Those already here are skipped."""
    *_, last = import_file(service().memory.store, learner(), given)
    conflicts = {"conflicts": last.conflicts} if last.conflicts else {}
    return jsonify(imported=last.imported, skipped=last.skipped, **conflicts)

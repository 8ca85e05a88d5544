"""The OpenAPI document, generated from the routes and their request models."""

import inspect
import re
from importlib.metadata import version
from typing import Any

from flask import Blueprint, Flask, Response, current_app, jsonify
from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from meno.web.context import is_open, open_to_all
from meno.web.cookies import SESSION

blueprint = Blueprint("openapi", __name__)

Schema = dict[str, Any]

_REFERENCE = "#/components/schemas/{model}"
_PLACEHOLDER = re.compile(r"<(?:\w+:)?(\w+)>")


class Problem(BaseModel):
    """RFC 9457. `field` names the input at fault."""

    type: str
    title: str
    status: int
    detail: str
    code: str | None = None
    field: str | None = None
    retry_after: int | None = None


def _reference(model: type[BaseModel]) -> Schema:
    return {"$ref": _REFERENCE.format(model=model.__name__)}


def _operation(view: Any, method: str, path_names: list[str], schemas: Schema) -> Schema:
    failure = {"application/problem+json": {"schema": _reference(Problem)}}
    operation: Schema = {
        "summary": inspect.getdoc(view),
        "parameters": [
            {"name": name, "in": "path", "required": True, "schema": {"type": "string", "minLength": 1}}
            for name in path_names
        ],
        "responses": {
            "2XX": {"description": "Done"},
            "default": {"description": "Refused", "content": failure},
        },
    }
    if is_open(view):
        operation["security"] = []
    if model := getattr(view, "request_model", None):
        if method == "GET":
            operation["parameters"] += [
                # A query string has no null.
                {"name": name, "in": "query", "schema": schema.get("anyOf", [schema])[0]}
                for name, schema in schemas[model.__name__]["properties"].items()
            ]
        else:
            operation["requestBody"] = {
                "required": not view.body_optional,
                "content": {"application/json": {"schema": _reference(model)}},
            }
    return operation


def describe(app: Flask) -> Schema:
    for_browsers = ("static", "pages.", "runner.")
    rules = [rule for rule in app.url_map.iter_rules() if not rule.endpoint.startswith(for_browsers)]
    views = {rule.endpoint: app.view_functions[rule.endpoint] for rule in rules}
    models = {Problem, *(model for view in views.values() if (model := getattr(view, "request_model", None)))}
    schemas = models_json_schema([(model, "validation") for model in models], ref_template=_REFERENCE)[1][
        "$defs"
    ]
    paths: dict[str, Schema] = {}
    for rule in rules:
        for method in sorted((rule.methods or set()) - {"HEAD", "OPTIONS"}):
            operation = _operation(views[rule.endpoint], method, _PLACEHOLDER.findall(rule.rule), schemas)
            paths.setdefault(_PLACEHOLDER.sub(r"{\1}", rule.rule), {})[method.lower()] = operation
    return {
        "openapi": "3.1.0",
        "info": {"title": "Meno", "version": version("meno-tutor")},
        "paths": paths,
        "security": [{"token": []}, {"cookie": []}],
        "components": {
            "schemas": schemas,
            "securitySchemes": {
                "token": {"type": "http", "scheme": "bearer"},
                "cookie": {"type": "apiKey", "in": "cookie", "name": SESSION},
            },
        },
    }


@blueprint.get("/api/openapi.json")
@open_to_all
def document() -> Response:
    """This document."""
    return jsonify(describe(current_app))

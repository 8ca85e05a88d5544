"""The OpenAPI document, generated from the routes and their models."""

import inspect
import re
from importlib.metadata import version
from typing import Any

from flask import Blueprint, Flask, Response, current_app, jsonify
from pydantic import BaseModel, Field, TypeAdapter
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core.core_schema import DataclassArgsSchema

from meno.web.context import Answer, is_open, open_to_all, returns
from meno.web.cookies import SESSION
from meno.web.models.status_responses import OpenApiDocument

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
    message: str | None = Field(None, description="Bad input, as a sentence for a learner.")
    quota: str | None = Field(
        None,
        description="`storage` if that is full, so that waiting does not help; `course` for a course's daily budget.",
    )
    retry_after: int | None = None


class _Schemas(GenerateJsonSchema):
    def dataclass_args_schema(self, schema: DataclassArgsSchema) -> Schema:
        """A response holds every field of a dataclass, whether or not it has a default."""
        described = super().dataclass_args_schema(schema)
        return described | {"required": list(described["properties"])}


def _query_parameters(model: type[BaseModel]) -> list[Schema]:
    return [
        # A query string has no null.
        {"name": name, "in": "query", "schema": schema.get("anyOf", [schema])[0]}
        for name, schema in model.model_json_schema()["properties"].items()
    ]


def _operation(view: Any, method: str, path_names: list[str], schema_of: dict[Any, Schema]) -> Schema:
    answer: Answer = view.answer
    content = {"application/json": {"schema": schema_of[answer.model]}} if answer.model else {}
    content |= {answer.also: {}} if answer.also else {}
    failure = {"application/problem+json": {"schema": schema_of[Problem]}}
    operation: Schema = {
        "summary": inspect.getdoc(view),
        "parameters": [
            {"name": name, "in": "path", "required": True, "schema": {"type": "string", "minLength": 1}}
            for name in path_names
        ],
        "responses": {
            str(answer.status): {"description": "Done"} | ({"content": content} if content else {}),
            "4XX": {"description": "Refused", "content": failure},
            "5XX": {"description": "Failed", "content": failure},
        },
    }
    if is_open(view):
        operation["security"] = []
    model = getattr(view, "request_model", None)
    if query := model if method == "GET" else getattr(view, "query_model", None):
        operation["parameters"] += _query_parameters(query)
    if model and method != "GET":
        operation["requestBody"] = {
            "required": not view.body_optional,
            "content": {"application/json": {"schema": schema_of[model]}},
        }
    if getattr(view, "takes_file", False):
        file = {"schema": {"type": "string", "format": "binary"}}
        operation["requestBody"] = {"required": True, "content": {"application/octet-stream": file}}
    return operation


def describe(app: Flask) -> Schema:
    # The first four are for browsers, and MCP describes itself.
    left_out = ("static", "pages.", "runner.", "school.", "mcp.")
    rules = [rule for rule in app.url_map.iter_rules() if not rule.endpoint.startswith(left_out)]
    views: dict[str, Any] = {rule.endpoint: app.view_functions[rule.endpoint] for rule in rules}
    used = (
        model
        for view in views.values()
        for model in (getattr(view, "request_model", None), view.answer.model)
    )
    references, definitions = TypeAdapter.json_schemas(
        [(model, "validation", TypeAdapter(model)) for model in {Problem, *filter(None, used)}],
        ref_template=_REFERENCE,
        schema_generator=_Schemas,
    )
    schema_of = {model: schema for (model, _), schema in references.items()}
    paths: dict[str, Schema] = {}
    for rule in rules:
        for method in sorted((rule.methods or set()) - {"HEAD", "OPTIONS"}):
            operation = _operation(views[rule.endpoint], method, _PLACEHOLDER.findall(rule.rule), schema_of)
            paths.setdefault(_PLACEHOLDER.sub(r"{\1}", rule.rule), {})[method.lower()] = operation
    return {
        "openapi": "3.1.0",
        "info": {"title": "Meno", "version": version("meno-tutor")},
        "paths": paths,
        "security": [{"token": []}, {"cookie": []}],
        "components": {
            "schemas": definitions["$defs"],
            "securitySchemes": {
                "token": {"type": "http", "scheme": "bearer"},
                "cookie": {"type": "apiKey", "in": "cookie", "name": SESSION},
            },
        },
    }


@blueprint.get("/api/openapi.json")
@open_to_all
@returns(OpenApiDocument)
def document() -> Response:
    """This document."""
    if "meno.openapi" not in current_app.extensions:
        current_app.extensions["meno.openapi"] = describe(current_app)
    return jsonify(current_app.extensions["meno.openapi"])

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from meno.core.errors import InvalidError
from meno.documents import Limits
from meno.web import admission, json_values
from meno.web.admission import SMALL_BODY_BYTES, allowance_for
from meno.web.context import MAX_BODY_BYTES, is_open
from meno.web.json_values import MAX_PARTS, parse_body
from tests.support.learner import document

pytestmark = pytest.mark.sqlite_only

ASSIGNMENTS = [f"assignments.{name}" for name in ("create", "edit", "preview", "upload")]


def largest(schema, definitions):
    """A value that fills every limit of the schema. Where it states none, the value is short."""
    if "$ref" in schema:
        return largest(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    if "anyOf" in schema:
        return largest(schema["anyOf"][0], definitions)
    if "properties" in schema:
        return {name: largest(field, definitions) for name, field in schema["properties"].items()}
    if "items" in schema:
        return [largest(schema["items"], definitions)] * schema["maxItems"]
    return "😀" * schema["maxLength"] if "maxLength" in schema else "x" * 64


def test_each_route_takes_the_largest_body_of_its_model_and_little_more(app, service):
    for rule in app.url_map.iter_rules():
        view, allowance = app.view_functions[rule.endpoint], allowance_for(rule.endpoint, service.settings)
        # Its models are its tools', the largest of which stores an exchange.
        if rule.endpoint == "mcp.serve":
            assert allowance == allowance_for("memories.store", service.settings)
            continue
        # A platform's form has no model, and an assignment's many tests could not all be of the largest size.
        if rule.endpoint in ("school.lti_login", "school.lti_launch", "school.lti_enter", *ASSIGNMENTS):
            assert SMALL_BODY_BYTES < allowance.body_bytes <= 1 << 20
            continue
        if hasattr(view, "takes_file"):
            assert allowance.body_bytes == Limits().file_bytes
            continue
        if is_open(view) or "GET" in rule.methods or not hasattr(view, "request_model"):
            assert allowance.body_bytes == SMALL_BODY_BYTES, rule
        if "GET" in rule.methods or allowance.is_upload or not hasattr(view, "request_model"):
            continue
        schema = view.request_model.model_json_schema()
        body = largest(schema, schema.get("$defs"))
        if "history" in body:
            body["history"] = [{"question": "x" * 10_000, "answer": "x" * 10_000}] * len(body["history"])
        data = json.dumps(body).encode()
        needed = min(len(data), MAX_BODY_BYTES)
        assert needed <= allowance.body_bytes <= max(SMALL_BODY_BYTES, 5 * needed), rule
        assert parse_body(data) == body


def test_every_route_that_is_given_an_allowance_exists(app):
    named = [*admission._LANES.values(), *admission._LARGER_BODIES.values()]
    assert {endpoint for endpoints in named for endpoint in endpoints} <= app.view_functions.keys()


def test_a_small_route_refuses_a_large_body_and_a_stranger_is_refused_first(app, ada):
    padded = {"text": "I like Python", "padding": "x" * SMALL_BODY_BYTES}
    assert "16 KiB" in ada.post("/api/notes", 413, **padded)["detail"]
    document(app.test_client().post("/api/notes", json=padded), 401)
    document(app.test_client().post("/api/session", json=padded), 413)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32-be"])
def test_json_that_would_swell_is_refused_but_the_same_as_text_passes(encoding):
    swelling = ["∀\\", '"', *[{}] * MAX_PARTS]
    with pytest.raises(InvalidError, match="20,000"):
        parse_body(json.dumps(swelling, ensure_ascii=False).encode(encoding))
    quoted = {"message": json.dumps(swelling, ensure_ascii=False)}
    assert parse_body(json.dumps(quoted, ensure_ascii=False).encode(encoding)) == quoted


@given(st.lists(st.text('\\",[{a∀'), min_size=1, max_size=9))
def test_what_strings_hold_is_never_counted(texts):
    data = json.dumps(texts, ensure_ascii=False).encode() + b" " * 10
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_values, "MAX_PARTS", 10)
        assert json_values._has_too_many_parts(data) == (2 * len(texts) > 10)

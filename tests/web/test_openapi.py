import re

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from schemathesis import GenerationMode, checks
from schemathesis.specs.openapi import checks as openapi_checks

from meno.web.app import create_app
from tests.support.attachments import import_picture
from tests.support.learner import Learner

CHECKS = [
    checks.not_a_server_error,
    openapi_checks.content_type_conformance,
    openapi_checks.response_schema_conformance,
    openapi_checks.status_code_conformance,
]
PASSWORD = "correct horse battery"
ADMIN = "the-admins-token"


def operations_of(app):
    schema = schemathesis.openapi.from_wsgi("/api/openapi.json", app)
    return {found.ok().label: found.ok() for found in schema.get_all_operations()}


def send(case, token):
    return case.call_and_validate(headers={"Authorization": f"Bearer {token}"}, checks=CHECKS)


def test_every_route_is_described_with_its_answer(app):
    document = app.test_client().get("/api/openapi.json").json
    schemathesis.openapi.from_dict(document).validate()
    assert all(operation["summary"] for path in document["paths"].values() for operation in path.values())
    schemas = document["components"]["schemas"]
    assert schemas["ChatBody"]["properties"]["message"]["maxLength"] == 50_000
    assert {"reply", "recalled", "hint_level"} < set(schemas["ChatReply"]["required"])


def test_generated_requests_valid_or_not_get_documented_answers(app):
    def exercise(operation, mode):
        learner = Learner(app)

        # No generated id names a course, so these get no further than reading their input.
        examples = 1 if "{course_id}" in operation.path else 5

        @given(operation.as_strategy(generation_mode=mode))
        @settings(max_examples=examples, suppress_health_check=list(HealthCheck))
        def attempt(case):
            send(case, learner.token)

        attempt()

    for operation in operations_of(app).values():
        exercise(operation, GenerationMode.POSITIVE)
        if operation.body:
            exercise(operation, GenerationMode.NEGATIVE)


def account_with_history(app, name):
    """Its token, the ids of what it holds, and a body for each route that needs one."""
    login, browser = {"name": name, "password": PASSWORD}, app.test_client()
    made = browser.post("/api/account", json=login).json
    guest_browser = app.test_client()
    guest = guest_browser.post("/api/session").json
    Learner(app, guest["token"]).post("/api/notes", 201, text="I use vim.")
    guest_browser.post("/api/account/sign-in", json=login)
    owner = Learner(app, made["token"])
    owner.post("/api/notes", 201, text="Call me Al")
    old = {"question": "Why this KeyError in my loop?", "answer": "No such key.", "created_at": "2020-01-01"}
    owner.remember(old, old | {"question": "Why another KeyError in my loop?"})
    said = owner.chat("Remember that I'm on Windows. Why this KeyError in my loop?")
    ids = {
        "picture_id": import_picture(owner),
        "memory_id": said["id"],
        "problem_id": said["id"],
        "card_id": said["id"],
        "conversation_id": said["conversation_id"],
        "former_id": owner.post("/api/notes", 201, text="Call me Bo")["replaced"][0]["id"],
        "note_id": said["noted"][0]["id"],
        "token_id": owner.post("/api/account/tokens", 201, label="script")["id"],
        "guest_id": guest["learner_id"],
        "item_id": next(e["id"] for e in owner.get("/api/exercises")["exercises"] if e["kind"] == "predict"),
    }
    fields = {
        **login,
        **old,
        "recovery_code": made["recovery_code"],
        "current_password": PASSWORD,
        **dict.fromkeys(["message", "query", "text", "title", "label"], "A KeyError in my loop"),
        **{"concept": "loops", "language": "python", "stance": "known"},
        **{"rating": "good", "helpful": True, "days": 9000, "avoid": ["recursion"], "exchanges": [old]},
    }
    return owner.token, ids, fields


@pytest.mark.sqlite_only
def test_every_route_succeeds_with_a_documented_answer(open_service, llm):
    """Generated requests name no real id, so most of them are refused."""
    app = create_app(open_service(admin_token=ADMIN, reflection="on"))
    operations, account = operations_of(app), None
    # It needs a reply under way, and answers with no body.
    del operations["POST /api/chat/stop"]
    for number, (label, operation) in enumerate(operations.items()):
        # tests/courses/ takes these with success as each role, and holds their answers to their models.
        if operation.path.startswith(("/api/courses", "/api/referrals/")):
            continue
        token, ids, fields = account = account or account_with_history(app, f"learner {number}")
        given = {"path_parameters": {name: value for name, value in ids.items() if f"{{{name}}}" in label}}
        if operation.body:
            given |= {"body": fields | ({"name": "Another"} if label == "POST /api/account" else {})}
        if operation.path == "/api/attachments":
            given |= {"body": b"print(1)"}
        if operation.path == "/api/cards/{card_id}/feedback":
            llm.script('{"feedback": "Right.", "rating": "good"}')
        for_operators = operation.path in ("/stats", "/metrics", "/api/admin/backup")
        assert send(operation.Case(**given), ADMIN if for_operators else token).status_code < 300, label
        if re.match(r"DELETE|POST /api/(account|notes|memories/forget)", label):
            account = None


@pytest.mark.sqlite_only
def test_an_answer_that_departs_from_its_model_is_caught(service, monkeypatch):
    app = create_app(service)
    case, token = operations_of(app)["GET /api/me"].Case(), Learner(app).token
    monkeypatch.setattr(service.memory.library, "has_any", lambda _: "perhaps")
    with pytest.raises(BaseExceptionGroup) as caught:
        send(case, token)
    assert "violates schema" in str(caught.value.exceptions[0].title)

"""Isolation on every route, and erasure down to the bytes."""

import random
import re
from dataclasses import replace

import numpy as np
import pytest

from meno.indexes.chroma.files import ChromaFiles
from meno.ledger.queries import encodings, exchanges
from meno.ops.maintenance import Maintenance
from tests.support.attachments import import_picture
from tests.support.course_routes import COURSE_ROUTES
from tests.support.learner import Learner
from tests.support.server import eventually

SECRET = "zebraquux"
FAILED = {"outcome": "failed", "total": 1}
LOGIN = {"name": "Owner", "password": "owner's password"}

# What an outsider sends to each route, and the status to expect. <angled> words are the owner's ids.
# The routes of a course have a table of their own, with a status for each role.
ROUTES = {
    "GET /": (None, 200),
    "GET /account": (None, 200),
    "GET /memory": (None, 200),
    "GET /courses": (None, 200),
    "GET /join/<code>": (None, 200),
    "POST /api/courses": ({"title": "Mine"}, 403),
    "GET /healthz": (None, 200),
    "GET /metrics": (None, 200),
    "GET /stats": (None, 200),
    "GET /static/<filename>": (None, 404),
    "GET /runner/modules/<path>": (None, 404),
    "GET /runner/sandbox": (None, 200),
    "GET /runner/pyodide/<version>/<filename>": (None, 404),
    "GET /api/access": (None, 200),
    "GET /api/model": (None, 200),
    "GET /api/openapi.json": (None, 200),
    "GET /api/admin/backup": (None, 401),
    "POST /api/session": ({"learner_id": "<learner_id>"}, 200),
    "GET /api/me": (None, 200),
    "DELETE /api/me": ({"learner_id": "<learner_id>"}, 204),
    "GET /api/me/retention": (None, 200),
    "PUT /api/me/retention": ({"days": 1}, 200),
    "GET /lti/login": (None, 404),
    "POST /lti/login": (None, 404),
    "GET /lti/start": (None, 404),
    "POST /lti/launch": (None, 404),
    "POST /lti/enter": (None, 404),
    "GET /lti/jwks": (None, 200),
    "GET /lti/canvas.json": (None, 200),
    "GET /oidc/login": (None, 404),
    "POST /oidc/login": (None, 404),
    "GET /oidc/callback": (None, 404),
    "GET /api/account": (None, 200),
    "POST /api/account": (LOGIN | {"password": "another password"}, 409),
    "POST /api/account/sign-in": (LOGIN | {"password": "a guess"}, 403),
    "POST /api/account/recover": (LOGIN | {"recovery_code": ""}, 403),
    "POST /api/account/password": ({"current_password": LOGIN["password"], "password": "taken over"}, 403),
    "POST /api/account/recovery-code": ({"current_password": LOGIN["password"]}, 403),
    "GET /api/account/guests": (None, 200),
    "POST /api/account/guests/<guest_id>/merge": (None, 404),
    "DELETE /api/account/guests/<guest_id>": (None, 404),
    "POST /api/account/sign-out": ({"everywhere": True}, 204),
    "GET /api/account/tokens": (None, 200),
    "POST /api/account/tokens": ({"label": "mine"}, 201),
    "DELETE /api/account/tokens/<token_id>": (None, 404),
    "POST /api/attachments": ({"name": "<memory_id>"}, 200),
    "GET /api/pictures/<picture_id>": (None, 404),
    "POST /api/chat": ({"message": "What is a tuple?", "replaces": "<memory_id>"}, 404),
    "POST /api/chat/language": ({"message": "SELECT * FROM t", "conversation_id": "<conversation_id>"}, 404),
    "POST /api/chat/program": ({"message": "print(1)", "conversation_id": "<conversation_id>"}, 404),
    "POST /api/chat/failed-fix": ({"question": "q", "answer": "a"}, 200),
    "POST /api/chat/avoid": ({"avoid": ["recursion"]}, 200),
    "POST /api/chat/offer": ({"language": "python"}, 200),
    "POST /api/chat/stop": ({"request_id": "owners-request"}, 404),
    "GET /api/conversations": ({"q": "tuple"}, 200),
    "GET /api/conversations/<conversation_id>": (None, 404),
    "PATCH /api/conversations/<conversation_id>": ({"title": "Mine"}, 404),
    "DELETE /api/conversations/<conversation_id>": (None, 404),
    "GET /api/memories": ({"conversation_id": "<conversation_id>"}, 200),
    "GET /api/memories/recent": (None, 200),
    "GET /api/memories/summary": (None, 200),
    "POST /api/memories": (
        {"id": "<memory_id>", "conversation_id": "<conversation_id>", "question": "q", "answer": "a"},
        201,
    ),
    "POST /api/memories/search": ({"query": "tuple", "learner_id": "<learner_id>"}, 200),
    "POST /api/memories/forget": ({"preview": False, "older_than_days": 1, "any_importance": True}, 200),
    "GET /api/memories/<memory_id>": (None, 404),
    "PATCH /api/memories/<memory_id>": ({"answer": "Mine"}, 404),
    "PUT /api/memories/<memory_id>/runs": ({"run": {"outcome": "passed"}}, 404),
    "PUT /api/memories/<memory_id>/feedback": ({"helpful": False}, 404),
    "DELETE /api/memories/<memory_id>": (None, 404),
    "GET /api/notes": (None, 200),
    "POST /api/notes": ({"text": "I'm on Linux"}, 201),
    "GET /api/notes/former": (None, 200),
    "POST /api/notes/former/<former_id>/restore": (None, 404),
    "POST /api/notes/from/<memory_id>": ({"part": "answer"}, 404),
    "PATCH /api/notes/<note_id>": ({"text": "Mine"}, 404),
    "DELETE /api/notes/<note_id>": (None, 404),
    "GET /api/problems": ({"q": "tuple"}, 200),
    "GET /api/problems/<problem_id>": (None, 404),
    "PATCH /api/problems/<problem_id>": ({"title": "Mine"}, 404),
    "DELETE /api/problems/<problem_id>": (None, 404),
    "POST /api/problems/<problem_id>/reflect": (None, 404),
    "GET /api/brief": (None, 200),
    "GET /practice": (None, 200),
    "GET /api/practice": (None, 200),
    "GET /api/exercises": ({"language": "javascript"}, 200),
    "GET /api/exercises/<item_id>": (None, 404),
    "POST /api/exercises/<item_id>/check": ({"answer": "x = 1", "run": {"outcome": "passed"}}, 404),
    "POST /api/exercises/<item_id>/give-up": (None, 404),
    "GET /review": (None, 200),
    "GET /progress": (None, 200),
    "GET /api/progress": (None, 200),
    "PUT /api/progress/dispute": ({"concept": "loops", "language": "python", "stance": "known"}, 204),
    "GET /api/cards": (None, 200),
    "POST /api/cards/<card_id>/review": ({"rating": "again"}, 404),
    "POST /api/cards/<card_id>/feedback": ({"answer": "Mine"}, 404),
    "PATCH /api/cards/<card_id>": ({"front": "Mine"}, 404),
    "DELETE /api/cards/<card_id>": (None, 404),
    "POST /mcp": ({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "read_brief"}}, 200),
    "GET /api/me/quotas": (None, 200),
    "GET /api/export": (None, 200),
    "POST /api/import/preview": ({"id": "<memory_id>", "question": "q", "answer": "a"}, 200),
    "POST /api/import": ({"id": "<memory_id>", "question": "q", "answer": "a"}, 200),
}


def test_every_route_is_covered(app):
    rules = (
        f"{method} {rule}"
        for rule in app.url_map.iter_rules()
        for method in rule.methods - {"HEAD", "OPTIONS"}
    )
    routes = {re.sub(r"<\w+:", "<", rule) for rule in rules}
    assert routes ^ (ROUTES.keys() | COURSE_ROUTES.keys()) == set()
    assert {route for route in routes if "<course_id>" in route} <= COURSE_ROUTES.keys()


def test_no_route_shows_or_changes_another_learners_data(app, ada, llm):
    owner = Learner(app, ada.post("/api/account", 201, **LOGIN)["token"])
    llm.script(f"A tuple is a {SECRET}.")
    said = owner.chat(f"Remember that my project is {SECRET}. What is a tuple?", request_id="owners-request")
    owner.remember(
        {"question": f"Old {SECRET} KeyError", "answer": "a", "created_at": "2020-01-01", "tags": [SECRET]}
    )
    owner.post("/api/notes", 201, text=f"My name is {SECRET}")
    broken = owner.chat(f"def {SECRET}(): return 1\nassert {SECRET}() == 2", run=FAILED)
    item = f"rematch:{broken['id']}"
    assert SECRET in owner.get(f"/api/exercises/{item}")["starter"]
    ids = {
        "picture_id": import_picture(owner),
        "item_id": item,
        "former_id": owner.post("/api/notes", 201, text="My name is Ada")["replaced"][0]["id"],
        "learner_id": ada.id,
        "guest_id": ada.id,
        "memory_id": said["id"],
        "conversation_id": said["conversation_id"],
        "problem_id": said["id"],
        "card_id": said["id"],
        "note_id": said["noted"][0]["id"],
        "token_id": owner.post("/api/account/tokens", 201, label=SECRET)["id"],
    }

    def filled(value):
        return (
            re.sub(r"<(\w+)>", lambda name: ids.get(name[1], "none"), value)
            if isinstance(value, str)
            else value
        )

    def owners_data():
        return owner.get("/api/export") | {"exported_at": 0}, owner.get("/api/account/tokens")

    before = owners_data()
    llm.reset()
    for number, (route, (body, status)) in enumerate(ROUTES.items()):
        method, path = route.split()
        outsider = Learner(app)
        # Hashing a password takes longer than any of these requests.
        if path.startswith("/api/account"):
            made = outsider.post("/api/account", 201, name=f"o{number}", password="o" * 8)
            outsider = Learner(app, made["token"])
        given = {name: filled(value) for name, value in (body or {}).items()}
        response = outsider.request(
            method, filled(path), **{"query_string" if method == "GET" else "json": given}
        )
        assert (route, response.status_code, SECRET in response.text) == (route, status, False)
        assert owners_data() == before, route
    assert Learner(app).chat("What is a tuple?", request_id="owners-request")["recalled"] == []
    assert SECRET not in str(list(llm.requests))


def files_holding(directory, needle):
    return [path.name for path in directory.rglob("*") if path.is_file() and needle in path.read_bytes()]


@pytest.mark.sqlite_only
@pytest.mark.parametrize("route", ["/api/memories/{id}", "/api/conversations/{conversation_id}", "/api/me"])
def test_erased_text_and_vectors_leave_every_file(ada, outsider, service, route):
    directory, maintenance = service.settings.data_dir, Maintenance(service.settings, service.ledger)
    outsider.chat("What is a socket?")
    said = ada.chat(f"Remember that my project is {SECRET}. " + f"Why is {SECRET} slow? " * 400)
    with service.ledger.read() as connection:
        [key] = exchanges.keys_of(connection, ada.id, [said["id"]])
        vector = (
            encodings.load(connection, ada.id, key, service.memory.embedder.model)
            .vectors[0]
            .astype(np.float32)
        )
    service.memory.catch_up()
    maintenance.snapshot()
    assert "ledger.snapshot" in files_holding(directory, SECRET.encode())
    assert "chroma.sqlite3" in files_holding(directory, vector[:8].tobytes())
    ada.delete(route.format(**said))
    maintenance.snapshot()
    assert files_holding(directory, SECRET.encode()) == []
    maintenance.full_pass()
    service.memory.catch_up()
    maintenance.snapshot()
    assert files_holding(directory, vector[:8].tobytes()) == []
    assert outsider.finds("sockets")


@pytest.mark.sqlite_only
def test_no_trace_survives_where_rows_were_moved_between_pages(ada, service):
    """SQLite's secure delete clears a row where it is, but not every place where it has been."""
    chance, alive, gone = random.Random(2), {}, []
    blank = service.memory.store.get(ada.id, ada.chat("hi")["id"])
    with service.ledger.write() as connection:
        for round_ in range(40):
            words = [f"<{round_}-{n}>" for n in range(100)]
            new = [
                replace(blank, id=w[1:-1], request_id=None, question=w * chance.randint(3, 250))
                for w in words
            ]
            exchanges.add(connection, ada.id, [(exchange, None) for exchange in new])
            alive |= exchanges.by_keys(
                connection, ada.id, exchanges.keys_of(connection, ada.id, [e.id for e in new])
            )
            for key in chance.sample(sorted(alive), 30):
                exchanges.rewrite(
                    connection, ada.id, key, replace(alive[key], tags=("t" * chance.randint(1, 40),))
                )
            doomed = chance.sample(sorted(alive), 60)
            exchanges.remove(connection, ada.id, doomed)
            gone += [f"<{alive.pop(key).id}>".encode() for key in doomed]
    Maintenance(service.settings, service.ledger).snapshot()
    stored = b"".join(path.read_bytes() for path in service.settings.data_dir.glob("ledger*"))
    assert set(gone).isdisjoint(re.findall(rb"<\d+-\d+>", stored))


def test_a_running_server_erases_by_itself(live_server, llm):
    learner = Learner(live_server.url)
    learner.delete(f"/api/memories/{learner.chat('Why is quuxzebra slow?')['id']}")
    eventually(lambda: not files_holding(live_server.data_dir, b"quuxzebra"), 300)


@pytest.mark.sqlite_only
def test_chromas_files_keep_nothing_of_the_servers_memory(ada, service, open_service):
    ada.chat("What is a tuple?")
    service.memory.catch_up()
    service.close()
    [slots] = service.settings.data_dir.rglob("data_level0.bin")
    assert set(slots.read_bytes()) == {0}

    # As an earlier release may have left it.
    slots.write_bytes(SECRET.encode().rjust(slots.stat().st_size, b"\0"))
    ChromaFiles(service.settings.data_dir).seal()
    again = open_service()
    assert (set(slots.read_bytes()), again.memory.healthy) == ({0}, True)

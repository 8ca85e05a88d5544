"""All that outsiders may rely on, as lines of text, from whichever Meno is imported."""

import json
import re
import threading
from functools import partial
from unittest import mock

from flask import request
from meno.tutor.models.protocol import Waiting  # The path that every release has.
from pydantic import AliasChoices

from meno.cli import main
from meno.settings import Settings
from meno.web.app import create_app
from tests.release.history import ADA, TRACEBACK, live_through
from tests.support.learner import Learner, events_of
from tests.support.scripted_llm import Reply
from tests.support.server import eventually

ADMIN_TOKEN = "a long enough admin token"
# Objects whose keys are data, not field names.
_KEYED = re.compile(r".*\.(by_(language|tag|topic|kind|mood)|errors_by_kind|paths|schemas)$")
_TYPES = {dict: "object", list: "array", str: "string", bool: "boolean", int: "number", float: "number"}


def _route(method, rule):
    return f"{method} {re.sub(r'<[^>]*>|{[^}]*}', '*', str(rule))}"


def field_paths(value, path=""):
    """A null says only that the field is there."""
    yield path
    if value is not None:
        yield f"{path}: {_TYPES[type(value)]}"
    if isinstance(value, dict) and not path.endswith((".paths", ".schemas")):
        for name, inner in value.items():
            yield from field_paths(inner, f"{path}.{'*' if _KEYED.match(path) else name}")
    elif isinstance(value, list):
        for inner in value:
            yield from field_paths(inner, f"{path}[]")


def _schema_paths(schema, schemas, path):
    if reference := schema.get("$ref"):
        schema = schemas[reference.rpartition("/")[2]]
    yield path
    yield from (f"{path} = {choice}" for choice in schema.get("enum", ()))
    for choice in schema.get("anyOf", ()):
        yield from _schema_paths(choice, schemas, path)
    if "items" in schema:
        yield from _schema_paths(schema["items"], schemas, f"{path}[]")
    for name, inner in schema.get("properties", {}).items():
        yield from _schema_paths(inner, schemas, f"{path}.{name}")
        if name not in schema.get("required", ()):
            yield f"{path}.{name} is optional"


def _request_fields(document):
    schemas = document["components"]["schemas"]
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            route = _route(method.upper(), path)
            for given in operation.get("parameters", ()):
                if given["in"] == "query":
                    yield from _schema_paths(given["schema"], schemas, f"{route} ?{given['name']}")
            if body := operation.get("requestBody", {}).get("content", {}).get("application/json"):
                yield from _schema_paths(body["schema"], schemas, f"{route} ")


def _settings():
    for name, field in Settings.model_fields.items():
        alias = field.validation_alias or f"MENO_{name}"
        yield from (one.upper() for one in (alias.choices if isinstance(alias, AliasChoices) else [alias]))


def _commands():
    for name, command in [("", main), *main.commands.items()]:
        yield f"meno {name}"
        for place, given in enumerate(command.params):
            spellings = [*given.opts, *given.secondary_opts]
            yield from (f"meno {name} {one if one[0] == '-' else f'argument {place}'}" for one in spellings)


def _response_fields(route, response):
    yield (head := f"{route} {response.status_code} {response.mimetype if response.data else 'empty'}")
    if response.mimetype == "text/event-stream":
        for name, data in events_of(response.text):
            yield from field_paths(data, f"{head} {name} ")
    elif response.is_json:
        yield from field_paths(json.loads(response.text), f"{head} ")
    elif route == "GET /metrics":
        yield from (f"{head} {name}" for name in re.findall(r"# TYPE (meno_.*)", response.text))


def _queued(stream, messages):
    """As the built-in model does while it answers someone else."""
    yield Waiting(ahead=1)
    yield from stream(messages)


def _chatting(ada, llm, model):
    with mock.patch.object(model, "stream", partial(_queued, model.stream)):
        ada.stream("What is a queue?")
    llm.script("```python\ndef is_even(n):\n    if n % 2 == 0:\n        return True\n    return False\n```")
    ada.stream("Write a function is_even(n) for my homework", agent_type="strict")
    ada.stream("Remember that I use VS Code. What was a tuple again?")
    ada.stream(TRACEBACK)
    ada.chat(TRACEBACK.replace("scores", "names"))
    # A follow-up is recalled, and then again.
    lesson = ada.chat("Why is my sort slow?")["conversation_id"]
    ada.chat("it calls shuffle_deck each time", conversation_id=lesson)
    for ask in (ada.chat, ada.stream, ada.chat):
        ask("What did I say about shuffle_deck?", conversation_id=ada.chat("hi")["conversation_id"])
        latest = ada.get("/api/memories?limit=100")["results"][0]
        ada.get(f"/api/conversations/{latest['conversation_id']}")
        ada.delete(f"/api/conversations/{latest['conversation_id']}")
    llm.script(Reply("Half of an answer", delay=0.1, fail_after=2), Reply(status=400))
    ada.stream("What is a class?")
    ada.request("POST", "/api/chat", json={"message": "What is a class?"})
    llm.script(Reply("Half of an answer", hang_after=2))
    asked = len(llm.requests)
    waiting = threading.Thread(target=partial(ada.stream, "What is a method?", request_id="stopped"))
    waiting.start()
    eventually(lambda: len(llm.requests) > asked)
    ada.post("/api/chat/stop", 204, request_id="stopped")
    waiting.join()
    ada.chat(" ", 400)


def _browsing(ada):
    for listed in ada.get("/api/conversations")["conversations"]:
        ada.get(f"/api/conversations/{listed['id']}")
    for path in ("memories?limit=2", "memories/recent?limit=20", "memories/summary", "memories/recursion"):
        ada.get(f"/api/{path}")
    for path in ("conversations?limit=1", "cards", "progress", "notes", "me", "me/retention", "export"):
        ada.get(f"/api/{path}")
    ada.request("GET", "/api/export?format=markdown")
    ada.search("recursion")
    ada.post("/api/memories/forget", older_than_days=1, any_importance=True)
    ada.get("/api/memories/none", 404)


def _changing(ada):
    ada.post("/api/memories", 201, question="What is a map?", answer="A lookup.", tags=["new"])
    other_text = {"id": "recursion", "question": "Other", "answer": "words"}
    ada.remember(other_text)
    ada.request("POST", "/api/import", {"Accept": "text/event-stream"}, json={"exchanges": [other_text]})
    note = ada.get("/api/notes")["notes"][0]["id"]
    ada.patch(f"/api/notes/{note}", text="I use Linux")
    ada.delete(f"/api/notes/{note}")
    ada.delete("/api/conversations/errors")


def _signing_in_and_out(new_learner, keys):
    ada, nobody = new_learner(keys["session"]), new_learner("")
    ada.delete(f"/api/account/tokens/{ada.get('/api/account/tokens')['tokens'][0]['id']}")
    ada = new_learner(new_learner(keys["guest"]).post("/api/account/sign-in", **ADA, merge=True)["token"])
    changed = ada.post("/api/account/password", current_password=ADA["password"], password="a newer password")
    new_learner(changed["token"]).post("/api/account/sign-out", 204)
    nobody.post("/api/account/sign-in", 403, **ADA)
    nobody.post("/api/account/recover", **ADA, recovery_code=keys["recovery_code"])
    nobody.get("/api/me", 401)
    new_learner(keys["leaver"]).delete("/api/me")


def surface_of(service, llm):
    """`service` is new and empty, and has the `ADMIN_TOKEN`. Every route of its API is called."""
    app, responses = create_app(service), set()

    class Recording(Learner):
        def request(self, *arguments, **options):
            response = super().request(*arguments, **options)
            responses.update(_response_fields(response.headers["Route"], response))
            return response

    @app.after_request
    def name_the_route(response):
        response.headers["Route"] = _route(request.method, request.url_rule)
        return response

    new_learner = partial(Recording, app)
    keys = live_through(new_learner, llm)
    ada, operator = new_learner(keys["session"]), new_learner(ADMIN_TOKEN)
    _chatting(ada, llm, service.model)
    _browsing(ada)
    _changing(ada)
    _signing_in_and_out(new_learner, keys)
    for path in ("/api/admin/backup", "/stats", "/metrics", "/healthz", "/api/model", "/api/access"):
        operator.request("GET", path)
    rules = app.url_map.iter_rules()
    found = {
        "routes": {_route(method, rule) for rule in rules for method in rule.methods - {"HEAD", "OPTIONS"}},
        "requests": _request_fields(operator.get("/api/openapi.json")),
        "responses": responses,
        "settings": _settings(),
        "commands": _commands(),
    }
    return {part: sorted({line.strip() for line in lines}) for part, lines in found.items()}

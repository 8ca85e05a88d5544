"""Python that was written against release ad5a50f. `modules.json` lists its modules and their public names."""

import json
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

from meno import moves
from tests.support.server import clean_environment

ROOT = Path(__file__).parents[2]
RELEASED = json.loads(Path(__file__).with_name("modules.json").read_text())
LISTED_IN_ALL = {"meno.memory.note_wording": "notes_in replaces"}

SCRIPT = """
import sys
from datetime import UTC, datetime

import meno.memory.embedding
from meno.errors import NotFoundError
from meno.ledger import exchanges
from meno.ledger.filters import Filter
from meno.ledger.records import Exchange
from meno.ledger.sqlite import SqliteLedger
from meno.memory.exporting import export_json
from meno.memory.recall import Query
from meno.service import Service
from meno.settings import Settings
from meno.web.app import create_app

settings = Settings(_env_file=None, llm_base_url=sys.argv[1], llm_model="scripted")
service = Service(settings, meno.memory.embedding.open_embedder(settings))
assert isinstance(service.ledger, SqliteLedger)
client = create_app(service).test_client()
learner = client.post("/api/session").json["learner_id"]
exchange = Exchange(
    id="one", question="What is a tuple?", answer="A fixed sequence.", agent_type="normal",
    language="python", difficulty="beginner", created_at=datetime.now(UTC),
)
service.memory.store.add(learner, exchange)
print(service.memory.recall.search(learner, Query(text="tuples", filter=Filter(language="python")))[0].exchange.id)
print(client.post("/api/chat", json={"message": "What was a tuple again?"}).json["recalled"][0]["id"])
with service.ledger.read() as connection:
    print(len(exchanges.keys_where(connection, learner)))
print("A fixed sequence." in "".join(export_json(service.ledger, learner)))
try:
    service.memory.store.get(learner, "two")
except NotFoundError:
    print("missing")
service.close()
"""


def test_every_released_module_imports_with_its_public_names():
    modules = {path: import_module(path) for path in RELEASED}
    lost = {
        f"{path}.{n}"
        for path, names in RELEASED.items()
        for n in names.split()
        if not hasattr(modules[path], n)
    }
    assert lost == set()


def test_a_star_import_gives_the_public_names_too():
    for path, names in RELEASED.items():
        exec(f"from {path} import *", given := {})
        assert set(LISTED_IN_ALL.get(path, names).split()) <= set(given), path


def test_a_renamed_method_answers_to_its_released_name():
    peers, ranking = import_module("meno.ledger.peers"), import_module("meno.memory.ranking")
    assert peers.NoPeers().has_company() is False
    assert ranking.Weights().most_standing == ranking.Weights().most_merit
    for path, methods in moves.METHODS.items():
        for owner, old, new in methods:
            found = getattr(import_module(f"meno.{path}"), owner)
            assert getattr(found, old) is getattr(found, new)


def test_an_old_path_gives_the_very_same_module_and_hides_no_new_one():
    assert import_module("meno.memory.indexes.chroma") is import_module("meno.indexes.chroma.embedded")
    assert import_module("meno.indexes").chroma is import_module("meno.indexes.chroma")
    with pytest.raises(ModuleNotFoundError):
        import_module("meno.memory.indexes.no_such_engine")
    assert not hasattr(import_module("meno.ledger.sqlite"), "no_such_name")


def test_a_script_written_against_the_release_builds_the_app_stores_and_searches(tmp_path, llm):
    command = [sys.executable, "-c", SCRIPT, llm.base_url]
    done = subprocess.run(command, cwd=tmp_path, env=clean_environment(), capture_output=True, text=True)
    assert done.stdout.split() == ["one", "one", "2", "True", "missing"], done.stderr


def test_the_source_uses_no_old_path():
    """Import-linter cannot see an import that goes through the table."""
    gone = {
        old
        for old in moves.MODULES
        if not (ROOT / "api/meno" / old.replace(".", "/") / "__init__.py").exists()
    }
    for source in (ROOT / "api").rglob("*.py"):
        for module, names in re.findall(r"from meno\.?([\w.]*) import (\([^)]*\)|.*)", source.read_text()):
            members = {f"{module}.{name}".lstrip(".") for name in re.findall(r"(?<!as )\b\w+", names)}
            assert gone.isdisjoint({module, *members}), source

"""A learner's quotas for storage and for embedding."""

import shutil
from datetime import timedelta

import pytest

from meno.accounts import quotas
from meno.core.fields import now
from meno.core.records import MAX_RECORDS
from meno.ledger.records import Exchange
from meno.search.pieces import MOST_PIECES
from meno.settings import Settings
from meno.web.app import create_app
from tests.support.learner import Learner

LOGIN = {"name": "Ada", "password": "correct horse battery"}
TUPLE = {"question": "What is a tuple?", "answer": "A sequence."}
# A fifth of a MiB. A stopped exchange is not embedded, which keeps these tests quick.
LONG = {"question": "What is this?", "answer": "a" * 200_000, "stopped": True}


@pytest.fixture
def service(open_service):
    return open_service(learner_storage_mb=1)


def give(service, learner, count):
    """As an operator's command does, or a release that had no quotas."""
    for n in range(count):
        choices = {"agent_type": "normal", "language": "python", "difficulty": "beginner"}
        service.memory.store.add(learner.id, Exchange(id=f"long{n}", created_at=now(), **LONG, **choices))


def fill(learner):
    stored = 0
    while learner.request("POST", "/api/memories", json=LONG | {"id": f"long{stored}"}).status_code == 201:
        stored += 1
        assert stored < 10
    return stored


def used(learner, quota):
    return learner.get("/api/me/quotas")[quota]["used"]


def test_a_full_learner_stores_nothing_more_but_reads_exports_and_deletes(ada, outsider, llm):
    said = ada.chat("Remember that I use Zed. Why this KeyError: 'the'?", request_id="first")
    memory, note = said["id"], said["noted"][0]["id"]
    exercise = ada.get("/api/exercises")["exercises"][0]["id"]
    assert fill(ada) == 6
    before, asked = ada.get("/api/export") | {"exported_at": 0}, len(llm.requests)
    for method, path, body in [
        ("POST", "chat", {"message": "And now?"}),
        ("POST", "chat", {"message": "Again?", "replaces": memory}),
        ("POST", "memories", TUPLE),
        ("PATCH", f"memories/{memory}", {"answer": "Longer."}),
        ("PUT", f"memories/{memory}/runs", {"run": {"outcome": "ran"}}),
        ("POST", "notes", {"text": "I use vim."}),
        ("PATCH", f"notes/{note}", {"text": "I use vim."}),
        ("PATCH", f"problems/{memory}", {"title": "Mine"}),
        ("PATCH", f"cards/{memory}", {"front": "Mine"}),
        ("POST", f"cards/{memory}/review", {"rating": "good"}),
        ("POST", f"exercises/{exercise}/check", {"answer": "x", "run": {"outcome": "passed"}}),
        ("POST", "import", TUPLE),
    ]:
        refused = ada.request(method, f"/api/{path}", json=body)
        assert (refused.status_code, refused.json["code"]) == (429, "quota"), path
        assert "storage quota is 1 MiB. Delete" in refused.json["detail"]
    assert (ada.get("/api/export") | {"exported_at": 0}, len(llm.requests)) == (before, asked)

    assert ada.finds("a missing key") == [memory]
    assert ada.chat("Remember that I use Zed. Why this KeyError: 'the'?", request_id="first")["id"] == memory
    ada.chat("Off the record?", incognito=True), outsider.chat("And me?")
    ada.post("/api/memories/forget", preview=False)
    ada.delete("/api/memories/long0")
    ada.chat("And now?")


def test_the_reply_that_passes_the_quota_is_kept(ada, service, llm):
    give(service, ada, 5)
    ada.post("/api/memories", 201, **LONG | {"answer": "a" * 42_000})
    llm.script("Word " * 1500)
    with ada.open_stream("Tell me a lot.") as response:
        assert "event: done" in response.text
    assert ada.exchanges()[-1]["question"] == "Tell me a lot."
    ada.chat("And more?", 429)


def test_cards_count_and_dropping_one_frees_its_room(ada, service):
    ada.post("/api/memories", 201, id="card", **TUPLE)
    give(service, ada, 4)
    ada.patch("/api/cards/card", front="漢" * 50_000, back="漢" * 50_000)
    ada.post("/api/notes", 429, text="I use vim.")
    ada.delete("/api/cards/card")
    ada.post("/api/notes", 201, text="I use vim.")


def test_what_operators_stored_counts_but_is_never_refused(ada, service):
    give(service, ada, 8)
    assert ada.get("/api/me/quotas")["storage"] == {"used": pytest.approx(1_600_000, 0.01), "limit": 1 << 20}
    ada.chat("Hello?", 429)
    assert len(ada.exchanges()) == 8
    ada.delete("/api/me")


def test_an_import_stops_at_the_quota_and_can_be_finished_later(ada):
    file = [LONG | {"id": str(n)} for n in range(8)]
    assert "6 exchanges added so far are kept" in ada.post("/api/import", 429, exchanges=file)["detail"]
    for n in range(3):
        ada.delete(f"/api/memories/{n}")
    assert ada.remember(*file[3:])["imported"] == 2


@pytest.mark.parametrize(
    ("answer", "count"), [("No.", 500), ('Say "yes" to it, and go on.\n' * 700, 80)], ids=["many", "long"]
)
def test_the_export_of_a_full_history_can_be_imported_again(ada, outsider, monkeypatch, answer, count):
    monkeypatch.setattr("meno.transfer.checking._BATCH_RECORDS", 5)
    file = [LONG | {"id": n, "answer": answer} for n in range(count)]
    ada.post("/api/import", 429, exchanges=file)
    export = ada.request("GET", "/api/export")
    held = len(export.json["exchanges"])
    # The quota here is 1 MiB, so the defaults are scaled down to that.
    usual = Settings(_env_file=None)
    assert len(export.data) * usual.learner_storage_mb < usual.max_import_mb << 20
    assert (held - 5) * usual.learner_storage_mb < MAX_RECORDS
    assert outsider.request("POST", "/api/import", data=export.data).json["imported"] == held


def test_an_export_may_pass_the_quota_by_a_quarter_and_no_more(ada, outsider, service):
    give(service, ada, 10)
    refused = outsider.post("/api/import", 429, **ada.get("/api/export"))
    assert "8 exchanges added so far are kept" in refused["detail"]


def test_the_longest_memory_draws_few_passages(open_service):
    ada = Learner(create_app(open_service(rate_limits=True)))
    lines = "".join(f"Line {n} is here.\n\n" for n in range(15_000))
    ada.post("/api/memories", 201, question=lines[:50_000], answer=lines[:200_000])
    assert 1 < used(ada, "embedding") <= MOST_PIECES


def test_a_merge_that_would_pass_the_quota_moves_nothing(app, ada, service):
    account = Learner(app)
    account.token = account.post("/api/account", 201, **LOGIN)["token"]
    give(service, account, 3), give(service, ada, 3)
    assert "together" in ada.post("/api/account/sign-in", 429, **LOGIN, merge=True)["detail"]
    assert len(ada.exchanges()) == 3
    ada.delete("/api/memories/long0")
    ada.post("/api/account/sign-in", **LOGIN, merge=True)


def test_searches_and_chats_stop_at_the_embedding_quota_until_midnight(open_service, llm, monkeypatch):
    ada = Learner(create_app(open_service(rate_limits=True, learner_daily_passages=12)))
    ada.remember(TUPLE | {"id": "tuple"})
    assert (used(ada, "embedding"), used(ada, "import_embedding") > 0) == (0, True)
    searches = [ada.request("POST", "/api/memories/search", json={"query": "tuple"}) for _ in range(13)]
    assert [found.status_code for found in searches] == [200] * 12 + [429]
    assert "embedding quota of 12 passages" in searches[-1].json["detail"]

    ada.chat("What is a list?", 429), ada.post("/api/memories", 429, **TUPLE)
    ada.patch("/api/memories/tuple", 429, answer="Other.")
    ada.get("/api/conversations?q=tuple", 429), ada.get("/api/problems?q=tuple", 429)
    assert not llm.requests
    assert ada.get("/api/memories/tuple")["answer"] == TUPLE["answer"]
    ada.patch("/api/memories/tuple", pinned=True), ada.post("/api/notes", 201, text="I use vim.")

    monkeypatch.setattr(quotas, "now", lambda: now() + timedelta(days=1))
    assert ada.finds("tuple") == ["tuple"]


def test_use_outlasts_a_restart(open_service):
    limits = {"rate_limits": True, "learner_storage_mb": 1, "learner_daily_import_passages": 1}
    ada = Learner(create_app(first := open_service(**limits)))
    ada.remember(TUPLE), fill(ada)
    first.close()
    ada.target = create_app(open_service(**limits))
    assert "storage quota" in ada.chat("Hello?", 429)["detail"]
    ada.delete("/api/memories/long0")
    assert "import quota" in ada.post("/api/import", 429, **TUPLE)["detail"]


def test_replicas_share_a_quota_and_see_each_others_deletions(ada, service):
    other = quotas.LearnerQuotas(service.ledger, service.settings)
    other.require(ada.id, "storage")
    fill(ada)
    other.charge(ada.id, "storage", 20_000)
    with pytest.raises(quotas.QuotaError):
        other.require(ada.id, "storage")
    ada.delete("/api/memories/long0")
    other.require(ada.id, "storage")


def test_an_ordinary_turn_asks_the_ledger_nothing_about_quotas(open_service, monkeypatch):
    service = open_service(rate_limits=True, learner_storage_mb=64)
    ada, calls = Learner(create_app(service)), []
    ada.chat("What is a tuple?")
    for name in ("_record", "_count_storage"):
        monkeypatch.setattr(service.learner_quotas, name, lambda *_, name=name: calls.append(name))
    ada.chat("And a list?"), ada.search("tuple")
    assert calls == []


def test_a_refused_learner_is_not_counted_again_at_each_request(ada, monkeypatch):
    fill(ada)
    monkeypatch.setattr(quotas, "stored_bytes", lambda *_: pytest.fail("it was counted again"))
    ada.chat("Hello?", 429)


@pytest.mark.sqlite_only
def test_the_last_of_the_disk_is_kept_for_chats(ada, monkeypatch):
    nearly_full = shutil.disk_usage(".")._replace(total=10 << 30, free=200 << 20)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: nearly_full)
    assert "nearly full" in ada.post("/api/import", 503, **TUPLE)["detail"]
    ada.post("/api/memories", 503, **TUPLE)
    said = ada.chat("What is a tuple?")
    assert len(ada.exchanges()) == 1
    ada.delete(f"/api/memories/{said['id']}")

"""Every table is accounted for, and every declaration does what it says."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from sqlalchemy import func, select

from meno.ledger import erasure_log, tables
from meno.ledger.learner_data import DECLARED, EVERY_KIND, EXEMPT
from meno.ledger.sqlite.ledger import SqliteLedger
from meno.ledger.sqlite.snapshot_keeping import SnapshotKeeper
from meno.transfer.exporting import export_json
from meno.transfer.merging import merge
from tests.support.attachments import attached, screenshot
from tests.support.learner import Learner
from tests.support.server import eventually

OWNED = [table for data in DECLARED for table in data.tables]
LOGIN = {"name": "Ada", "password": "correct horse battery"}


@pytest.fixture
def service(open_service):
    return open_service(llm_sees_pictures=True)


def fill(learner):
    """Puts a row in every declared table, all but a dispute drawn from the exchange whose id it returns."""
    question = "Remember that I'm on Windows. I use Zed. Why this KeyError: 'the'?"
    shot = attached(learner, "shot.png", screenshot())
    said = learner.chat(f"{question}\n\n{shot['text']}", pictures=[shot["picture"]])
    learner.delete(f"/api/notes/{said['noted'][1]['id']}")
    learner.post(f"/api/cards/{said['id']}/review", rating="good", answer="The key is missing.")
    rematch = {"id": "a", "item": f"rematch:{said['id']}", "kind": "rematch", "language": "python"}
    times = dict.fromkeys(("started_at", "updated_at"), "2026-01-05")
    learner.post("/api/import", exchanges=[], attempts=[rematch | times | {"answer": "counts.get(word)"}])
    learner.request(
        "PUT", "/api/progress/dispute", json={"language": "c", "concept": "loops", "stance": "known"}
    )
    return said["id"]


def rows_in(ledger):
    with ledger.read() as connection:
        return {table.name: connection.scalar(select(func.count()).select_from(table)) for table in OWNED}


def export_of(learner):
    return learner.get("/api/export") | {"exported_at": 0}


def goes_with_the_learner(table):
    parents = (key.column.table for key in table.foreign_keys if key.ondelete == "CASCADE")
    return table is tables.learners or any(map(goes_with_the_learner, parents))


def test_every_table_is_declared_once_or_exempt():
    declared = [table for data in EVERY_KIND for table in data.tables]
    assert sorted(table.name for table in (*declared, *EXEMPT)) == sorted(tables.metadata.tables)
    assert [table.name for table in declared if not goes_with_the_learner(table)] == []


def test_declared_data_survives_an_export_and_an_import(ada, outsider, service):
    fill(ada)
    once = rows_in(service.ledger)
    assert all(once.values()), "`fill` must write to the new table"
    outsider.post("/api/import", **export_of(ada))
    assert export_of(outsider) == export_of(ada)
    assert rows_in(service.ledger) == {name: 2 * count for name, count in once.items()}


def test_declared_data_survives_a_merge_once_even_if_both_had_it(ada, outsider, app, service):
    fill(ada)
    before, rows, twin = export_of(ada), rows_in(service.ledger), Learner(app)
    twin.post("/api/import", **before)
    assert [merge(service.memory.store, guest.id, outsider.id) for guest in (ada, twin)] == [1, 0]
    assert (export_of(outsider), rows_in(service.ledger)) == (before, rows)
    service.memory.catch_up()
    assert outsider.finds("a missing key in a dict") == [before["exchanges"][0]["id"]]


def test_declared_data_follows_an_exchange_whose_id_was_taken(ada, outsider, service):
    outsider.remember({"id": (old := fill(ada)), "question": "What is a socket?", "answer": "An endpoint."})
    ada.chat("Why that KeyError again?")
    before = export_of(ada)
    merge(service.memory.store, ada.id, outsider.id)
    outsider.delete(f"/api/memories/{old}")
    after = export_of(outsider)
    assert (
        json.dumps(after).replace(after["exchanges"][0]["id"], old) == json.dumps(before) != json.dumps(after)
    )


@pytest.mark.parametrize(("route", "kept"), [("/api/memories/{}", {"disputes"}), ("/api/me", set())])
def test_declared_data_goes_with_its_exchange_and_with_its_learner(ada, service, route, kept):
    ada.delete(route.format(fill(ada)))
    assert {name for name, count in rows_in(service.ledger).items() if count} == kept


def test_a_reply_under_way_when_its_guest_is_merged_is_stored_in_the_account(ada, app, llm):
    account = Learner(app, Learner(app, "").post("/api/account", 201, **LOGIN)["token"])
    first = ada.chat("What is a tuple?")
    llm.script(lambda _: ada.post("/api/account/sign-in", **LOGIN, merge=True) and "It cannot change.")
    ada.chat("Can it change?", conversation_id=first["conversation_id"])
    shown = account.get(f"/api/conversations/{first['conversation_id']}")["exchanges"]
    assert [exchange["answer"] for exchange in shown] == [first["reply"], "It cannot change."]


def test_a_replacement_under_way_in_a_merge_spares_the_accounts_exchange_of_that_id(
    ada, outsider, service, llm
):
    ada.remember({"id": "1", "conversation_id": "mine", "question": "What is a tuple?", "answer": "Old."})
    outsider.remember({"id": "1", "question": "What is a socket?", "answer": "An endpoint."})
    llm.script(lambda _: merge(service.memory.store, ada.id, outsider.id) and "New.")
    ada.chat("What is a tuple?", replaces="1")
    assert [exchange["answer"] for exchange in outsider.exchanges()] == ["New.", "An endpoint."]


def test_every_turn_that_the_model_answered_during_a_merge_is_kept(ada, outsider, service, llm):
    ada.remember(*({"question": f"Question {n}", "answer": "a"} for n in range(40)))

    def chat_until_refused(_):
        answered = []
        while (
            response := ada.request("POST", "/api/chat", json={"message": "And then?"})
        ).status_code == 200:
            answered.append(response.json["id"])
        return answered

    with ThreadPoolExecutor(3) as pool:
        chats = pool.map(chat_until_refused, range(3))
        eventually(lambda: len(llm.requests) > 3)
        merge(service.memory.store, ada.id, outsider.id)
        answered = {one for ids in chats for one in ids}
    assert len(answered) == len(llm.requests)
    assert answered < {exchange["id"] for exchange in outsider.exchanges()}


def log_erasures_instead(monkeypatch):
    """From here on, as release ad5a50f did: the snapshot falls behind, and deletions are logged beside it."""

    def commit(keeper, connection, rows, before, after):
        log = keeper._directory / erasure_log.ERASURES_FILE
        erasure_log.append(log, after, erasure_log.take_noted(connection))
        connection.commit()

    monkeypatch.setattr(SnapshotKeeper, "commit", commit)


def recovered_export(service, learner, folder):
    (torn := folder / "torn").mkdir()
    for name in ("ledger.snapshot", "ledger.erasures"):
        shutil.copy(service.settings.data_dir / name, torn)
    (torn / "ledger.sqlite3").write_bytes(b"torn" * 5000)
    with closing(SqliteLedger(torn, keep=folder)) as recovered:
        return json.loads("".join(export_json(recovered, learner.id))) | {"exported_at": 0}


@pytest.mark.sqlite_only
def test_a_recovery_from_a_snapshot_older_than_a_merge_merges_again(ada, app, service, tmp_path, monkeypatch):
    fill(ada)
    log_erasures_instead(monkeypatch)
    before, account = export_of(ada), Learner(app)
    merge(service.memory.store, ada.id, account.id)
    assert recovered_export(service, account, tmp_path) == before


@pytest.mark.sqlite_only
def test_a_repeated_merge_brings_back_no_note_that_was_replaced_or_deleted(
    ada, outsider, service, tmp_path, monkeypatch
):
    def hold(learner, day, *texts):
        notes = [{"id": str(n), "text": text, "created_at": day} for n, text in enumerate(texts)]
        learner.post("/api/import", exchanges=[{"id": "1", "question": day, "answer": "a"}], notes=notes)

    hold(ada, "2024-01-01", "My editor is vim.", "I'm on Windows.")
    hold(outsider, "2025-01-01", "My exam is on Friday.", "I switched to Linux.")
    log_erasures_instead(monkeypatch)
    merge(service.memory.store, ada.id, outsider.id)
    [editor] = [note for note in export_of(outsider)["notes"] if "vim" in note["text"]]
    outsider.delete(f"/api/notes/{editor['id']}")
    assert len(export_of(outsider)["notes"]) == 2
    # The replacement is newer than the snapshot, and the erasure log holds no text to restore it from.
    assert recovered_export(service, outsider, tmp_path) == export_of(outsider) | {"former_notes": []}

"""Imports and exports hold little of the server, and only for a short time."""

import json
import os
import shutil
import socket
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from meno.memory.notes.changes import NoteChanges
from meno.transfer import checking, exporting
from meno.transfer.checking import CheckedFile
from meno.transfer.readers import Item
from meno.web.routes import transfer
from tests.support.learner import Learner, document

RECORD = {"question": "What is a tuple?", "answer": "A sequence."}
LARGE_FILE = json.dumps([RECORD]).encode().ljust(transfer._SMALL_BYTES + 1)
STREAM = {"Accept": "text/event-stream"}


def test_an_export_is_of_one_moment(ada, service):
    ada.remember(*({"id": n, "conversation_id": n, **RECORD, "stopped": True} for n in range(45)))
    with ThreadPoolExecutor(1) as other:
        deleting = iter([lambda: ada.delete("/api/conversations/44")])
        parts = exporting.export_json(
            service.ledger, ada.id, lambda: other.submit(next(deleting, int)).result()
        )
        exported = json.loads("".join(parts))
    assert (len(exported["conversations"]), len(exported["exchanges"]), len(ada.exchanges())) == (45, 45, 44)


def test_the_command_exports_markdown(ada, command):
    ada.remember(RECORD)
    assert "> A sequence." in command("export", ada.id, "--format", "markdown").stdout


def test_checked_records_wait_in_a_file_that_has_no_name():
    def open_files():
        links = (Path("/proc/self/fd", name) for name in os.listdir("/proc/self/fd"))  # noqa: PTH208
        return {str(link.readlink()) for link in links if link.exists()}

    before = open_files()
    records = (Item({"question": "q", "answer": os.urandom(50_000).hex()}) for _ in range(40))
    with closing(CheckedFile([("exchanges", records)])):
        assert [name.endswith("(deleted)") for name in open_files() - before] == [True]


def test_an_import_without_room_for_its_temporary_file_is_a_clear_error(ada, monkeypatch):
    def cramped(*arguments, **options):
        database = sqlite3.connect(*arguments, **options)
        database.execute("PRAGMA max_page_count=40")
        return database

    monkeypatch.setattr(
        checking, "sqlite3", SimpleNamespace(connect=cramped, OperationalError=sqlite3.OperationalError)
    )
    refused = ada.post("/api/import", 503, question="Why?", answer="a" * 200_000)
    assert "temporary file: database or disk is full" in refused["detail"]
    assert not ada.exchanges()


def test_checking_a_file_leaves_the_last_of_the_disk(ada, monkeypatch):
    plenty = shutil.disk_usage(".")._replace(total=10 << 30, free=1 << 30)
    read = transfer.check_import

    def filling(pieces):
        monkeypatch.setattr(shutil, "disk_usage", lambda _: plenty._replace(free=200 << 20))
        with closing(read(pieces)):
            pytest.fail("it was read to its end")

    monkeypatch.setattr(transfer, "check_import", filling)
    assert "nearly full" in document(ada.request("POST", "/api/import", data=LARGE_FILE), 503)["detail"]


def test_notes_are_taken_from_a_file_before_its_transaction(ada, service, monkeypatch):
    take_from, was_free = NoteChanges.take_from, []

    def watched(*arguments):
        with ThreadPoolExecutor(1) as other:
            saving = other.submit(ada.request, "PUT", "/api/me/retention", json={"days": 3650})
            was_free.append(saving.result().status_code == 200)
        take_from(*arguments)

    monkeypatch.setattr(NoteChanges, "take_from", watched)
    ada.remember({"question": "Remember that I use Zed.", "answer": "Noted."})
    assert (was_free, len(ada.get("/api/export")["notes"])) == ([True], 1)


def test_an_import_beyond_the_slots_is_refused_and_small_ones_still_get_in(app, ada, outsider):
    def begin(learner):
        return running.enter_context(learner.request("POST", "/api/import", STREAM, data=LARGE_FILE))

    with ExitStack() as running:
        assert [begin(who).status_code for who in (ada, ada, ada, outsider)] == [200, 200, 503, 200]
        refused = begin(late := Learner(app))
        assert (refused.status_code, refused.headers["Retry-After"]) == (503, "10")
        assert late.remember(RECORD)["imported"] == 1
    assert late.request("POST", "/api/import", data=LARGE_FILE).status_code == 200


def test_uploads_that_stall_hold_no_slot(live_server):
    ada = Learner(live_server.url)
    head = f"POST /api/import HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {ada.token}\r\n"
    with ExitStack() as stalled:
        for _ in range(3):
            upload = stalled.enter_context(socket.create_connection(("127.0.0.1", live_server.port)))
            upload.sendall(f"{head}Content-Length: {2 * len(LARGE_FILE)}\r\n\r\n".encode() + LARGE_FILE)
        assert ada.request("POST", "/api/import", data=LARGE_FILE).status_code == 200
    ada.delete("/api/me")


def test_a_batch_is_short_whether_the_size_is_in_its_exchanges_or_their_cards():
    long = [{"question": "q", "answer": "a" * 200_000}] * 4
    carded = [{"id": str(n), **RECORD} for n in range(8)]
    cards = [{"id": str(n), "front": "f" * 50_000, "back": "b" * 50_000} for n in range(8)]
    with closing(CheckedFile([("exchanges", map(Item, long + carded)), ("cards", map(Item, cards))])) as file:
        assert list(map(len, file.batches("exchanges"))) == [2, 2, 4, 4]


def test_attempts_arrive_in_batches_and_too_many_store_nothing(ada, outsider, monkeypatch):
    times = dict.fromkeys(("started_at", "updated_at"), "2026-01-05")
    attempts = [{"id": n, "item": "x", "kind": "write", "language": "c", **times} for n in range(250)]
    file = {"exchanges": [RECORD], "notes": [{"text": "I use vim."}], "attempts": attempts}
    assert [ada.post("/api/import", **file)["attempts"] for _ in range(2)] == [250, 0]
    assert len(ada.get("/api/export")["attempts"]) == 250
    monkeypatch.setattr("meno.ledger.learner_data.attempts.MAX_ATTEMPTS", 249)
    outsider.post("/api/import", 409, **file)
    assert not outsider.get("/api/me")["has_history"]

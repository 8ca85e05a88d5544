"""Imports and exports hold little of the server, and only for a short time."""

import io
import json
import os
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import pytest

from meno.transfer import exporting, spooling
from meno.transfer.checking import CheckedFile
from meno.transfer.readers import Item
from meno.web.routes import transfer
from tests.support.learner import Learner

RECORD = {"question": "What is a tuple?", "answer": "A sequence."}
LARGE_FILE = json.dumps([RECORD]).encode().ljust(transfer._SMALL_BYTES + 1)
STREAM = {"Accept": "text/event-stream"}


@pytest.fixture
def transactions(service, monkeypatch):
    """Holds a mark for each reading that is open."""
    open_now, read = [], service.ledger.read

    @contextmanager
    def watched():
        open_now.append(thread := threading.current_thread())
        with read() as connection:
            yield connection
        open_now.remove(thread)

    monkeypatch.setattr(service.ledger, "read", watched)
    return open_now


@pytest.mark.parametrize("kind", ["json", "markdown"])
def test_an_unread_export_holds_no_transaction_and_shows_nothing_later(ada, transactions, kind):
    ada.remember(
        *({"id": n, "question": f"Question {n}?", "answer": "a", "stopped": True} for n in range(45))
    )
    unread = ada.request("GET", f"/api/export?format={kind}")
    assert threading.current_thread() not in transactions
    ada.delete("/api/memories/44")
    assert all(f"Question {n}?" in unread.text for n in range(45))


def test_an_export_is_of_one_moment(ada, service):
    ada.remember(*({"id": n, "conversation_id": n, **RECORD, "stopped": True} for n in range(45)))
    with ThreadPoolExecutor(1) as other:
        deleting = iter([lambda: ada.delete("/api/conversations/44")])
        text = exporting.export_json(
            service.ledger, ada.id, lambda: other.submit(next(deleting, int)).result()
        )
    exported = json.load(text)
    assert (len(exported["conversations"]), len(exported["exchanges"]), len(ada.exchanges())) == (45, 45, 44)


def test_the_command_exports_markdown(ada, command):
    ada.remember(RECORD)
    assert "> A sequence." in command("export", ada.id, "--format", "markdown").stdout


def test_temporary_files_have_no_names():
    def open_files():
        links = (Path("/proc/self/fd", name) for name in os.listdir("/proc/self/fd"))  # noqa: PTH208
        return {str(link.readlink()) for link in links if link.exists()}

    before = open_files()
    records = (Item({"question": "q", "answer": os.urandom(50_000).hex()}) for _ in range(40))
    with closing(CheckedFile([("exchanges", records)])), spooling.spooled([os.urandom(1 << 20).hex()]):
        assert [name.endswith("(deleted)") for name in open_files() - before] == [True, True]


def test_a_large_export_without_room_for_its_file_is_a_clear_error(ada, monkeypatch):
    ada.remember(RECORD)
    monkeypatch.setattr(tempfile, "tempdir", "/nonexistent")
    assert ada.exchanges()
    monkeypatch.setattr(spooling, "_IN_MEMORY_BYTES", 100)
    assert "temporary file" in ada.get("/api/export", 503)["detail"]


def test_an_import_beyond_the_slots_is_refused_and_small_ones_still_get_in(app, ada, outsider):
    def begin(learner):
        return running.enter_context(learner.request("POST", "/api/import", STREAM, data=LARGE_FILE))

    with ExitStack() as running:
        assert [begin(who).status_code for who in (ada, ada, ada, outsider)] == [200, 200, 503, 200]
        refused = begin(late := Learner(app))
        assert (refused.status_code, refused.headers["Retry-After"]) == (503, "10")
        assert late.remember(RECORD)["imported"] == 1
    assert late.request("POST", "/api/import", data=LARGE_FILE).status_code == 200


def test_uploads_that_stall_hold_no_slot(ada):
    stalled, resumed = threading.Barrier(4, timeout=30), threading.Event()

    class Stalling(io.BytesIO):
        def readinto(self, buffer):
            if self.tell() and not resumed.is_set():
                stalled.wait()
                resumed.wait(30)
                raise ConnectionError
            return super().readinto(buffer)

    with ThreadPoolExecutor(3) as pool:
        for _ in range(3):
            pool.submit(ada.request, "POST", "/api/import", input_stream=Stalling(LARGE_FILE * 2))
        stalled.wait()
        status = ada.request("POST", "/api/import", data=LARGE_FILE).status_code
        resumed.set()
    assert status == 200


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

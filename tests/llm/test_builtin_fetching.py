"""First starts, against a local stand-in for the model hub."""

import json
import logging
import threading
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import gguf
import numpy as np
import pytest

from meno.llm.builtin import choice, supervisor
from meno.llm.builtin.child import Child
from meno.llm.builtin.model import BuiltinModel
from meno.llm.builtin.source import READY_MADE, REVISIONS, locate
from meno.llm.protocol import Message
from tests.llm.driving import SMALL_MODEL, answer, eventually, failure, settings_with, settled

CAPITAL = [Message("user", "What is the capital of France? Answer in one word.")]
GOOD, GOOD_ROUTE = "test/good:good.gguf", "/test/good/resolve/main/good.gguf"


class HubHandler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_HEAD(self):
        self.server.asked.append(f"{self.command} {self.path}")
        content = self.server.files.get(self.path)
        if self.command == "GET" and content and self.server.cuts:
            content = content[: self.server.cuts.pop()]
        self.send_response(self.server.refusal if content is None else 200)
        self.send_header("Content-Length", str(len(content or b"")))
        self.send_header("ETag", f'"{abs(hash(self.path)):040x}"')
        self.send_header("X-Repo-Commit", "a" * 40)
        self.end_headers()
        return memoryview(content or b"")

    def do_GET(self):
        content = self.do_HEAD()
        with suppress(ConnectionError):
            # In quarters and unhurried, since the client reports progress only now and then.
            for quarter in range(4):
                self.wfile.write(content[len(content) * quarter // 4 : len(content) * (quarter + 1) // 4])
                threading.Event().wait(0.06)
                if quarter == 2:
                    self.server.flowing.wait()


@pytest.fixture(scope="module")
def small_gguf():
    settings = settings_with(builtin_model=SMALL_MODEL)
    with closing(BuiltinModel(settings)) as model:
        assert settled(model).state == "ready"
    return locate(SMALL_MODEL, settings.cache_dir).path


@pytest.fixture
def hub(small_gguf, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), HubHandler) as server:
        server.files, server.asked = {GOOD_ROUTE: small_gguf.read_bytes()}, []
        # The lengths at which the next downloads end.
        server.cuts = []
        server.refusal = 403
        server.flowing = threading.Event()
        server.flowing.set()
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")
        yield server
        server.flowing.set()
        server.shutdown()


@pytest.fixture
def start(opened, tmp_path):
    return lambda **values: opened(**{"cache_dir": tmp_path / "cache", "builtin_threads": 1} | values)


def scrambled(path, tmp_path):
    """A model that loads, and talks nonsense."""
    copy = tmp_path / "scrambled.gguf"
    copy.write_bytes(path.read_bytes())
    for tensor in gguf.GGUFReader(copy, "r+").tensors:
        if "ffn_down" in tensor.name:
            tensor.data[:] = np.roll(tensor.data, 1, axis=0)
    return copy.read_bytes()


def test_the_first_candidate_that_works_is_chosen_and_later_starts_need_no_network(
    hub, start, small_gguf, tmp_path, monkeypatch, caplog
):
    hub.files["/test/noise/resolve/main/noise.gguf"] = scrambled(small_gguf, tmp_path)
    monkeypatch.setattr(choice, "DEFAULT_CANDIDATES", ("test/gone:gone.gguf", "test/noise:noise.gguf", GOOD))
    model = start()
    assert (settled(model).state, model.status().name) == ("ready", "good")
    assert "gone cannot be used: Hugging Face answered 403" in caplog.text
    assert "noise cannot be used: it failed a trial question" in caplog.text
    model.close()

    hub.asked.clear()
    model = start()
    assert model.status().state == "starting"
    assert "Paris" in answer(model, CAPITAL)
    assert hub.asked == []


def test_a_download_that_breaks_off_is_tried_again_before_a_lesser_model(hub, start, monkeypatch):
    monkeypatch.setattr(supervisor, "FIRST_RETRY_SECONDS", 0.01)
    monkeypatch.setattr(choice, "DEFAULT_CANDIDATES", (GOOD, "test/lesser:lesser.gguf"))
    hub.cuts.append(1000)
    start()
    eventually(lambda: hub.asked.count(f"GET {GOOD_ROUTE}") == 2)
    assert "lesser" not in str(hub.asked)


def test_a_machine_that_is_short_of_memory_gets_the_smaller_model_and_is_told_why(
    hub, start, monkeypatch, caplog
):
    monkeypatch.setattr(choice, "DEFAULT_CANDIDATES", (*choice.DEFAULT_CANDIDATES[:2], GOOD))
    monkeypatch.setattr(choice, "LESSER", (GOOD,))
    monkeypatch.setattr(choice, "MEMORY_BYTES", 1e15)
    status = settled(start())
    assert (status.state, status.name) == ("ready", "good")
    assert "of memory, so good is used" in status.advice and status.advice in caplog.text
    assert "SmolLM3" not in str(hub.asked)


def test_a_download_shows_progress_and_an_interrupted_one_leaves_nothing_broken(hub, start, tmp_path, caplog):
    caplog.set_level(logging.INFO)
    hub.flowing.clear()
    model = start(builtin_model=GOOD)
    eventually(lambda: model.status().progress)
    error = failure(model)
    assert error.kind == "not_ready" and "%" in str(error)
    eventually(lambda: "%" in caplog.text)
    model.close()
    assert not list(tmp_path.rglob("*.gguf"))

    hub.flowing.set()
    assert settled(start(builtin_model=GOOD)).state == "ready"
    assert sorted(path.name for path in tmp_path.rglob("*") if path.is_file()) == ["good.gguf", "lock"]


def test_two_servers_starting_together_download_once(hub, start):
    models = [start(builtin_model=GOOD), start(builtin_model=GOOD)]
    assert [settled(model).state for model in models] == ["ready", "ready"]
    assert hub.asked.count(f"GET {GOOD_ROUTE}") == 1


def test_a_failed_download_is_reported_and_tried_again(hub, start, monkeypatch):
    monkeypatch.setattr(supervisor, "FIRST_RETRY_SECONDS", 0.3)
    content = hub.files.pop(GOOD_ROUTE)
    model = start(builtin_model=GOOD)
    eventually(lambda: model.status().state == "failed")
    hub.files[GOOD_ROUTE] = content
    eventually(lambda: model.status().state == "ready")


def test_another_architecture_is_refused_before_its_weights_are_downloaded(hub, start, caplog):
    for name in ("config.json", "tokenizer.json", "tokenizer_config.json"):
        hub.files[f"/test/other/resolve/main/{name}"] = json.dumps({"model_type": "gpt2"}).encode()
    assert settled(start(builtin_model="test/other")).state == "failed"
    eventually(lambda: "only SmolLM2-style" in caplog.text)
    assert not any(asked.endswith(".safetensors") for asked in hub.asked)


def test_a_fresh_conversion_answers(start):
    model = start(builtin_model=SMALL_MODEL)
    assert settled(model).state == "ready"
    assert "Paris" in answer(model, CAPITAL)


def test_a_local_file_is_used_where_it_is(start, small_gguf, tmp_path):
    assert "Paris" in answer(start(builtin_model=str(small_gguf)), CAPITAL)
    assert not (tmp_path / "cache").exists()


def test_a_damaged_file_fails_without_showing_learners_its_path(start, tmp_path, caplog):
    path = tmp_path / "damaged.gguf"
    path.write_bytes(b"not a model")
    model = start(builtin_model=str(path))
    error = failure(model)
    assert error.kind == "not_ready"
    assert str(tmp_path) not in f"{error} {model.status()}"
    assert str(path) in caplog.text


def test_a_missing_system_library_is_named_before_any_download(hub, start, tmp_path, monkeypatch, caplog):
    (tmp_path / "xllamacpp.py").write_text(
        "raise ImportError('libgomp.so.1: cannot open shared object file')"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    assert settled(start(builtin_model=GOOD)).state == "failed"
    assert "apt install libgomp1" in caplog.text and "damaged" not in caplog.text
    assert hub.asked == []


@pytest.mark.parametrize("is_served", [True, False])
def test_a_default_model_comes_from_its_pinned_commit_or_else_from_main(
    hub, tmp_path, monkeypatch, is_served
):
    repo, file = READY_MADE.split(":")
    hub.refusal, hub.files = 404, {f"/{repo}/resolve/main/{file}": b"newest"}
    if is_served:
        hub.files[f"/{repo}/resolve/{REVISIONS[repo]}/{file}"] = b"pinned"
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    child = Child("meno.llm.builtin.fetch", repo=repo, file=file, target=str(tmp_path / file))
    warned = [report for report in child.reports() if "warning" in report]
    assert child.wait() == 0
    assert ((tmp_path / file).read_bytes(), len(warned)) == ((b"pinned", 0) if is_served else (b"newest", 1))

import os
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

from meno.llm.protocol import Message, ModelError
from tests.llm.driving import SMALL_MODEL, answer, eventually, first_text, settled

CAPITAL = [Message("user", "What is the capital of France? Answer in one word.")]
STORY = [Message("user", "Write a very long story about a dragon, in ten chapters.")]


@pytest.fixture
def started(opened):
    """A running model and its process."""

    def start(**values):
        before = set(psutil.Process().children())
        model = opened(builtin_model=SMALL_MODEL, builtin_threads=1, **values)
        assert settled(model).state == "ready"
        (engine,) = set(psutil.Process().children()) - before
        return model, engine

    return start


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@pytest.mark.parametrize("ending", ["kill", "terminate"])
def test_a_process_that_dies_fails_its_reply_and_is_restarted_for_the_next(started, ending):
    model, engine = started()
    events = model.stream(STORY)
    first_text(events)
    getattr(engine, ending)()
    with pytest.raises(ModelError):
        list(events)
    assert "Paris" in answer(model, CAPITAL)


@pytest.mark.parametrize("mid_reply", [True, False])
def test_a_process_that_hangs_is_replaced(started, mid_reply):
    model, engine = started(llm_silence_timeout=5)
    if mid_reply:
        first_text(events := model.stream(STORY))
    engine.suspend()
    eventually(lambda: engine.status() == psutil.STATUS_STOPPED)
    if mid_reply:
        with pytest.raises(ModelError, match="too long"):
            list(events)
    assert "Paris" in answer(model, CAPITAL)
    assert has_ended(engine)


def test_the_process_gets_no_secret_or_open_file_logs_no_prompt_and_ends_on_close(
    started, tmp_path, monkeypatch, capfd
):
    monkeypatch.setenv("MENO_ADMIN_TOKEN", "admin-secret")
    with (tmp_path / "lock").open("w") as lock:
        os.set_inheritable(lock.fileno(), True)
        model, engine = started()
    answer(model, CAPITAL)
    visible = f"{engine.cmdline()} {engine.environ()}"
    assert model._supervisor.connection._key not in visible
    assert "admin-secret" not in visible
    assert lock.name not in [file.path for file in engine.open_files()]
    model.close()
    assert has_ended(engine)
    assert "France" not in str(capfd.readouterr())


def test_the_process_ends_when_the_server_is_killed():
    program = f"""
import sys
from meno.model_settings import ModelSettings
from meno.llm.choose import open_model
import time
model = open_model(ModelSettings(_env_file=None, builtin_model="{SMALL_MODEL}", builtin_threads=1))
while model.status().state not in ("ready", "failed"):
    time.sleep(0.01)
print(model.status().state, flush=True)
sys.stdin.read()
"""
    with subprocess.Popen(
        [sys.executable, "-c", program], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as server:
        assert server.stdout.readline() == b"ready\n"
        (engine,) = psutil.Process(server.pid).children()
        server.kill()
    eventually(lambda: has_ended(engine))

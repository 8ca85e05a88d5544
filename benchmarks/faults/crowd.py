"""Every seat has a learner streaming, within the memory cap. Each sees only their own, and one more gets a 503."""

import json
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from benchmarks.faults.health_probe import SILENT_SECONDS, probing
from benchmarks.faults.memory_cap import CappedServer
from benchmarks.faults.stage import Stage, report
from meno.settings import Settings
from tests.support.learner import Learner, events_of
from tests.support.scripted_llm import Reply
from tests.support.server import eventually

_MARK = re.compile(r"mark\d+z")


def _echo(everyone_in: threading.Event, body: object) -> Reply:
    """Repeats every learner's mark in the prompt, so that a crossed prompt shows like a crossed reply."""
    everyone_in.wait(180)
    marks = " ".join(sorted(set(_MARK.findall(json.dumps(body)))))
    return Reply(f"Look at {marks} again. " * 10, delay=0.02)


def _turn(learner: Learner, number: int) -> None:
    mark = f"mark{number}z"
    text = learner.open_stream(f"Why does my function {mark} return None?").text
    events = events_of(text)
    assert events[-1][0] == "done", text
    assert "".join(data["text"] for name, data in events if name == "delta") == events[-1][1]["reply"]
    assert mark in events[-1][1]["reply"] and set(_MARK.findall(text)) == {mark}, "learners crossed"


def _fill_every_seat(stage: Stage, learners: list[Learner], latecomer: Learner) -> float:
    """Returns how long the latecomer waited for a refusal."""
    everyone_in = threading.Event()
    stage.llm.reset()
    stage.llm.default = partial(_echo, everyone_in)
    with ThreadPoolExecutor(len(learners)) as pool:
        turns = [pool.submit(_turn, learner, number) for number, learner in enumerate(learners)]
        try:
            eventually(lambda: len(stage.llm.requests) == len(learners) or any(t.done() for t in turns), 180)
            began = time.monotonic()
            refused = latecomer.open_stream("Is there room for me?", stream=True)
            waited = time.monotonic() - began
        finally:
            everyone_in.set()
    for turn in turns:
        turn.result()
    assert refused.status_code == 503 and int(refused.headers["Retry-After"]) > 0
    return waited


def _use_mcp(learner: Learner) -> None:
    """The first call loads the SDK, which then stays in the worker."""
    call = {"name": "read_brief", "arguments": {}}
    answered = learner.post("/mcp", jsonrpc="2.0", id=1, method="tools/call", params=call)
    assert not answered["result"]["isError"]


def _baseline(stage: Stage, seats: int) -> None:
    capped = CappedServer(stage, PYTHONPATH=stage.options.checkout.resolve() / "api", MENO_MAX_STREAMS=seats)
    *learners, latecomer = (Learner(capped.server.url) for _ in range(seats + 1))
    with probing(capped.server.port) as health:
        try:
            _fill_every_seat(stage, learners, latecomer)
        except (AssertionError, OSError) as error:
            report("baseline failed", repr(error)[:200])
    report("baseline's slowest /healthz", f"{1000 * max(health):.0f} ms")
    report("baseline's peak", "killed" if capped.was_killed() else f"{capped.peak_mb()} MB")


def run(stage: Stage) -> None:
    seats, rounds = (30, 1) if stage.short else (Settings.model_fields["max_streams"].default, 3)
    if stage.options.checkout:
        with stage.part("baseline") as part:
            _baseline(part, seats)
    capped = CappedServer(stage, forked=stage.short, MENO_MAX_STREAMS=seats if stage.short else None)
    *learners, latecomer = (Learner(capped.server.url) for _ in range(seats + 1))
    capped.check("peak before")
    _use_mcp(latecomer)
    capped.check("peak after an MCP call")
    with probing(capped.server.port) as health:
        refusals = [_fill_every_seat(stage, learners, latecomer) for _ in range(rounds)]
    for number, learner in enumerate(learners):
        stored = learner.exchanges()
        assert len(stored) == rounds and set(_MARK.findall(json.dumps(stored))) == {f"mark{number}z"}
    report("streams, none failed or crossed", f"{rounds} times {seats}")
    report("slowest /healthz", f"{1000 * max(health):.0f} ms of {len(health)} checks")
    report("slowest 503", f"{1000 * max(refusals):.0f} ms")
    capped.check()
    report("of which the kernel can drop", f"{capped.droppable_mb()} MB")
    assert max(health) < SILENT_SECONDS

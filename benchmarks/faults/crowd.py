"""100 learners stream at once and each sees only their own; one more than there is room for gets a 503."""

import json
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import requests

from benchmarks.faults.stage import Stage, report
from tests.support.learner import Learner, events_of
from tests.support.scripted_llm import Reply
from tests.support.server import eventually

LEARNERS = 100
_MARK = re.compile(r"mark\d+z")


def _echo(everyone_in: threading.Event, body: object) -> Reply:
    """Repeats every learner's mark in the prompt, so that a crossed prompt shows like a crossed reply."""
    everyone_in.wait(120)
    marks = " ".join(sorted(set(_MARK.findall(json.dumps(body)))))
    return Reply(f"Look at {marks} again. " * 10, delay=0.02)


def _turn(learner: Learner, number: int) -> None:
    mark = f"mark{number}z"
    text = learner.open_stream(f"Why does my function {mark} return None?").text
    events = events_of(text)
    assert events[-1][0] == "done", text
    assert "".join(data["text"] for name, data in events if name == "delta") == events[-1][1]["reply"]
    assert mark in events[-1][1]["reply"] and set(_MARK.findall(text)) == {mark}, "learners crossed"


def run(stage: Stage) -> None:
    server = stage.server(MENO_MAX_STREAMS=LEARNERS).start()
    *learners, latecomer = (Learner(server.url) for _ in range(LEARNERS + 1))
    rounds, health, refusals = 1 if stage.short else 5, [], []

    def healthy() -> bool:
        response = requests.get(f"{server.url}/healthz", timeout=60)
        response.raise_for_status()
        health.append(response.elapsed.total_seconds())
        return True

    for _ in range(rounds):
        everyone_in = threading.Event()
        stage.llm.reset()
        stage.llm.default = partial(_echo, everyone_in)
        with ThreadPoolExecutor(LEARNERS) as pool:
            turns = [pool.submit(_turn, learner, number) for number, learner in enumerate(learners)]
            try:
                eventually(lambda: healthy() and len(stage.llm.requests) == LEARNERS)
                began = time.monotonic()
                refused = latecomer.open_stream("Is there room for me?")
                refusals.append(time.monotonic() - began)
                assert refused.status_code == 503 and int(refused.headers["Retry-After"]) > 0
            finally:
                everyone_in.set()
            eventually(lambda turns=turns: healthy() and all(turn.done() for turn in turns), 180)
        for turn in turns:
            turn.result()
    for number, learner in enumerate(learners):
        stored = learner.exchanges()
        assert len(stored) == rounds and set(_MARK.findall(json.dumps(stored))) == {f"mark{number}z"}
    report("streams, none failed or crossed", rounds * LEARNERS)
    report("slowest /healthz", f"{1000 * max(health):.0f} ms of {len(health)} checks")
    report("slowest 503", f"{1000 * max(refusals):.0f} ms")

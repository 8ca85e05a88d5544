"""A model that hangs, fails or refuses costs no thread, socket or seat, and nothing of it is stored."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import psutil

from benchmarks.faults.questions import question
from benchmarks.faults.stage import Stage, report, worker_of
from tests.support.learner import Learner, events_of
from tests.support.scripted_llm import DEFAULT_REPLY, Reply
from tests.support.server import eventually

_AT_ONCE = 12
_FAULTS = (
    (Reply(DEFAULT_REPLY, hang_after=0), "model_timeout"),
    (Reply(DEFAULT_REPLY, hang_after=3), "model_timeout"),
    (Reply(DEFAULT_REPLY, fail_after=3), "model_unreachable"),
    (Reply(DEFAULT_REPLY, drop_after=3), "model_unreachable"),
    (Reply(status=429, headers={"Retry-After": "30"}), "model_rate_limited"),
)


def _error_for(learner: Learner, number: int) -> str:
    if number % 2:
        response = learner.open_stream(question(number))
    else:
        response = learner.request("POST", "/api/chat", json={"message": question(number)})
    return str((dict(events_of(response.text))["error"] if response.ok else response.json())["code"])


def _sockets(worker: psutil.Process) -> int:
    return len(worker.net_connections("tcp"))


def run(stage: Stage) -> None:
    server = stage.server(
        MENO_LLM_FIRST_TOKEN_TIMEOUT=2,
        MENO_LLM_SILENCE_TIMEOUT=1,
        MENO_LLM_RETRIES=0,
        MENO_MAX_STREAMS=_AT_ONCE,
    ).start()
    ada, worker, threads, sockets = Learner(server.url), worker_of(server), [], []
    rounds = 2 if stage.short else 6
    for _ in range(rounds):
        for reply, code in _FAULTS:
            stage.llm.default = reply
            with ThreadPoolExecutor(_AT_ONCE) as pool:
                codes = set(pool.map(partial(_error_for, ada), range(_AT_ONCE)))
            assert codes == {code}, codes
            eventually(lambda: not stage.llm.active and not server.stats()["replies"]["in_progress"])
        threads.append(worker.num_threads())
        sockets.append(_sockets(worker))
    assert ada.exchanges() == []
    stage.llm.default = DEFAULT_REPLY
    assert ada.chat(question(0))["reply"] == DEFAULT_REPLY
    report("failed turns", rounds * len(_FAULTS) * _AT_ONCE)
    report("threads after each round", threads)
    report("sockets after each round", sockets)
    # Pools may still grow by a few, but a leak in any one fault adds this many in every round.
    assert threads[-1] - threads[0] < _AT_ONCE and sockets[-1] - sockets[0] < _AT_ONCE

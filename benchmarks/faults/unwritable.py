"""What must hold while, and after, a server cannot write."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager

from benchmarks.faults.questions import is_recalled, question, seed
from benchmarks.faults.stage import Stage, report, settled, worker_of
from meno.ledger.sqlite.files import LEDGER_FILE
from meno.ledger.sqlite.soundness import fault_in
from tests.support.learner import Learner
from tests.support.scripted_llm import DEFAULT_REPLY
from tests.support.server import Server, eventually

Fault = Callable[[], AbstractContextManager[None]]

_AT_ONCE = 8


def _ask(learner: Learner, number: int) -> str | None:
    response = learner.request("POST", "/api/chat", json={"message": question(number)})
    body = response.json()
    if response.ok:
        return str(body["id"])
    assert (response.status_code, body["code"]) == (503, "not_saved"), body
    assert "not saved" in body["detail"] and response.headers["Retry-After"]
    return None


@contextmanager
def _reply_under_way(stage: Stage, learner: Learner) -> Iterator[Callable[[], dict[str, object]]]:
    """Yields a call that lets the model answer, and returns the stream's last event."""
    asked, go_on = threading.Event(), threading.Event()
    stage.llm.script(lambda _: asked.set() or (go_on.wait(120) and DEFAULT_REPLY))
    with ThreadPoolExecutor(1) as pool:
        stream = pool.submit(learner.stream, "Will this one be kept?")
        try:
            assert asked.wait(60)
            yield lambda: go_on.set() or stream.result()[-1][1]
        finally:
            go_on.set()


def endure(stage: Stage, server: Server, fault: Fault) -> None:
    ada, worker = Learner(server.url), worker_of(server)
    past = seed(ada, 50)
    acknowledged, refused = set(past), 0
    for round_ in range(1 if stage.short else 5):
        eventually(lambda: settled(server))
        numbers = range(1000 * round_, 1000 * round_ + 40)
        with _reply_under_way(stage, ada) as finish, fault(), ThreadPoolExecutor(_AT_ONCE) as pool:
            # Some may still fit into room that the log already has.
            answers = list(pool.map(lambda number: _ask(ada, number), numbers))
            assert None in answers, "the fault never refused a write"
            told = finish()
            assert (told.get("code"), told.get("reply")) == ("not_saved", DEFAULT_REPLY), told
            assert is_recalled(ada, "past-0", past["past-0"]) and server.answers() and server.stats()
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            later = list(pool.map(lambda number: _ask(ada, number + 100), numbers[: 2 * _AT_ONCE]))
        assert None not in later, "writes were still refused after the fault had gone"
        acknowledged.update(filter(None, answers + later))
        refused += answers.count(None) + 1
    eventually(lambda: settled(server))
    assert {exchange["id"] for exchange in ada.exchanges()} == acknowledged
    assert {exchange["answer"] for exchange in ada.exchanges()} == {"Like so.", DEFAULT_REPLY}
    assert worker_of(server) == worker, "the worker restarted"
    server.stop()
    assert fault_in(server.data_dir / LEDGER_FILE) is None
    report('told "not saved"', refused)
    report("acknowledged, and all there", len(acknowledged))

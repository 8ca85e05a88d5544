"""Turns leave nothing behind in memory.

What is stored does cost memory, in the index and in caches. So learners come, chat and erase themselves,
which keeps the store at one size, and any growth that remains belongs to the turns.
"""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from statistics import median

from benchmarks.faults.questions import question
from benchmarks.faults.stage import Stage, report, worker_of
from tests.support.learner import Learner

_AT_ONCE = 4
_TURNS_EACH = 10
# Over the 10,000 turns between the two quarters, this is a leak of about 3 kB a turn.
_ALLOWED_MEGABYTES = 30


def _visit(url: str, first: int) -> None:
    learner, conversation = Learner(url), None
    for number in range(first, first + _TURNS_EACH):
        name, done = learner.stream(question(number), conversation_id=conversation)[-1]
        assert name == "done", done
        conversation = done["conversation_id"] if number % 5 else None
    learner.delete("/api/me")


def run(stage: Stage) -> None:
    server = stage.server().start()
    worker, resident = worker_of(server), []
    turns, at_once = (40, 1) if stage.short else (20_000, _AT_ONCE)
    batch = at_once * _TURNS_EACH
    with ThreadPoolExecutor(at_once) as pool:
        for first in range(0, turns, batch):
            list(pool.map(partial(_visit, server.url), range(first, first + batch, _TURNS_EACH)))
            resident.append(worker.memory_info().rss / 1e6)
    size = len(resident) // 4
    quarters = [round(median(resident[n * size : (n + 1) * size])) for n in range(4)]
    report("turns", turns)
    report("median resident MB in each quarter", quarters)
    # The first quarter fills pools and caches, and the short form never gets past that.
    assert stage.short or quarters[3] - quarters[1] < _ALLOWED_MEGABYTES

"""Turns leave nothing behind in memory.

What is stored does cost memory, in the index and in caches. So learners come, chat and erase themselves,
which keeps the store at one size, and any growth that remains belongs to the turns.
"""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise
from statistics import median, quantiles

from benchmarks.faults import weighing
from benchmarks.faults.questions import question
from benchmarks.faults.stage import Stage, UnavailableError, report, settled, worker_of
from tests.support.learner import Learner
from tests.support.server import eventually

# Of resident memory, over the half of the turns that lies between the second quarter and the last.
_ALLOWED_MEGABYTES_A_TURN = 0.003
# Less than this is not told from the allocator's own ups and downs.
_NOISE_MEGABYTES = 15
# A sound server shows less than a quarter of each: up to 5 kB, as SQLite's caches fill, and no objects.
_ALLOWED_BYTES_A_TURN = 20_000
_ALLOWED_OBJECTS_A_TURN = 30
# The first batches import modules and fill pools.
_WARMING_BATCHES = 2


def _visit(url: str, turns: int, first: int) -> None:
    learner, conversation = Learner(url), None
    for number in range(first, first + turns):
        name, done = learner.stream(question(number), conversation_id=conversation)[-1]
        assert name == "done", done
        conversation = done["conversation_id"] if number % 5 else None
    learner.delete("/api/me")


def _steady_growth(readings: list[int]) -> float:
    """What three batches in four add. A leak shows in every batch, a new thread or connection in one."""
    return quantiles((after - before for before, after in pairwise(readings[_WARMING_BATCHES:])), n=4)[0]


def run(stage: Stage) -> None:
    if not weighing.AVAILABLE:
        raise UnavailableError("weighing a server's memory needs glibc 2.33 or later")
    server = stage.server(prelude=weighing.PRELUDE).start()
    worker, resident, weights = worker_of(server), [], []
    turns, at_once, turns_each = (70, 1, 5) if stage.short else (stage.options.turns, 4, 10)
    batch = at_once * turns_each
    with ThreadPoolExecutor(at_once) as pool:
        for first in range(0, turns, batch):
            list(pool.map(partial(_visit, server.url, turns_each), range(first, first + batch, turns_each)))
            eventually(lambda: settled(server))
            resident.append(worker.memory_info().rss / 1e6)
            weights.append(weighing.weigh(worker))
    size = len(resident) // 4
    quarters = [round(median(resident[n * size : (n + 1) * size])) for n in range(4)]
    objects = round(_steady_growth([weight.small_objects for weight in weights]) / batch)
    allocated = round(_steady_growth([weight.malloc_bytes for weight in weights]) / batch)
    report("turns", turns)
    report("median resident MB in each quarter", quarters)
    report("kept by a turn", f"{objects} small objects and {allocated} bytes")
    assert objects < _ALLOWED_OBJECTS_A_TURN and allocated < _ALLOWED_BYTES_A_TURN, "turns leak memory"
    # The first quarter fills pools and caches.
    allowed = max(_NOISE_MEGABYTES, _ALLOWED_MEGABYTES_A_TURN * turns / 2)
    assert quarters[3] - quarters[1] < allowed, "resident memory keeps growing"

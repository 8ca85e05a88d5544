"""`kill -9` under write load loses no acknowledged exchange, and a retry doubles none."""

import random
import time
from collections import Counter

from benchmarks.faults.load import Writer, total, writing
from benchmarks.faults.questions import is_recalled
from benchmarks.faults.stage import Stage, kill, report, settled, worker_of
from tests.support.learner import Learner
from tests.support.server import COLD_START, Server, eventually

_TURNS = ("group", "worker", "starting", "worker", "group")
# A start after a crash reads the whole ledger and refills the index, so each round begins a new directory.
_KILLS_A_ROUND = 50
# The other rounds fork their servers with the imports done. Nothing is written during those.
_COLD_EVERY = 10
_FAULTS = ("lost", "doubled", "not recalled", "starts that needed the snapshot")


def _harm(server: Server, writers: list[Writer], kind: str, moment: float, chance: random.Random) -> None:
    if kind == "starting":
        time.sleep(moment)
    else:
        # More than one for each writer, since an answer may still be on its way from the last server.
        wanted = total(writers) + len(writers) + chance.randint(1, 4)
        eventually(lambda: total(writers) >= wanted, 180)
        time.sleep(chance.uniform(0, 0.05))
    if kind == "worker":
        worker_of(server).kill()
    else:
        server.kill()
        server.launch()


def _audit(server: Server, writers: list[Writer]) -> Counter[str]:
    found = Counter[str]()
    for writer in writers:
        writer.finish()
        for first in writer.acknowledged[:1]:
            assert writer.ask(0) == first.id, "a late retry was answered afresh"
        stored = [(exchange["id"], exchange["question"]) for exchange in writer.learner.exchanges()]
        found["acknowledged"] += len(writer.acknowledged)
        found["requests retried"] += writer.interrupted
        found["lost"] += len({(a.id, a.question) for a in writer.acknowledged}.difference(stored))
        found["doubled"] += len(stored) - len({question for _, question in stored})
    eventually(lambda: settled(server), 180)
    for writer in writers:
        found["not recalled"] += sum(
            not is_recalled(writer.learner, a.id, a.question) for a in writer.acknowledged
        )
    kill(server)
    found["starts that needed the snapshot"] = server.log.count("RECOVERED FROM ITS SNAPSHOT")
    return found


def _round(stage: Stage, kills: list[str], chance: random.Random, *, cold: bool) -> Counter[str]:
    server = stage.server(command=COLD_START if cold else None).start()
    # The second start is the one to time: the first also makes the ledger, and the process to fork from.
    kill(server)
    began = time.monotonic()
    server.start()
    start_seconds = time.monotonic() - began
    writers = [Writer(Learner(server.url), pause=0.02) for _ in range(4)]
    with writing(writers):
        for kind in kills:
            # A cold start opens the ledger late, after the imports.
            _harm(server, writers, kind, start_seconds * chance.uniform(0.4 if cold else 0, 1), chance)
        eventually(server.answers, 180)
    return _audit(server, writers)


def run(stage: Stage) -> None:
    chance, found = random.Random(0), Counter[str]()
    kills = [_TURNS[n % len(_TURNS)] for n in range(3 if stage.short else stage.options.kills)]
    for number, first in enumerate(range(0, len(kills), _KILLS_A_ROUND)):
        some, cold = kills[first : first + _KILLS_A_ROUND], number % _COLD_EVERY == 1
        with stage.part(f"round-{number}") as part:
            found.update(_round(part, some, chance, cold=cold))
        found["kills of servers that start from nothing"] += cold * len(some)
        report(f"after {first + len(some)} kills", {name: found[name] for name in ("acknowledged", *_FAULTS)})
    report("kills", dict(Counter(kills)))
    for name, count in found.items():
        report(name, count)
    assert not any(found[name] for name in _FAULTS)

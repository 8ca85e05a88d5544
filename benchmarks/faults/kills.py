"""`kill -9` under write load loses no acknowledged exchange, and a retry doubles none."""

import random
import time
from collections import Counter

from benchmarks.faults.load import Writer, total, writing
from benchmarks.faults.questions import is_recalled
from benchmarks.faults.stage import Stage, kill, report, settled, worker_of
from tests.support.learner import Learner
from tests.support.server import COLD_START, eventually

_TURNS = ("group", "worker", "starting", "worker", "group")


def run(stage: Stage) -> None:
    chance, server = random.Random(0), stage.server(command=COLD_START)
    began = time.monotonic()
    server.start()
    start_seconds = time.monotonic() - began
    writers = [Writer(Learner(server.url), pause=0.02) for _ in range(4)]
    kills = [_TURNS[n % len(_TURNS)] for n in range(3 if stage.short else 100)]
    with writing(writers):
        for kind in kills:
            if kind == "starting":
                # The ledger is opened late in a start, after the imports.
                time.sleep(start_seconds * chance.uniform(0.4, 1))
            else:
                wanted = total(writers) + chance.randint(4, 16)
                eventually(lambda wanted=wanted: total(writers) >= wanted, 180)
                time.sleep(chance.uniform(0, 0.05))
            if kind == "worker":
                worker_of(server).kill()
            else:
                server.kill()
                server.launch()
        eventually(server.answers, 180)
    lost = doubled = unrecalled = 0
    for writer in writers:
        writer.finish()
        assert writer.ask(0) == writer.acknowledged[0].id, "a late retry was answered afresh"
        stored = writer.learner.exchanges()
        lost += len(
            {(a.id, a.question) for a in writer.acknowledged} - {(e["id"], e["question"]) for e in stored}
        )
        doubled += len(stored) - len({exchange["question"] for exchange in stored})
    eventually(lambda: settled(server), 180)
    for writer in writers:
        unrecalled += sum(not is_recalled(writer.learner, a.id, a.question) for a in writer.acknowledged)
    kill(server)
    recoveries = server.log.count("RECOVERED FROM ITS SNAPSHOT")
    report("kills", dict(Counter(kills)))
    report("acknowledged", total(writers))
    report("requests retried", sum(writer.interrupted for writer in writers))
    report("lost, doubled, not recalled", (lost, doubled, unrecalled))
    report("starts that needed the snapshot", recoveries)
    assert not (lost or doubled or unrecalled or recoveries)

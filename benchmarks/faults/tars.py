"""A plain tar taken during writes, edits and deletions always opens, and has all that came before it."""

import random
import shutil
import subprocess
from collections import Counter
from pathlib import Path

from benchmarks.faults import hurrying, live_tar
from benchmarks.faults.load import Writer, total, writing
from benchmarks.faults.questions import marked_reply, seed
from benchmarks.faults.stage import Stage, kill, report
from meno.search.embedding import Embedder, OnnxEmbedder
from tests.support.learner import Learner
from tests.support.server import COLD_START, eventually

# Packing and checking cost more as the directory grows, so each round begins a new one.
_TARS_A_ROUND = 20
# The other rounds hurry the server's upkeep, so that their tars meet it far more often than real ones.
_UNHURRIED_EVERY = 5
_HURRIED = hurrying.prelude("erase_often(renew_every=3)")


def _untar(archive: Path, home: Path, over: Path | None) -> None:
    if over:
        shutil.copytree(over, home / over.name)
    subprocess.run(["tar", "-xf", archive], cwd=home, check=True)


def _round(stage: Stage, numbers: range, embedder: Embedder, *, hurried: bool) -> Counter[str]:
    chance, tars = random.Random(numbers.start), []
    server = stage.server(command=None if hurried else COLD_START, prelude=_HURRIED if hurried else "")
    server.start()
    writers = [Writer(Learner(server.url), pause=0.1, change_every=3) for _ in range(3)]
    for writer in writers:
        past = seed(writer.learner, 20)
    with writing(writers):
        eventually(lambda: all(writer.changes.total() >= 3 for writer in writers))
        for n in numbers:
            archive, stall_at = stage.folder / f"{n}.tar", None if n % 2 else chance.uniform(0.01, 0.5)
            with archive.open("wb") as file:
                tars.append((n, archive, live_tar.take(server.data_dir, file, stall_at)))
    kill(server)
    assert "ERROR" not in server.log, server.log
    counts = sum((writer.changes for writer in writers), Counter[str]())
    counts["acknowledged"] = total(writers)
    for n, archive, taken in tars:
        with stage.part("restored") as home:
            _untar(archive, home.folder, None if n % 3 else server.data_dir)
            with live_tar.opened(home, home.folder / server.data_dir.name, embedder) as service:
                torn = live_tar.check(service, writers, past, taken)
                # Recall must work before the index is rebuilt. Waiting for that is most of a check's time.
                if n % 5 == 0:
                    service.memory.catch_up()
                    assert service.memory.healthy
        counts["tars that needed the snapshot" if torn else "whole tars"] += 1
        counts["restored over a crashed newer directory"] += n % 3 == 0
    return counts


def run(stage: Stage) -> None:
    stage.llm.default = marked_reply
    embedder, counts = OnnxEmbedder("int8"), Counter[str]()
    every = range(3 if stage.short else stage.options.tars)
    for number, first in enumerate(every[::_TARS_A_ROUND]):
        numbers = every[first : first + _TARS_A_ROUND]
        with stage.part(f"round-{number}") as part:
            counts.update(_round(part, numbers, embedder, hurried=number % _UNHURRIED_EVERY != 1))
        report(
            "opened, with nothing missing and no deleted or replaced word",
            f"{numbers.stop} of {len(every)} tars",
        )
    for name, count in sorted(counts.items()):
        report(name, count)
    assert counts["tars that needed the snapshot"], "no tar was torn, so recovery went untested"

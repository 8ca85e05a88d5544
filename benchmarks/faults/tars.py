"""A plain tar taken during writes, edits and deletions always opens, and lacks only its last few minutes."""

import random
import shutil
import subprocess
import time
from collections import Counter
from pathlib import Path

from benchmarks.faults import live_tar
from benchmarks.faults.live_tar import PROMISED_SECONDS
from benchmarks.faults.load import Writer, total, writing
from benchmarks.faults.questions import marked_reply, seed
from benchmarks.faults.stage import Stage, kill, report
from meno.ledger.sqlite.snapshot import SNAPSHOT_FILE
from meno.search.embedding import Embedder, OnnxEmbedder
from tests.support.learner import Learner
from tests.support.server import COLD_START, eventually

# Packing and checking cost more as the directory grows, so each round begins a new one.
_TARS_A_ROUND = 20
# The other rounds hurry the server's upkeep, so that their tars meet it far more often than real ones.
_UNHURRIED_EVERY = 5
HURRIED = "from meno.ops import maintenance; maintenance._SNAPSHOT_SECONDS = (1, 1)"


def _await_snapshot(directory: Path) -> None:
    """One that began after this call. The next to appear may have been under way already."""
    snapshot = directory / SNAPSHOT_FILE
    for _ in range(2):
        before = snapshot.stat().st_mtime_ns
        eventually(lambda before=before: snapshot.stat().st_mtime_ns != before, PROMISED_SECONDS)


def _untar(archive: Path, home: Path, over: Path | None) -> None:
    if over:
        shutil.copytree(over, home / over.name)
    subprocess.run(["tar", "-xzf", archive], cwd=home, check=True)


def _round(stage: Stage, numbers: range, embedder: Embedder, *, hurried: bool) -> tuple[Counter[str], float]:
    """What it counted, and how long before its tar the oldest missing exchange was acknowledged."""
    chance, tars = random.Random(numbers.start), []
    server = stage.server(command=None if hurried else COLD_START, prelude=HURRIED if hurried else "").start()
    writers = [Writer(Learner(server.url), pause=0.1, change_every=3) for _ in range(3)]
    for writer in writers:
        past = seed(writer.learner, 40)
    server.stop()
    server.start()
    with writing(writers):
        eventually(lambda: all(writer.changes.total() >= 3 for writer in writers))
        in_a_snapshot_until = time.monotonic()
        _await_snapshot(server.data_dir)
        for n in numbers:
            tars.append((n, archive := stage.folder / f"{n}.tar.gz", time.monotonic()))
            with archive.open("wb") as file:
                live_tar.take(server.data_dir, file, None if n % 2 else chance.uniform(0.01, 0.5), gzip=True)
    kill(server)
    counts, oldest_missing = sum((writer.changes for writer in writers), Counter[str]()), 0.0
    counts["acknowledged"] = total(writers)
    for n, archive, began in tars:
        with stage.part("restored") as home:
            _untar(archive, home.folder, None if n % 3 else server.data_dir)
            with live_tar.opened(home, home.folder / server.data_dir.name, embedder) as service:
                held = live_tar.check(service, writers, past, began)
                # Recall must work before the index is rebuilt. Waiting for that is most of a check's time.
                if n % 5 == 0:
                    service.memory.catch_up()
                    assert service.memory.healthy
        assert held.complete_until > in_a_snapshot_until, "an exchange from before a snapshot is missing"
        assert not held.undone, "deleted or replaced words came back"
        counts["tars that needed the snapshot" if held.torn else "whole tars"] += 1
        counts["restored over a crashed newer directory"] += n % 3 == 0
        oldest_missing = max(oldest_missing, began - held.complete_until)
    return counts, oldest_missing


def run(stage: Stage) -> None:
    stage.llm.default = marked_reply
    embedder, counts, oldest_missing = OnnxEmbedder(), Counter[str](), 0.0
    every = range(3 if stage.short else stage.options.tars)
    for number, first in enumerate(every[::_TARS_A_ROUND]):
        numbers = every[first : first + _TARS_A_ROUND]
        with stage.part(f"round-{number}") as part:
            found, age = _round(part, numbers, embedder, hurried=number % _UNHURRIED_EVERY != 1)
        counts.update(found)
        oldest_missing = max(oldest_missing, age)
        report("opened, with no deleted or replaced word", f"{numbers.stop} of {len(every)} tars")
    for name, count in sorted(counts.items()):
        report(name, count)
    report("oldest missing acknowledgement", f"{oldest_missing:.1f} s before its tar began")
    assert oldest_missing < PROMISED_SECONDS
    assert counts["tars that needed the snapshot"], "no tar was torn, so recovery went untested"

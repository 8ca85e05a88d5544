"""With Chroma's files damaged under it, a server chats on, says `degraded`, and heals."""

import random
import time
from pathlib import Path

from benchmarks.faults.questions import is_recalled, seed
from benchmarks.faults.stage import Stage, report, settled, status_of, worker_of
from meno.indexes.chroma.files import ChromaFiles
from tests.support.learner import Learner
from tests.support.server import eventually

_HARMS = ("deleted", "truncated", "overwritten")


def _damage(path: Path, harm: str) -> None:
    size = path.stat().st_size
    if harm == "deleted":
        path.unlink()
    else:
        with path.open("r+b") as file:
            file.truncate(size // 2) if harm == "truncated" else file.write(random.Random(0).randbytes(size))


def run(stage: Stage) -> None:
    server = stage.server().start()
    ada, worker = Learner(server.url), worker_of(server)
    past = seed(ada, 120 if stage.short else 500)
    targets = ["*"] if stage.short else ["*", "chroma.sqlite3", "*.bin", "header.bin"]
    cases, slowest = [(harm, target) for harm in _HARMS for target in targets], 0.0
    for n, (harm, target) in enumerate(cases):
        eventually(lambda: settled(server))
        id_, text = f"past-{n}", past[f"past-{n}"]
        assert is_recalled(ada, id_, text)
        entries = ChromaFiles(server.data_dir).entries()
        files = [path for entry in entries for path in (entry, *entry.glob("*")) if path.is_file()]
        began = time.monotonic()
        for path in files:
            if path.match(target):
                _damage(path, harm)
        assert is_recalled(ada, id_, text)
        eventually(lambda: status_of(server) == "degraded")
        assert id_ in ada.recalls(text)
        eventually(lambda: settled(server))
        slowest = max(slowest, time.monotonic() - began)
        assert is_recalled(ada, id_, text)
    assert worker_of(server) == worker, "the worker crashed"
    report("damaged, noticed and healed", len(cases))
    report("slowest healing", f"{slowest:.1f} s for {len(past)} exchanges")

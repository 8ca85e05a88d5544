"""Takes a tar of a running server's directory, and checks what a copy restored from it holds."""

import json
import logging
import math
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import psutil

from benchmarks.faults.load import Acknowledged, Writer
from benchmarks.faults.questions import is_recalled, markers_in
from benchmarks.faults.stage import Stage
from meno.ledger.sqlite.files import LEDGER_FILE
from meno.search.embedding import Embedder
from meno.service import Service
from meno.settings import Settings
from meno.web.app import create_app
from tests.support.learner import Learner
from tests.support.server import eventually

PROMISED_SECONDS = 300


@dataclass(frozen=True)
class Held:
    """What one restored copy turned out to hold."""

    torn: bool
    # When the earliest exchange that it lacks was acknowledged.
    complete_until: float
    # Deletions and replacements from before the tar whose words it has.
    undone: int


def _position_in(tar: int, ledger: Path) -> int:
    with suppress(psutil.Error):
        return max((f.position for f in psutil.Process(tar).open_files() if f.path == str(ledger)), default=0)
    return 0


def _await_checkpoint(ledger: Path) -> None:
    before = ledger.stat().st_mtime_ns
    eventually(lambda: ledger.stat().st_mtime_ns != before, PROMISED_SECONDS)
    # Lets the checkpoint finish, and the log start again.
    time.sleep(0.2)


def take(directory: Path, archive: IO[bytes], stall_at: float | None, *, gzip: bool) -> None:
    """With `stall_at`, tar is held at that share of the ledger, as by a slow disk, across a checkpoint."""
    ledger = (directory / LEDGER_FILE).resolve()
    command = ["tar", "-czf" if gzip else "-cf", "-", f"{directory.name}/"]
    # Asking where tar is costs as much as copying a megabyte.
    step = max(1 << 15, ledger.stat().st_size // 500)
    with subprocess.Popen(
        command, cwd=directory.parent, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as tar:
        while block := tar.stdout.read(step):
            archive.write(block)
            if stall_at is not None and _position_in(tar.pid, ledger) > stall_at * ledger.stat().st_size:
                stall_at = None
                _await_checkpoint(ledger)
    # 1 says that a file changed while it was read.
    assert tar.returncode in (0, 1)


@contextmanager
def opened(stage: Stage, directory: Path, embedder: Embedder) -> Iterator[Service]:
    """In this process, at a fraction of the cost of a server's start."""
    model = {"llm_base_url": stage.llm.base_url, "llm_model": "scripted"}
    settings = Settings(_env_file=None, data_dir=directory, rate_limits=False, **model)
    # Each restored copy would otherwise announce its recovery among the figures.
    logging.disable(logging.ERROR)
    try:
        with closing(Service(settings, embedder)) as service:
            yield service
    finally:
        logging.disable(logging.NOTSET)


def _check_learner(
    learner: Learner, history: Sequence[Acknowledged], past: Mapping[str, str], began: float
) -> tuple[float, int]:
    export = learner.get("/api/export")
    stored = {exchange["id"]: (exchange["question"], exchange["answer"]) for exchange in export["exchanges"]}
    questions = {id_: question for id_, (question, _) in stored.items()}
    assert len(set(questions.values())) == len(stored), "an exchange is doubled"
    assert past.items() <= questions.items(), "an exchange from before the server started is missing"

    def is_there(one: Acknowledged) -> bool:
        return stored.get(one.id) == (one.question, one.answer)

    kept = [one for one in history if one.deleting_at == math.inf or is_there(one)]
    held = list(map(is_there, kept))
    assert held == sorted(held, reverse=True), "an exchange is missing though a later one is there"
    # The whole export, since titles and summaries quote exchanges.
    words = markers_in(json.dumps(export))
    undone = sum(one.deleted_at < began and bool(one.removed_markers & words) for one in history)
    for id_ in (min(past), *(one.id for one in kept[: sum(held)][-1:])):
        assert is_recalled(learner, id_, questions[id_])
    return min((one.at for one in kept[sum(held) :]), default=math.inf), undone


def check(service: Service, writers: Sequence[Writer], past: Mapping[str, str], began: float) -> Held:
    """`past` is what each writer had when the server started, and `began` is when the tar did."""
    app = create_app(service)
    found = [
        _check_learner(Learner(app, writer.learner.token), writer.acknowledged, past, began)
        for writer in writers
    ]
    torn = any(service.settings.backups.glob("set-aside/torn-ledger-*"))
    return Held(torn, min(until for until, _ in found), sum(undone for _, undone in found))

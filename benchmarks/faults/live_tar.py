"""Takes a tar of a running server's directory, and checks what a copy restored from it holds."""

import json
import logging
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import IO, NamedTuple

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

# A server moves its log into the ledger at least once a minute.
_CHECKPOINT_SECONDS = 120


class Taken(NamedTuple):
    """When a tar ran, by the monotonic clock."""

    began: float
    ended: float


def _position_in(tar: int, ledger: Path) -> int:
    with suppress(psutil.Error):
        return max((f.position for f in psutil.Process(tar).open_files() if f.path == str(ledger)), default=0)
    return 0


def _await_checkpoint(ledger: Path) -> None:
    before = ledger.stat().st_mtime_ns
    eventually(lambda: ledger.stat().st_mtime_ns != before, _CHECKPOINT_SECONDS)
    # Lets the checkpoint finish, and the log start again.
    time.sleep(0.2)


def take(directory: Path, archive: IO[bytes], stall_at: float | None) -> Taken:
    """With `stall_at`, tar is held at that share of the ledger, as by a slow disk, across a checkpoint.

    Such a tar is not compressed, because gzip's buffers would swallow the whole of a small ledger.
    """
    ledger, began = (directory / LEDGER_FILE).resolve(), time.monotonic()
    command = ["tar", "-czf" if stall_at is None else "-cf", "-", f"{directory.name}/"]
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
    return Taken(began, time.monotonic())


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
    learner: Learner, history: Sequence[Acknowledged], past: Mapping[str, str], taken: Taken
) -> None:
    export = learner.get("/api/export")
    stored = {exchange["id"]: (exchange["question"], exchange["answer"]) for exchange in export["exchanges"]}
    questions = {id_: question for id_, (question, _) in stored.items()}
    assert len(set(questions.values())) == len(stored), "an exchange is doubled"
    assert past.items() <= questions.items(), "an imported exchange is missing"

    def is_there(one: Acknowledged) -> bool:
        return stored.get(one.id) == (one.question, one.answer)

    held = [is_there(one) for one in history if one.deleting_at > taken.ended]
    assert held == sorted(held, reverse=True), "an exchange is missing though a later one is there"
    # The whole export, since titles and summaries quote exchanges.
    words = markers_in(json.dumps(export))
    for one in history:
        if one.deleted_at < taken.began:
            assert not one.removed_markers & words, "deleted or replaced words came back"
        elif one.at < taken.began:
            # A change that came during the copy may be in it, but never by half.
            versions = [one]
            while versions[-1].successor and versions[-1].deleting_at < taken.ended:
                versions.append(versions[-1].successor)
            may_be_gone = versions[-1].deleting_at < taken.ended
            assert may_be_gone or any(map(is_there, versions)), "an exchange from before the tar is missing"
    for id_ in (min(past), *[one.id for one in history if is_there(one)][-1:]):
        assert is_recalled(learner, id_, questions[id_])


def check(service: Service, writers: Sequence[Writer], past: Mapping[str, str], taken: Taken) -> bool:
    """`past` is what each writer had imported. Returns whether the copy needed its snapshot."""
    app = create_app(service)
    for writer in writers:
        _check_learner(Learner(app, writer.learner.token), writer.acknowledged, past, taken)
    return any(service.settings.backups.glob("set-aside/torn-ledger-*"))

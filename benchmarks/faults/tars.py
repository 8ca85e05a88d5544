"""A plain tar taken during writes and deletions always opens, and lacks only its last few minutes."""

import logging
import random
import shutil
import subprocess
import time
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

import psutil

from benchmarks.faults.load import Writer, total, writing
from benchmarks.faults.questions import is_recalled, seed
from benchmarks.faults.stage import Stage, kill, report
from meno.ledger.sqlite.files import LEDGER_FILE
from meno.ledger.sqlite.snapshot import SNAPSHOT_FILE
from meno.search.embedding import Embedder, OnnxEmbedder
from meno.service import Service
from meno.settings import Settings
from meno.web.app import create_app
from tests.support.learner import Learner
from tests.support.server import eventually

PROMISED_SECONDS = 300
_LONGEST_STALL_SECONDS = 60
# The short form is over long before five minutes have passed.
_HURRIED = "from meno.ops import maintenance; maintenance._SNAPSHOT_SECONDS = (1, 1)"


def _position_in(tar: int, ledger: Path) -> int:
    with suppress(psutil.Error):
        return max((f.position for f in psutil.Process(tar).open_files() if f.path == str(ledger)), default=0)
    return 0


def _await_checkpoint(ledger: Path) -> None:
    before = ledger.stat().st_mtime_ns
    eventually(lambda: ledger.stat().st_mtime_ns != before, _LONGEST_STALL_SECONDS)
    # Lets the checkpoint finish, and the log start again.
    time.sleep(0.2)


def _await_snapshot(directory: Path) -> None:
    """One that began after this call. The next to appear may have been under way already."""
    snapshot = directory / SNAPSHOT_FILE
    for _ in range(2):
        before = snapshot.stat().st_mtime_ns
        eventually(lambda before=before: snapshot.stat().st_mtime_ns != before, PROMISED_SECONDS)


def _tar(directory: Path, archive: Path, stall_at: float | None) -> None:
    """With `stall_at`, tar is held at that share of the ledger, as by a slow disk, across a checkpoint."""
    ledger = (directory / LEDGER_FILE).resolve()
    command = ["tar", "-czf", "-", f"{directory.name}/"]
    with (
        subprocess.Popen(
            command, cwd=directory.parent, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        ) as tar,
        archive.open("wb") as file,
    ):
        while block := tar.stdout.read(1 << 15):
            file.write(block)
            if stall_at is not None and _position_in(tar.pid, ledger) > stall_at * ledger.stat().st_size:
                stall_at = None
                _await_checkpoint(ledger)
    # 1 says that a file changed while it was read.
    assert tar.returncode in (0, 1)


def _check(service: Service, writers: list[Writer], past: dict[str, str], began: float) -> tuple[float, int]:
    """How long before the tar its oldest missing exchange was acknowledged, and how many deletions it undid."""
    app, oldest_missing, undone = create_app(service), 0.0, 0
    for writer in writers:
        learner = Learner(app, writer.learner.token)
        stored = {exchange["id"]: exchange["question"] for exchange in learner.exchanges()}
        assert len(set(stored.values())) == len(stored), "an exchange is doubled"
        assert past.items() <= stored.items(), "an exchange from before the server started is missing"
        kept = [a for a in writer.acknowledged if a.deleting_at == float("inf") or a.id in stored]
        held = [stored.get(a.id) == a.question for a in kept]
        assert held == sorted(held, reverse=True), "an exchange is missing though a later one is there"
        missing = kept[sum(held) :]
        oldest_missing = max(oldest_missing, began - missing[0].at if missing else 0)
        undone += sum(a.deleted_at < began and a.id in stored for a in writer.acknowledged)
        for id_, text in (min(stored.items()), max(stored.items())):
            assert is_recalled(learner, id_, text)
    return oldest_missing, undone


def _restore(stage: Stage, archive: Path, over: Path | None, embedder: Embedder) -> Service:
    home = stage.folder / "restored"
    shutil.rmtree(home, ignore_errors=True)
    home.mkdir()
    if over:
        shutil.copytree(over, home / over.name)
    subprocess.run(["tar", "-xzf", archive], cwd=home, check=True)
    model = {"llm_base_url": stage.llm.base_url, "llm_model": "scripted"}
    return Service(
        Settings(_env_file=None, data_dir=home / "chroma_memory", rate_limits=False, **model), embedder
    )


def run(stage: Stage) -> None:
    chance = random.Random(0)
    server = stage.server(prelude=_HURRIED if stage.short else "").start()
    writers = [Writer(Learner(server.url), pause=0.05, delete_every=4) for _ in range(3)]
    for writer in writers:
        past = seed(writer.learner, 100)
    # A stop takes a snapshot, which must hold this past.
    server.stop()
    server.start()
    tars = []
    with writing(writers):
        eventually(lambda: total(writers) > 20)
        in_a_snapshot_until = time.monotonic()
        _await_snapshot(server.data_dir)
        for n in range(3 if stage.short else 50):
            tars.append((stage.folder / f"{n}.tar.gz", time.monotonic()))
            _tar(server.data_dir, tars[-1][0], None if n % 2 else chance.uniform(0.01, 0.5))
    kill(server)
    # Each restored copy would otherwise announce its recovery among the figures.
    logging.disable(logging.ERROR)
    stage.undo.callback(logging.disable, logging.NOTSET)
    embedder, outcomes, oldest_missing, undone = OnnxEmbedder(), Counter[str](), 0.0, 0
    for n, (archive, began) in enumerate(tars):
        with closing(_restore(stage, archive, None if n % 3 else server.data_dir, embedder)) as service:
            torn = any(service.settings.backups.glob("set-aside/torn-ledger-*"))
            age, came_back = _check(service, writers, past, began)
            assert began - age > in_a_snapshot_until, "an exchange from before a snapshot is missing"
            # Recall must work before the index is rebuilt. Waiting for that is most of a check's time.
            if n % 5 == 0:
                service.memory.catch_up()
                assert service.memory.healthy
        outcomes["needed the snapshot" if torn else "whole"] += 1
        oldest_missing, undone = max(oldest_missing, age), undone + came_back
    report("tars", dict(outcomes))
    report("restored over a crashed newer directory", len(tars[::3]))
    report("acknowledged", total(writers))
    report("deleted", sum(a.deleted_at < float("inf") for w in writers for a in w.acknowledged))
    report("oldest missing acknowledgement", f"{oldest_missing:.1f} s before its tar began")
    report("earlier deletions undone", undone)
    assert oldest_missing < PROMISED_SECONDS and not undone
    assert outcomes["needed the snapshot"], "no tar was torn, so recovery went untested"

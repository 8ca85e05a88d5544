"""One process owns a directory, whatever else is started and whatever `WEB_CONCURRENCY` says."""

import psutil

from benchmarks.faults.load import Writer, total, writing
from benchmarks.faults.stage import Stage, report, settled
from meno.ledger.sqlite.files import LEDGER_FILE
from meno.ledger.sqlite.soundness import fault_in
from tests.support.learner import Learner
from tests.support.server import eventually

# Gunicorn reads the variable as it is imported, which a forked server has behind it.
_FOUR_WORKERS = """
import importlib, os, gunicorn.config
os.environ["WEB_CONCURRENCY"] = "4"
assert importlib.reload(gunicorn.config).Config().workers == 4
"""
_IMPATIENT = "from meno.runtime import data_directory; data_directory._LOCK_WAIT_SECONDS = 1"


def run(stage: Stage) -> None:
    server = (stage.server(prelude=_FOUR_WORKERS) if stage.short else stage.server(WEB_CONCURRENCY=4)).start()
    writers = [Writer(Learner(server.url), pause=0.1) for _ in range(4)]
    with writing(writers):
        second = stage.server(prelude=_IMPATIENT if stage.short else "")
        assert second.launch().wait(120) != 0
        assert "Another Meno server is already using" in second.log
    workers = len(psutil.Process(server.process.pid).children())
    report("workers with WEB_CONCURRENCY=4", workers)
    report("acknowledged while the second server was refused", total(writers))
    assert workers == 1 and total(writers) and not any(writer.interrupted for writer in writers)
    for writer in writers:
        assert {e["id"] for e in writer.learner.exchanges()} == {a.id for a in writer.acknowledged}
    eventually(lambda: settled(server))
    server.stop()
    assert fault_in(server.data_dir / LEDGER_FILE) is None

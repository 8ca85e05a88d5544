"""Unlucky moments for the ledger's files."""

import shutil
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from meno.core.errors import StorageError
from meno.ledger.queries import facts
from meno.ledger.sqlite.ledger import SqliteLedger
from meno.runtime.locks import PathLock
from meno.web.app import create_app
from tests.support.learner import Learner


@pytest.fixture
def live(tmp_path):
    (tmp_path / "live").mkdir()
    return tmp_path / "live"


def test_a_server_that_starts_while_a_command_is_closing_loses_nothing_in_a_crash(
    live, tmp_path, monkeypatch
):
    SqliteLedger(live, keep=tmp_path).close()
    leaving, waiting, share = PathLock(live / "ledger.lock"), threading.Event(), PathLock.share
    assert leaving.try_exclusive()
    monkeypatch.setattr(PathLock, "share", lambda lock: waiting.set() or share(lock))
    with ThreadPoolExecutor(1) as pool:
        opening = pool.submit(SqliteLedger, live, tmp_path)
        waiting.wait(60)
        leaving.release()
    with closing(opening.result()) as ledger:
        with ledger.write() as connection:
            facts.put(connection, "state", "acknowledged")
        crashed = shutil.copytree(live, tmp_path / "crashed")
    with closing(SqliteLedger(crashed, keep=tmp_path)) as ledger, ledger.read() as connection:
        assert facts.get(connection, "state") == "acknowledged"


def test_a_start_is_refused_while_another_program_keeps_the_run_from_being_stamped(
    live, tmp_path, monkeypatch
):
    SqliteLedger(live, keep=tmp_path).close()
    with closing(sqlite3.connect(live / "ledger.sqlite3", isolation_level=None)) as shell:

        def begin_reading(*_):
            shell.execute("BEGIN")
            shell.execute("SELECT count(*) FROM exchanges").fetchall()

        monkeypatch.setattr("meno.ledger.sqlite.ledger.put_in_order", begin_reading)
        with pytest.raises(StorageError, match="Another program"):
            SqliteLedger(live, keep=tmp_path)


@pytest.mark.sqlite_only
def test_a_copy_that_missed_a_checkpoint_does_not_bring_back_what_was_deleted(
    service, ada, open_service, tmp_path
):
    ada.remember(*({"id": name, "question": f"What is {name}?", "answer": "This."} for name in ("a", "b")))
    service.memory.close()
    service.ledger.refresh_snapshot()
    read_early = shutil.copy(service.ledger.path, tmp_path / "early")
    ada.delete("/api/memories/a")
    service.ledger.refresh_snapshot()
    ada.remember({"id": "c", "question": "What is c?", "answer": "That."})
    copy = shutil.copytree(service.settings.data_dir, tmp_path / "copy")
    shutil.copy(read_early, copy / "ledger.sqlite3")
    restored = Learner(create_app(open_service(data_dir=copy)), ada.token)
    assert {exchange["id"] for exchange in restored.exchanges()} == {"b", "c"}

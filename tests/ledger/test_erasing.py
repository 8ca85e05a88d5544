"""Deleted text leaves every byte of a SQLite ledger's files, at the cost of what changed."""

import os
import shutil
import sqlite3
import threading
from contextlib import ExitStack, closing
from datetime import timedelta

import psutil
import pytest

from meno.core.errors import SetupError, StorageError
from meno.core.fields import now
from meno.ledger import tables
from meno.ledger.queries import facts
from meno.ledger.sqlite import checkpoints, files
from meno.ledger.sqlite.ledger import SqliteLedger
from meno.ledger.sqlite.pages import Pages
from meno.ledger.sqlite.seal import ask_for_check
from meno.ledger.sqlite.soundness import fault_in
from meno.ledger.sqlite.write_ahead_log import log_of
from meno.ops import maintenance
from meno.ops.maintenance import Maintenance
from meno.web.app import create_app
from tests.support.churn import Churn, markers_in_files, markers_in_rows, rows_of
from tests.support.learner import Learner


def churn_hard(ledger, rounds, seed=0, longest=250):
    churn = Churn(seed, longest)
    with ledger.write() as connection:
        learner = churn.join(connection)
    for _ in range(rounds):
        with ledger.write() as connection:
            churn.add(connection, learner, 100)
            churn.edit(connection, learner, 30)
            churn.delete(connection, learner, 70)
    return churn, learner


def erase(ledger):
    ledger.scrub()
    ledger.refresh_snapshot()


@pytest.fixture(scope="module")
def with_stray_copies(tmp_path_factory):
    """As secure delete alone leaves a ledger: an earlier release's before its VACUUM, or after a kill."""
    directory = tmp_path_factory.mktemp("stray")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Pages, "clear", lambda *_: None)
        with closing(SqliteLedger(directory, keep=directory)) as ledger:
            churn_hard(ledger, 25)
            alive, rows = markers_in_rows(ledger), rows_of(ledger)
    assert markers_in_files(directory) > alive
    return directory, alive, rows


@pytest.fixture
def ledger(tmp_path):
    with closing(SqliteLedger(tmp_path, keep=tmp_path)) as opened:
        yield opened


def test_thousands_of_deletions_leave_no_marker_without_a_sweep(ledger, tmp_path, monkeypatch):
    clear = Pages.clear

    def only_logged(pages, numbers):
        assert not isinstance(numbers, range)
        clear(pages, numbers)

    monkeypatch.setattr(Pages, "clear", only_logged)
    with closing(SqliteLedger(tmp_path, keep=tmp_path)) as command:
        churn_hard(command, 25)
    erase(ledger)
    assert markers_in_files(tmp_path) == markers_in_rows(ledger)
    assert fault_in(ledger.path) is None


def test_a_start_clears_what_was_left_and_changes_no_row(with_stray_copies, tmp_path):
    directory, alive, rows = with_stray_copies
    copy = shutil.copytree(directory, tmp_path / "copy")
    with closing(SqliteLedger(copy, keep=tmp_path)) as ledger:
        assert (markers_in_files(copy), rows_of(ledger), fault_in(ledger.path)) == (alive, rows, None)


def test_a_checkpoint_that_was_not_menos_is_noticed(ledger, tmp_path, monkeypatch):
    monkeypatch.setattr("meno.ledger.sqlite.checkpoints._LOG_BYTES", 1 << 40)
    churn, _ = churn_hard(ledger, 25)
    with closing(sqlite3.connect(ledger.path)) as shell:
        shell.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    churn.change(ledger)
    ledger.refresh_snapshot()
    assert markers_in_files(tmp_path) > markers_in_rows(ledger)
    ledger.scrub()
    assert markers_in_files(tmp_path) == markers_in_rows(ledger)


def test_a_long_reader_only_puts_erasing_off(ledger, tmp_path):
    churn, learner = churn_hard(ledger, 1)
    with ledger.read() as connection:
        before = connection.exec_driver_sql("SELECT question FROM exchanges").all()
        with ledger.write() as writing:
            churn.delete(writing, learner, 20)
        assert not ledger.checkpoint()
        assert connection.exec_driver_sql("SELECT question FROM exchanges").all() == before
    erase(ledger)
    assert markers_in_files(tmp_path) == markers_in_rows(ledger)


@pytest.mark.parametrize("page_size", [512, 4096, 65536])
def test_only_unused_bytes_are_cleared_whatever_the_rows_hold(tmp_path, page_size):
    chance = Churn(page_size).chance
    with closing(sqlite3.connect(path := tmp_path / "any")) as database, closing(Pages(path)) as pages:
        database.executescript(
            f"PRAGMA page_size={page_size}; PRAGMA secure_delete=OFF; CREATE TABLE t (a); CREATE INDEX i ON t (a)"
        )
        for _ in range(400):
            # Overflow pages full of what looks like the header of an empty b-tree page.
            value = chance.randbytes(chance.randrange(8)) + b"\x0d\0\0\0\0\1\0\0" * chance.choice(
                (1, 20, 3000)
            )
            database.execute("REPLACE INTO t (rowid, a) VALUES (?, ?)", [chance.randrange(200), value])
        database.commit()
        rows, before = database.execute("SELECT * FROM t").fetchall(), path.read_bytes()
        pages.clear(range(1, pages.count() + 1))
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert database.execute("SELECT * FROM t").fetchall() == rows and path.read_bytes() != before


def test_pages_that_cannot_be_told_apart_are_left_to_compact(tmp_path):
    SqliteLedger(tmp_path, keep=tmp_path).close()
    with closing(sqlite3.connect(tmp_path / "ledger.sqlite3")) as shell:
        shell.executescript("PRAGMA auto_vacuum=FULL; VACUUM")
    with closing(SqliteLedger(tmp_path, keep=tmp_path)) as ledger:
        churn_hard(ledger, 2)
        with pytest.raises(StorageError, match="meno compact"):
            ledger.scrub()
        ledger.scrub(always=True)
        assert (markers_in_files(tmp_path), fault_in(ledger.path)) == (markers_in_rows(ledger), None)


def test_erasing_one_exchange_writes_a_sliver_of_the_ledger(with_stray_copies, tmp_path):
    def written():
        return psutil.Process().io_counters().write_chars

    copy = shutil.copytree(with_stray_copies[0], tmp_path / "copy")
    with closing(SqliteLedger(copy, keep=tmp_path)) as ledger:
        before = written()
        with ledger.write() as connection:
            Churn(0).delete(connection, connection.exec_driver_sql("SELECT id FROM learners").scalar(), 1)
        erase(ledger)
        after = written()
        erase(ledger)
        assert after - before < 300_000 < ledger.size() / 5 and written() == after


@pytest.mark.parametrize("since", ["nothing", "edited", "copied", "damage was seen", "killed"])
def test_only_a_clean_start_skips_the_check(tmp_path, monkeypatch, since):
    (live := tmp_path / "live").mkdir()
    ledger, checked = SqliteLedger(live, keep=tmp_path), []
    Churn(0).change(ledger)
    if since == "killed":
        monkeypatch.setattr(ledger, "_end_run", lambda: False)
    ledger.close()
    if since == "edited":
        times = ledger.path.stat()
        ledger.path.write_bytes(ledger.path.read_bytes())
        os.utime(ledger.path, ns=(times.st_atime_ns, times.st_mtime_ns))
    elif since == "copied":
        live = shutil.copytree(live, tmp_path / "copy")
    elif since == "damage was seen":
        ask_for_check(live)
    monkeypatch.setattr(files, "_ALWAYS_CHECKED_BYTES", 0)
    monkeypatch.setattr(files, "fault_in", checked.append)
    for _ in range(2):
        SqliteLedger(live, keep=tmp_path).close()
    assert len(checked) == (since != "nothing")


def test_damage_that_a_query_meets_is_mended_at_the_next_start(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_ALWAYS_CHECKED_BYTES", 0)
    with closing(SqliteLedger(tmp_path, keep=tmp_path)) as ledger:
        churn_hard(ledger, 1)
        rows = rows_of(ledger)
        ledger.checkpoint()
        with closing(sqlite3.connect(ledger.path)) as shell:
            (root,) = shell.execute("SELECT rootpage FROM sqlite_master WHERE name = 'notes'").fetchone()
        with ledger.path.open("r+b") as file:
            os.pwrite(file.fileno(), b"?" * 4096, (root - 1) * 4096)
        with pytest.raises(StorageError, match="malformed"):
            rows_of(ledger)
    with closing(SqliteLedger(tmp_path, keep=tmp_path)) as ledger:
        assert rows_of(ledger) == rows


@pytest.mark.sqlite_only
def test_the_daily_pass_comes_once_a_day_across_restarts(open_service, monkeypatch):
    began, passes = now(), []
    monkeypatch.setattr(SqliteLedger, "renew", lambda _: passes.append(hours))
    for hours in (0, 23, 25, 26, 50):
        monkeypatch.setattr(maintenance, "now", lambda hours=hours: began + timedelta(hours=hours))
        service = open_service(backup_hours=0)
        Maintenance(service.settings, service.ledger).full_pass()
        service.close()
    assert passes == [25, 50]


@pytest.mark.sqlite_only
def test_damage_that_the_daily_backup_finds_stays_out_of_the_snapshot(open_service, monkeypatch):
    monkeypatch.setattr(files, "_ALWAYS_CHECKED_BYTES", 0)
    service = open_service()
    ada = Learner(create_app(service))
    ada.remember({"id": "a", "question": "What is a tuple?", "answer": "As it was."})
    with service.ledger.write() as connection:
        facts.put_time(connection, facts.BACKUP_SCHEDULED, now() - timedelta(days=2))
    with closing(sqlite3.connect(service.ledger.path)) as failing_disk:
        failing_disk.executescript("UPDATE exchanges SET answer = 'As it wsa.'")
    with pytest.raises(SetupError, match="damaged"):
        Maintenance(service.settings, service.ledger).full_pass()
    service.close()
    assert Learner(create_app(open_service()), ada.token).get("/api/memories/a")["answer"] == "As it was."


def test_the_daily_pass_catches_up_with_another_programs_deletions(ledger, tmp_path):
    churn_hard(ledger, 2)
    with closing(sqlite3.connect(ledger.path)) as shell:
        shell.executescript("PRAGMA secure_delete=ON; DELETE FROM notes; PRAGMA wal_checkpoint(TRUNCATE)")
    ledger.renew()
    assert markers_in_files(tmp_path) == markers_in_rows(ledger)


@pytest.mark.parametrize(("seed", "longest"), [(0, 60), (2, 100)])
def test_erased_text_does_not_come_back_with_later_writes(ledger, tmp_path, seed, longest):
    """The writer's cache has the pages as they were before their unused bytes were cleared."""
    churn_hard(ledger, 8, seed, longest)
    erase(ledger)
    with ledger.write() as connection:
        connection.execute(tables.exchanges.update().values(importance=0.123))
    assert markers_in_files(tmp_path) == markers_in_rows(ledger)


def test_readers_that_always_overlap_put_erasing_off_only_for_a_while(ledger, tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoints, "_PATIENCE_SECONDS", 0)
    churn, learner = churn_hard(ledger, 1)

    def scrub_beside_a_reader(reading_for):
        with ExitStack() as reading:
            reading.enter_context(ledger.read()).execute(tables.notes.select()).all()
            with ledger.write() as connection:
                churn.delete(connection, learner)
            (ending := threading.Timer(reading_for, reading.close)).start()
            ledger.scrub()
            ending.cancel(), ending.join()
        return log_of(ledger.path).stat().st_size

    assert scrub_beside_a_reader(60) and scrub_beside_a_reader(60)
    monkeypatch.setattr(checkpoints, "_OVERDUE_SECONDS", 0)
    assert not scrub_beside_a_reader(0.05)


def test_a_reader_that_never_ends_is_reported(ledger, monkeypatch, caplog):
    for name in ("_PATIENCE_SECONDS", "_OVERDUE_SECONDS", "_OVERDUE_PATIENCE_SECONDS"):
        monkeypatch.setattr(checkpoints, name, 0)
    with ledger.read() as connection:
        connection.execute(tables.notes.select()).all()
        Churn(0).change(ledger)
        ledger.scrub(), ledger.scrub()
    assert "Deleted text cannot be erased" in caplog.text

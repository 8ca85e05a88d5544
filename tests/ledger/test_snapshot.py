"""Whatever is copied from a running ledger, however slowly, opens as a moment after the copy began."""

import errno
import multiprocessing
import os
import shutil
import signal
import sqlite3
from contextlib import closing, suppress
from itertools import count

import pytest
from sqlalchemy import Connection

from meno.core.errors import SetupError, StorageError
from meno.ledger import erasure, tables
from meno.ledger.sqlite import snapshot, snapshot_keeping
from meno.ledger.sqlite.connections import Connections
from meno.ledger.sqlite.ledger import SqliteLedger
from meno.ledger.sqlite.snapshot_file import SnapshotFile
from meno.ledger.sqlite.snapshot_keeping import SnapshotKeeper
from meno.ops.maintenance import Maintenance
from meno.web.app import create_app
from tests.support.churn import Churn, markers_in_files, markers_in_rows, rows_of, rows_through
from tests.support.learner import Learner

RECOVERED = "RECOVERED FROM ITS SNAPSHOT"
SEEDS = int(os.environ.get("SNAPSHOT_SEEDS", "3"))


@pytest.fixture
def live(tmp_path):
    (tmp_path / "live").mkdir()
    return tmp_path / "live"


@pytest.fixture
def ledger(live):
    with closing(SqliteLedger(live, keep=live.parent)) as opened:
        yield opened


@pytest.fixture
def churn(ledger):
    made = Churn(0)
    for _ in range(20):
        made.change(ledger)
    return made


def rows_in(directory):
    with closing(SqliteLedger(directory, keep=directory.parent)) as opened:
        return rows_of(opened)


def rows_in_snapshot(directory):
    (alone := directory.with_name(f"alone-{os.urandom(4).hex()}")).mkdir()
    shutil.copy(directory / "ledger.snapshot", alone)
    (alone / "ledger.sqlite3").touch()
    return rows_in(alone)


def header_of(directory):
    with closing(SnapshotFile(directory / "ledger.snapshot")) as file:
        return file.header


def slow_copy(source, target, chance):
    """As tar reads: one listing, then each file front to back, up to the size that it had when opened."""
    target.mkdir()
    paths, step = sorted(source.iterdir()), chance.choice((2_000, 10_000, 60_000))
    for path in chance.sample(paths, len(paths)):
        with suppress(FileNotFoundError), path.open("rb", buffering=0) as file:
            size, copied = os.fstat(file.fileno()).st_size, b""
            while len(copied) < size:
                wanted = min(size - len(copied), chance.randint(1, step))
                copied += file.read(wanted).ljust(wanted, b"\0")
                yield from range(chance.choice([1] * 30 + [60]))
            (target / path.name).write_bytes(copied)


@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_slow_copy_opens_as_a_moment_after_it_began(live, tmp_path, monkeypatch, caplog, seed):
    monkeypatch.setattr(snapshot, "LEAST_ROOM_BYTES", 30_000)
    monkeypatch.setattr(snapshot_keeping, "SLICE_SECONDS", 0.0001)
    churn, moments, copying, copies = Churn(seed), [], {}, []
    ledger, command = (SqliteLedger(live, keep=tmp_path) for _ in range(2))
    chance, pwrite = churn.chance, os.pwrite

    def copy_on():
        for target, (copy, began) in list(copying.items()):
            if next(copy, None) is None:
                del copying[target]
                copies.append((target, began, len(moments)))

    def change():
        churn.change(chance.choice((ledger, ledger, command)))
        moments.append(rows_of(ledger))

    def write_in_two_halves(descriptor, data, offset):
        copy_on()
        return pwrite(descriptor, data[: len(data) // 2 if len(data) > 64 else None], offset)

    with monkeypatch.context() as patch:
        # So the copies also advance in the middle of appending and zeroing, and writes come between slices.
        patch.setattr(os, "pwrite", write_in_two_halves)
        patch.setattr(Connections, "pause", lambda _: chance.random() < 0.2 and change())
        while len(copies) < 8:
            change()
            if len(copying) < 4 and chance.random() < 0.2:
                target = tmp_path / f"copy-{len(moments)}"
                copying[target] = slow_copy(live, target, chance), len(moments) - 1
            if (draw := chance.random()) < 0.25:
                ledger.refresh_snapshot(always=draw < 0.01)
    command.close(), ledger.close()
    for target, began, ended in copies:
        meanwhile = moments[began : ended + 1]
        assert rows_in_snapshot(target) in meanwhile
        caplog.clear()
        if (rows := rows_in(target)) not in meanwhile:
            # A ledger that is newer than its snapshot, and passes every check, may be of several moments.
            assert RECOVERED not in caplog.text
            assert frozenset.intersection(*meanwhile) <= rows <= frozenset.union(*meanwhile)
    assert markers_in_files(live) == {m for m in markers_in_files(live) if m.decode() in repr(moments[-1])}


def test_a_stalled_copy_keeps_an_edited_row_though_the_room_runs_out(ledger, live, churn, tmp_path):
    before = rows_of(ledger)
    with (live / "ledger.snapshot").open("rb", buffering=0) as file:
        size = header_of(live).size
        with ledger.write() as connection:
            churn.add(connection, learner := churn.join(connection), 1)
            connection.execute(tables.notes.update().values(text="x" * size))
            churn.edit(connection, learner)
        ledger.refresh_snapshot()
        (tmp_path / "ledger.snapshot").write_bytes(file.read(size))
    shutil.move(tmp_path / "ledger.snapshot", (stalled := tmp_path / "stalled").mkdir() or stalled)
    assert rows_in_snapshot(stalled) == before
    assert markers_in_files(live) == markers_in_rows(ledger)


def test_one_older_page_in_a_copy_is_noticed(ledger, live, churn, tmp_path, caplog):
    def set_passwords(password):
        with ledger.write() as connection:
            connection.execute(tables.learners.update().values(password_hash=password))
        ledger.checkpoint()

    set_passwords("the old one")
    set_passwords("the new one")
    torn = shutil.copytree(live, tmp_path / "copy") / "ledger.sqlite3"
    torn.write_bytes(torn.read_bytes().replace(b"the new one", b"the old one"))
    assert rows_in(torn.parent) == rows_of(ledger) and RECOVERED in caplog.text


def test_a_ledger_that_was_put_in_by_hand_is_believed(live, tmp_path):
    with closing(SqliteLedger(live, keep=tmp_path)) as ledger:
        (churn := Churn(0)).change(ledger)
        earlier = rows_of(ledger)
        with (
            closing(sqlite3.connect(ledger.path)) as source,
            closing(sqlite3.connect(tmp_path / "own")) as own,
        ):
            source.backup(own)
        for _ in range(5):
            churn.change(ledger)
    shutil.copy(tmp_path / "own", live / "ledger.sqlite3")
    assert rows_in(live) == rows_in_snapshot(live) == earlier


def test_a_live_copy_that_is_synced_back_keeps_what_only_its_snapshot_has(live, tmp_path):
    """As `rsync -a` does it, which skips a file of the same size and time, such as the lock."""
    ledger, churn = SqliteLedger(live, keep=tmp_path), Churn(0)
    before_checkpoint = shutil.copy2(ledger.path, tmp_path)
    for _ in range(5):
        churn.change(ledger)
    ledger.checkpoint()
    copy, acknowledged = shutil.copytree(live, tmp_path / "copy"), rows_of(ledger)
    shutil.move(before_checkpoint, copy / "ledger.sqlite3")
    churn.change(ledger)
    ledger.close()
    for path in copy.iterdir():
        if path.name != "ledger.lock":
            shutil.copy2(path, live)
    assert rows_in(live) == acknowledged


@pytest.mark.parametrize("finished", [True, False])
def test_a_pass_amid_an_untar_does_not_undo_the_restore(live, tmp_path, monkeypatch, finished):
    with closing(SqliteLedger(live, keep=tmp_path)) as ledger:
        (churn := Churn(0)).change(ledger)
        backup, expected = shutil.copytree(live, tmp_path / "backup"), rows_of(ledger)
        for _ in range(5):
            churn.change(ledger)
        (backup / "ledger.snapshot").replace(live / "ledger.snapshot")
        maintenance = Maintenance(None, ledger)
        maintenance.snapshot()
        if finished:
            for path in backup.iterdir():
                path.replace(live / path.name)
        else:
            monkeypatch.setattr(snapshot_keeping, "_UNTAR_SECONDS", 0)
            maintenance.snapshot()
            assert rows_in_snapshot(live) == (expected := rows_of(ledger))
    assert rows_in(live) == expected


def test_a_disk_with_no_room_for_a_new_snapshot_keeps_no_deleted_text(ledger, live, churn, monkeypatch):
    with ledger.write() as connection:
        churn.add(connection, learner := churn.join(connection), 1)
        connection.execute(tables.notes.update().values(text="x" * header_of(live).size))
    with ledger.write() as connection:
        erasure.remove_learner(connection, learner)
    nearly_full = shutil.disk_usage(live)._replace(free=header_of(live).size)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: nearly_full)
    with pytest.raises(StorageError, match="too full"):
        ledger.refresh_snapshot()
    assert markers_in_files(live) == markers_in_rows(ledger)
    churn.change(ledger)
    ledger.refresh_snapshot()
    assert markers_in_files(live) == markers_in_rows(ledger)
    assert rows_in_snapshot(live) == rows_of(ledger)


def test_a_recovery_needs_no_room_for_a_copy_of_the_torn_ledger(ledger, live, churn, tmp_path):
    torn = shutil.copytree(live, tmp_path / "copy") / "ledger.sqlite3"
    torn.write_bytes(b"torn" * 5000)
    inode = torn.stat().st_ino
    assert rows_in(torn.parent) == rows_of(ledger)
    [kept] = tmp_path.glob("set-aside/torn-ledger-*/ledger.sqlite3")
    assert (kept.stat().st_ino, kept.read_bytes()) == (inode, b"torn" * 5000)


@pytest.mark.parametrize("failing", ["records", "commit"])
def test_a_write_that_fails_leaves_nothing_in_the_snapshot(ledger, live, churn, monkeypatch, failing):
    before, pwrite = rows_of(ledger), os.pwrite

    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    def nearly_full(descriptor, data, offset):
        pwrite(descriptor, data[:-100], offset)
        full()

    with monkeypatch.context() as patch:
        patch.setattr(
            *((os, "pwrite", nearly_full) if failing == "records" else (Connection, "commit", full))
        )
        with pytest.raises(StorageError, match="No space"), ledger.write() as connection:
            connection.execute(tables.notes.delete())
            churn.add(connection, churn.join(connection), 20)
    assert markers_in_files(live) > markers_in_rows(ledger)
    ledger.refresh_snapshot()
    assert rows_of(ledger) == rows_in_snapshot(live) == before
    assert markers_in_files(live) == markers_in_rows(ledger)


@pytest.mark.parametrize("name", ["ledger.snapshot", "ledger.places", "ledger.swept"])
@pytest.mark.parametrize("harm", ["deleted", "overwritten"])
def test_a_file_that_is_lost_under_a_server_is_made_again(ledger, live, churn, name, harm):
    ledger.refresh_snapshot()
    (live / name).unlink() if harm == "deleted" else (live / name).write_bytes(b"?" * 5000)
    for _ in range(10):
        churn.change(ledger)
    ledger.refresh_snapshot()
    assert rows_in_snapshot(live) == rows_of(ledger)
    assert markers_in_files(live) == markers_in_rows(ledger)


@pytest.mark.parametrize("harm", ["cut short", "one byte changed"])
def test_a_damaged_snapshot_is_refused_rather_than_half_read(ledger, live, churn, tmp_path, harm):
    ledger.refresh_snapshot(always=True)
    path = shutil.copytree(live, tmp_path / "copy") / "ledger.snapshot"
    data = path.read_bytes()
    path.write_bytes(
        data[: header_of(live).base_end - 1] if harm == "cut short" else data.replace(b"><", b"<<", 1)
    )
    with pytest.raises(SetupError, match="so is its snapshot"):
        rows_in_snapshot(path.parent)


def test_compacting_keeps_the_rowids_that_the_snapshot_knows_rows_by(ledger, live, churn):
    with ledger.read() as connection:
        for name in tables.metadata.tables:
            # VACUUM renumbers only a table that has neither an index nor an integer key.
            indexed = connection.exec_driver_sql(f"SELECT * FROM pragma_index_list('{name}')").all()
            keys = connection.exec_driver_sql(f"SELECT type FROM pragma_table_info('{name}') WHERE pk").all()
            assert indexed or keys == [("INTEGER",)], name
    with closing(sqlite3.connect(ledger.path)) as database:
        database.execute("VACUUM")
    for _ in range(20):
        churn.change(ledger)
    assert rows_in_snapshot(live) == rows_of(ledger)


def test_a_stop_gives_up_a_rewrite_and_loses_nothing(ledger, live, churn, monkeypatch):
    monkeypatch.setattr(snapshot_keeping, "SLICE_SECONDS", 0)
    ledger.hurry()
    with pytest.raises(StorageError, match="stopping"):
        ledger.refresh_snapshot(always=True)
    assert not list(live.glob("*.draft")) and rows_in_snapshot(live) == rows_of(ledger)


@pytest.mark.sqlite_only
def test_a_recovery_brings_back_no_replaced_words_or_rights(service, app, llm, open_service, tmp_path):
    old, new = (
        {"name": "ada", "password": "the old password"},
        {"name": "ada", "password": "the new password"},
    )
    ada = Learner(app, Learner(app).post("/api/account", 201, **old)["token"])
    token = ada.post("/api/account/tokens", 201, label="script")
    ada.remember({"id": "reworded", "question": "What is oldquux?", "answer": "This."})
    note = ada.post("/api/notes", 201, text="I use oldquux")
    llm.script(lambda _: "It is oldquux.")
    said = ada.chat("What is a tuple?")
    service.ledger.refresh_snapshot(always=True)

    ada.patch("/api/memories/reworded", question="What is a list?")
    ada.patch(f"/api/notes/{note['id']}", text="I use Linux")
    ada.chat("What is a tuple?", replaces=said["id"])
    ada.delete(f"/api/account/tokens/{token['id']}")
    changed = ada.post("/api/account/password", current_password=old["password"], password=new["password"])
    service.memory.close()
    copy = shutil.copytree(service.settings.data_dir, tmp_path / "copy")
    (copy / "ledger.sqlite3").write_bytes(b"torn" * 5000)

    again = create_app(open_service(data_dir=copy))
    export = Learner(again, changed["token"]).get("/api/export")
    assert (len(export["exchanges"]), [note["text"] for note in export["notes"]]) == (2, ["I use Linux"])
    assert not [path for path in copy.glob("ledger*") if b"oldquux" in path.read_bytes()]
    for revoked in (ada.token, token["token"]):
        Learner(again, revoked).get("/api/export", 401)
    Learner(again, "").post("/api/account/sign-in", 403, **old)
    Learner(again, "").post("/api/account/sign-in", **new)


def test_a_sound_ledger_is_never_replaced_by_an_earlier_moment(ledger, live, churn, tmp_path):
    """After a power cut, a block may be missing from the snapshot, which is not synced at each commit."""
    with ledger.write() as connection:
        connection.execute(tables.learners.update().values(password_hash="earlier"))
    lost_from = header_of(live).confirmed_end
    with ledger.write() as connection:
        connection.execute(tables.learners.update().values(password_hash="acknowledged"))
    copy = shutil.copytree(live, tmp_path / "copy")
    with (
        closing(SnapshotFile(copy / "ledger.snapshot")) as file,
        (copy / "ledger.snapshot").open("r+b") as raw,
    ):
        _, place, _ = list(file.records(next(file.batches(lost_from))))[-1]
        # Its table's number and its rowid.
        os.pwrite(raw.fileno(), bytes(10), place.offset - 14)
    assert rows_in(copy) == rows_of(ledger)


def test_an_abandoned_draft_keeps_no_deleted_text(ledger, live, churn):
    abandoned = (live / "ledger.snapshot").read_bytes()
    for _ in range(20):
        churn.change(ledger)
    (live / "ledger.snapshot.draft").write_bytes(abandoned)
    ledger.refresh_snapshot()
    assert markers_in_files(live) == markers_in_rows(ledger)


def test_damage_at_the_end_of_the_snapshot_stops_no_write(ledger, live, churn):
    with closing(SnapshotFile(live / "ledger.snapshot")) as file:
        file.append(file.header.confirmed_end, file.header.commit + 1, [((999, 1), b"[1234567]")])
    path = live / "ledger.snapshot"
    path.write_bytes(path.read_bytes().replace(b"[1234567]", b"[7654321]"))
    for _ in range(3):
        churn.change(ledger)
    ledger.refresh_snapshot()
    assert rows_in_snapshot(live) == rows_of(ledger)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can make files for another user")
def test_a_command_that_root_runs_leaves_every_file_to_the_servers_user(live):
    os.chown(live, 12345, 12345)
    for name in ("ledger.sqlite3", "ledger.lock", "ledger.erasures"):
        (live / name).touch()
        os.chown(live / name, 12345, 12345)
    with closing(SqliteLedger(live, keep=live.parent)) as command:
        Churn(0).change(command)
        command.scrub(always=True)
    assert {path.name for path in live.iterdir() if path.stat().st_uid != 12345} == set()


def _work_until_killed(live, seed, pipe):
    """Tells the rows before each commit, and that it was acknowledged. Dies amid a random call on a file."""
    ledger, churn = SqliteLedger(live, keep=live.parent), Churn(seed)
    pipe.send(rows_of(ledger)), pipe.recv()
    name = ("pwrite", "fsync", "pwrite", "replace", "pwrite", "ftruncate")[seed % 6]
    calls, call = count(-churn.chance.randrange({"pwrite": 400, "fsync": 30}.get(name, 3))), getattr(os, name)

    def dying(*arguments):
        if next(calls) == 0:
            if name == "pwrite":
                descriptor, data, offset = arguments
                call(descriptor, data[: len(data) // 2 if len(data) > 64 else None], offset)
            os.kill(os.getpid(), signal.SIGKILL)
        return call(*arguments)

    def commit(keeper, connection, *rest, commit=SnapshotKeeper.commit):
        pipe.send(rows_through(connection))
        commit(keeper, connection, *rest)
        pipe.send("acknowledged")

    setattr(os, name, dying)
    SnapshotKeeper.commit, snapshot_keeping.SLICE_SECONDS = commit, 0.0005
    Connections.pause = lambda _: churn.chance.random() < 0.3 and churn.change(ledger)
    while True:
        churn.change(ledger)
        if (draw := churn.chance.random()) < 0.3:
            ledger.refresh_snapshot(always=draw < 0.1)


@pytest.mark.parametrize("seed", range(2 * SEEDS))
@pytest.mark.parametrize("outlived", [False, True], ids=["alone", "beside another process"])
def test_a_kill_at_any_point_loses_nothing_and_leaves_no_deleted_text(live, caplog, seed, outlived):
    forking = multiprocessing.get_context("fork")
    ours, theirs = forking.Pipe()
    (child := forking.Process(target=_work_until_killed, args=(live, seed, theirs), daemon=True)).start()
    theirs.close()
    possible = [ours.recv()]
    survivor = SqliteLedger(live, keep=live.parent) if outlived else None
    ours.send("go")
    with suppress(EOFError):
        while True:
            told = ours.recv()
            possible = possible[-1:] if told == "acknowledged" else [*possible, told]
    child.join()
    assert child.exitcode == -signal.SIGKILL
    with closing(survivor or SqliteLedger(live, keep=live.parent)) as ledger:
        assert rows_of(ledger) in possible and RECOVERED not in caplog.text
        ledger.scrub(), ledger.refresh_snapshot()
        assert markers_in_files(live) == markers_in_rows(ledger)
        assert rows_in_snapshot(live) == rows_of(ledger)

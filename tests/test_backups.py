"""Backups and operators' commands, with the real `tar`, `meno` and server."""

import io
import json
import os
import random
import shutil
import subprocess
import sys
import tarfile
from datetime import UTC, datetime, timedelta

import pytest
import requests

from meno.core.errors import SetupError
from meno.ledger.queries import facts
from meno.ops.backup import write_backup
from meno.ops.maintenance import Maintenance
from meno.ops.restore import stage
from meno.web.app import create_app
from tests.support.learner import Learner
from tests.support.server import Server, clean_environment, eventually


def topics(*names):
    return [{"id": name, "question": f"What is {name}?", "answer": f"All about {name}."} for name in names]


def ids(learner):
    return sorted(exchange["id"] for exchange in learner.exchanges())


def tar(server, *arguments):
    subprocess.run(["tar", *arguments], cwd=server.folder, check=False)


def meno(server, *arguments):
    done = subprocess.run(
        [sys.executable, "-m", "meno", *arguments],
        env=clean_environment(**server.env),
        cwd=server.folder,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def stopped_tar(server):
    server.stop()
    tar(server, "-czf", "backup.tar.gz", "chroma_memory/")
    server.start()


def live_tar(server):
    tar(server, "-czf", "backup.tar.gz", "chroma_memory/")


def meno_backup(server):
    meno(server, "backup", "backup.tar.gz")


def operational(server):
    return eventually(lambda: server.stats()["memory_store"]["status"] == "operational")


@pytest.fixture
def server(start_server):
    return start_server()


@pytest.fixture
def bo(server):
    learner = Learner(server.url)
    learner.remember(*topics("recursion", "sockets"))
    eventually(lambda: server.stats()["index"]["backlog"] == 0)
    return learner


@pytest.mark.parametrize("back_up", [stopped_tar, live_tar, meno_backup])
def test_untarring_over_a_newer_killed_directory_gives_exactly_the_backup(server, bo, back_up):
    back_up(server)
    bo.remember(*topics("closures"))
    bo.delete("/api/memories/sockets")
    server.kill()
    tar(server, "-xzf", "backup.tar.gz")
    server.start()
    assert (ids(bo), bo.finds("network sockets")[0]) == (["recursion", "sockets"], "sockets")
    assert operational(server)


@pytest.mark.parametrize("options", [(), ("--overwrite",)])
def test_untarring_under_a_running_server_restarts_it_on_the_backup(server, bo, options):
    meno_backup(server)
    bo.remember(*topics("closures"))
    tar(server, *options, "-xzf", "backup.tar.gz")
    assert bo.request("POST", "/api/import", json={"exchanges": topics("vanishing")}).status_code == 503
    eventually(server.answers)
    assert ids(bo) == ["recursion", "sockets"]
    bo.remember(*topics("later"))
    assert operational(server)


def test_a_restore_beside_a_server_is_staged_and_keeps_what_it_replaces(server, bo):
    live_tar(server)
    bo.remember(*topics("closures"))
    assert "staged 2 exchanges" in meno(server, "restore", "backup.tar.gz")
    assert len(ids(bo)) == 3
    server.stop()
    server.start()
    assert ids(bo) == ["recursion", "sockets"]
    [kept] = server.folder.glob("backups/set-aside/replaced-*/ledger.sqlite3")
    assert b"closures" in kept.read_bytes()


def test_commands_work_beside_a_server_and_without_one(server, bo):
    other = Learner(server.url)
    other.remember(*topics("generators"))
    assert [e["id"] for e in json.loads(meno(server, "export", other.id))["exchanges"]] == ["generators"]
    meno(server, "erase", other.id, "--yes")
    other.get("/api/export", 401)
    meno(server, "compact")
    meno(server, "reindex")
    assert bo.finds("network sockets")[0] == "sockets"
    server.stop()
    meno(server, "reindex")
    assert not [p for p in server.data_dir.rglob("*") if p.is_file() and b"generators" in p.read_bytes()]


def test_the_download_needs_the_admin_token(start_server, tmp_path):
    server = start_server(MENO_ADMIN_TOKEN="a-long-admin-token")
    bo = Learner(server.url)
    bo.remember(*topics("recursion"))
    bo.get("/api/admin/backup", 401)
    assert requests.get(f"{server.url}/api/admin/backup", timeout=30).status_code == 401
    (tmp_path / "got.tar.gz").write_bytes(
        Learner(server.url, "a-long-admin-token").request("GET", "/api/admin/backup").content
    )
    elsewhere = Server(tmp_path, MENO_DATA_DIR=tmp_path / "elsewhere")
    assert "Restored 1 exchanges" in meno(elsewhere, "restore", "got.tar.gz")


def spoil(path, how):
    data = bytearray(path.read_bytes())
    if how == "emptied":
        data.clear()
    elif how == "cut short":
        del data[len(data) // 2 :]
    elif how == "overwritten":
        data[4096:] = random.Random(0).randbytes(len(data) - 4096)
    else:
        data = data.replace(b"All about recursion", b"All about something")
    path.write_bytes(data)


@pytest.mark.parametrize("how", ["emptied", "cut short", "overwritten", "one value mixed"])
@pytest.mark.sqlite_only
def test_a_torn_ledger_is_recovered_loudly_from_the_snapshot_without_what_was_erased(
    service, ada, outsider, open_service, tmp_path, caplog, how
):
    ada.remember(*topics("recursion", "sockets")), outsider.remember(*topics("closures"))
    note = ada.post("/api/notes", 201, text="I am on Windows")
    service.ledger.refresh_snapshot()
    ada.delete("/api/memories/sockets"), ada.delete(f"/api/notes/{note['id']}"), outsider.delete("/api/me")
    service.memory.close()
    service.ledger.checkpoint()
    copy = shutil.copytree(service.settings.data_dir, tmp_path / "copy")
    spoil(copy / "ledger.sqlite3", how)
    recovered = open_service(data_dir=copy)
    assert "RECOVERED FROM ITS SNAPSHOT" in caplog.text
    again = Learner(create_app(recovered), ada.token)
    assert (ids(again), again.get("/api/notes")["notes"]) == (["recursion"], [])
    eventually(
        lambda: (
            recovered.statistics.summary()["memory_store"] == {"total_memories": 1, "status": "operational"}
        )
    )
    assert again.search("a function that calls itself")[0]["similarity"] > 0.2
    assert not [p for p in copy.rglob("*") if p.is_file() and b"sockets" in p.read_bytes()]


def archive_with(path, name, kind=tarfile.REGTYPE, data=b""):
    with tarfile.open(path, "w:gz") as archive:
        member = tarfile.TarInfo(name)
        member.type, member.size, member.linkname = kind, len(data), "elsewhere"
        archive.addfile(member, io.BytesIO(data))
    return path


@pytest.mark.parametrize(
    ("member", "cause"),
    [
        (("../outside",), "unsafe"),
        (("/chroma_memory/ledger.sqlite3",), "unsafe"),
        (("chroma_memory/ledger.sqlite3", tarfile.SYMTYPE), "unsafe"),
        (("chroma_memory/ledger.sqlite3", tarfile.LNKTYPE), "unsafe"),
        (("chroma_memory/notes.txt",), "must hold one"),
        (("chroma_memory/ledger.sqlite3", tarfile.REGTYPE, b"not a database"), "not a Meno ledger"),
    ],
)
@pytest.mark.sqlite_only
def test_a_bad_archive_is_refused_with_its_cause(service, tmp_path, member, cause):
    with pytest.raises(SetupError, match=cause):
        stage(service.settings, archive_with(tmp_path / "bad.tar.gz", *member))
    assert not list(service.settings.data_dir.glob("restore*"))


@pytest.mark.parametrize(
    "harm", [lambda data: data[:-9], lambda data: data[:-6] + b"\1\2" + data[-4:], lambda _: b"?"]
)
@pytest.mark.sqlite_only
def test_a_damaged_download_is_refused(service, tmp_path, harm):
    archive = tmp_path / "backup.tar.gz"
    write_backup(service.ledger, service.settings.data_dir, archive)
    archive.write_bytes(harm(archive.read_bytes()))
    with pytest.raises(SetupError, match="not a whole tar"):
        stage(service.settings, archive)


def test_scheduled_backups_rotate_and_set_aside_copies_expire(open_service):
    service = open_service(backup_keep=2)
    backups, maintenance = service.settings.backups, Maintenance(service.settings, service.ledger)
    (stale := backups / "set-aside/replaced-long-ago").mkdir(parents=True)
    os.utime(stale, (0, 0))
    for name in ("scheduled-20200101T000000Z.tar.gz", "scheduled-20200102T000000Z.tar.gz", "mine.tar.gz"):
        (backups / name).touch()
    maintenance.full_pass()
    assert not stale.exists() and len(list(backups.glob("*.gz"))) == 3
    with service.ledger.write() as connection:
        facts.put_time(connection, facts.BACKUP_SCHEDULED, datetime.now(UTC) - timedelta(hours=25))
    maintenance.full_pass()
    mine, older, newest = sorted(backups.glob("*.gz"))
    assert (older.name, mine.name) == ("scheduled-20200102T000000Z.tar.gz", "mine.tar.gz")
    assert stage(service.settings, newest) == 0


@pytest.mark.sqlite_only
def test_what_a_killed_backup_or_restore_left_behind_is_removed_in_time(service):
    settings = service.settings
    abandoned = [settings.backups / ".backup-old", settings.data_dir / "restore.old.draft"]
    running = [settings.backups / ".backup-new", settings.data_dir / "restore.new.draft"]
    for folder in abandoned + running:
        folder.mkdir(parents=True)
        (folder / "ledger.sqlite3").touch()
    for folder in abandoned:
        os.utime(folder, (0, 0))
    Maintenance(settings, service.ledger).full_pass()
    assert [folder for folder in abandoned + running if folder.exists()] == running


def test_the_operator_previews_before_forgetting(ada, command):
    ada.remember(topics("sockets")[0] | {"created_at": "2020-01-01"}, *topics("recursion"))
    assert "would forget 1 " in command("forget").output
    assert len(ids(ada)) == 2
    command("forget", "--yes")
    assert ids(ada) == ["recursion"]

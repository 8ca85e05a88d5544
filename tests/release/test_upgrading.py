"""The harness around migrations, proved on the releases' own ledgers."""

import shutil
import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest

from meno.core.errors import SetupError
from meno.ledger.opening import open_ledger
from meno.ledger.peers import open_peers
from meno.ledger.schema import known_formats
from meno.ledger.sqlite.files import format_of
from meno.runtime.set_aside import expire
from tests.release import proofs
from tests.release.proofs import REBUILD
from tests.release.stored import differences, format_among, rows_in_archive
from tests.support.server import clean_environment

pytestmark = pytest.mark.sqlite_only

KILL = "os.kill(os.getpid(), 9)"
UPGRADE = """
import pathlib, sys
from meno.ledger.opening import open_ledger
from meno.settings import Settings
from tests.release import proofs
proofs.use(pathlib.Path(sys.argv[1]))
{}
open_ledger(Settings(_env_file=None))
"""


def upgrade(installation):
    open_ledger(installation.settings).close()


def killed_upgrade(installation, migrations, patch=""):
    command = [sys.executable, "-c", UPGRADE.format(patch), migrations]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], env=clean_environment(**installation.env))
    assert done.returncode == -signal.SIGKILL


def snapshot_of(installation):
    return [path.read_bytes() for path in installation.settings.data_dir.glob("ledger.snapshot")]


def test_the_backup_holds_the_old_format_restores_and_expires(release, installation, add_migration, command):
    before = installation.left_by(release, "live.tar.gz")
    add_migration(REBUILD)
    assert command("upgrade", **installation.env).stdout.endswith(f"format, {known_formats()[0]}.\n")
    upgrade(installation)
    assert "proof" in installation.rows()["exchanges"][0]
    [backup] = installation.backups()
    kept = rows_in_archive(backup)
    assert (format_among(kept), differences(before, kept)) == (format_among(before), {})
    assert command("restore", backup, **installation.env).exit_code == 0
    assert differences(before, installation.rows()) == {}
    expire(installation.settings.backups, timedelta())
    assert installation.backups() == []


def test_a_rebuild_keeps_indexes_foreign_keys_and_autoincrement(release, on_sqlite, add_migration):
    def layout():
        queries = (
            "SELECT name, sql LIKE '%AUTOINCREMENT%' FROM sqlite_master",
            "SELECT name, [table], [from], on_delete FROM sqlite_master, pragma_foreign_key_list(name)",
        )
        with closing(sqlite3.connect(on_sqlite.settings.data_dir / "ledger.sqlite3")) as database:
            return {row for query in queries for row in database.execute(query) if "proofs" not in row[0]}

    on_sqlite.left_by(release)
    upgrade(on_sqlite)
    before = layout()
    add_migration(REBUILD)
    upgrade(on_sqlite)
    assert layout() == before
    assert format_of(on_sqlite.settings.data_dir / "ledger.snapshot") == known_formats()[0]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("raise ValueError('a learner said this')", r"ValueError at \d+_proof.py:\d+\. Nothing"),
        (
            "op.execute('UPDATE reviews SET key = 9999')",
            "refers to one that is missing|foreign key violation",
        ),
        ("op.execute('DELETE FROM learners')", "would lose"),
        ("op.execute('DELETE FROM reviews')", "reviews would lose 2 of its 2 rows"),
    ],
)
def test_a_migration_that_fails_changes_nothing(release, installation, add_migration, fault, cause):
    before, snapshot = installation.left_by(release), snapshot_of(installation)
    add_migration(REBUILD + fault)
    for _ in range(2):
        with pytest.raises(SetupError, match=cause):
            upgrade(installation)
    assert (installation.rows(), snapshot_of(installation)) == (before, snapshot)
    assert len(installation.backups()) == 1


def test_a_migration_that_would_leave_a_ledger_that_looks_damaged_is_refused(
    release, on_sqlite, add_migration
):
    before = on_sqlite.left_by(release)
    add_migration("op.execute(\"UPDATE exchanges SET answer = 'other'\")")
    with pytest.raises(SetupError, match="checksum"):
        upgrade(on_sqlite)
    assert on_sqlite.rows() == before


def test_a_migration_that_is_killed_changes_nothing(release, installation, add_migration):
    before, snapshot = installation.left_by(release), snapshot_of(installation)
    # With so small a cache, the uncommitted pages are on the disk.
    spill = "" if installation.url else "op.execute('PRAGMA cache_size=1')"
    killed_upgrade(installation, add_migration(spill + REBUILD + KILL))
    assert (installation.rows(), snapshot_of(installation)) == (before, snapshot)
    proofs.use(proofs.REAL)
    upgrade(installation)
    assert differences(before, installation.rows()) == {}


def test_the_comparison_notices_lost_and_changed_rows(release, installation, add_migration):
    before = installation.left_by(release)
    harm = "op.execute('DELETE FROM reviews')\nop.execute(\"UPDATE cards SET back = '' WHERE back <> ''\")"
    add_migration(harm, "shrinks = ['reviews']")
    upgrade(installation)
    assert differences(before, installation.rows()) == {
        "reviews": {"lost": 2, "gained": 0},
        "cards": {"lost": 1, "gained": 1},
    }


@pytest.mark.parametrize("obstacle", ["no room", "no folder"])
def test_with_no_backup_there_is_no_upgrade(release, installation, add_migration, monkeypatch, obstacle):
    before = installation.left_by(release)
    add_migration(REBUILD)
    if obstacle == "no room":
        usage = shutil.disk_usage(".")._replace(free=1000)
        monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    else:
        installation.folder.mkdir(exist_ok=True), installation.settings.backups.touch()
    with pytest.raises(SetupError, match=r"no backup could be written .* MENO_BACKUP_DIR"):
        upgrade(installation)
    assert (installation.rows(), installation.backups()) == (before, [])


def test_nothing_is_upgraded_under_an_older_server(
    release, installation, add_migration, command, monkeypatch
):
    monkeypatch.setattr("meno.ledger.postgres.opening._WAIT_SECONDS", 0)
    installation.left_by(release)
    with closing(open_ledger(installation.settings)), closing(open_peers(installation.settings)) as server:
        assert server.attend(alone=False)
        before = installation.rows()
        add_migration(REBUILD)
        assert "while an older Meno is using it" in command("export", "bo", **installation.env).stderr
        assert installation.rows() == before


def test_the_doctor_upgrades_nothing(release, installation, add_migration, command, llm):
    before = installation.left_by(release)
    add_migration(REBUILD)
    said = command("doctor", **installation.env, MENO_LLM_BASE_URL=llm.base_url, MENO_LLM_MODEL="scripted")
    assert "upgraded at the next start" in said.output and installation.rows() == before


def test_of_processes_that_start_together_one_upgrades(release, installation, add_migration):
    before = installation.left_by(release)
    add_migration(REBUILD)
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(upgrade, [installation] * 3))
    assert len(installation.backups()) == 1 and differences(before, installation.rows()) == {}


def learners_data(rows):
    names = ("learners", "credentials", "conversations", "exchanges", "notes", "cards", "reviews")
    # A recovery does not tell caches that are gone of its deletions.
    return {name: [row | {"revision": 0, "rewrites": 0} for row in rows[name]] for name in names}


@pytest.mark.parametrize("course", ["no migration", "rebuilt", "killed after the commit"])
def test_a_recovery_from_an_old_snapshot_repeats_its_erasures(
    release, on_sqlite, add_migration, command, course
):
    before, directory = learners_data(on_sqlite.left_by(release, "live.tar.gz")), on_sqlite.settings.data_dir
    assert b"zebraquux" in snapshot_of(on_sqlite)[0]
    (directory / "ledger.sqlite3").write_bytes(b"")
    if course != "no migration":
        migrations = add_migration(REBUILD)
    if course == "killed after the commit":
        killed_upgrade(
            on_sqlite, migrations, f"import os, meno.ledger.erasure as e; e.repeat = lambda *_: {KILL}"
        )
    upgrade(on_sqlite)
    assert differences(before, learners_data(on_sqlite.rows())) == {}
    assert [path for path in directory.glob("ledger.*") if b"zebraquux" in path.read_bytes()] == []
    if course != "no migration":
        assert command("restore", *on_sqlite.backups()).exit_code == 0
        assert differences(before, learners_data(on_sqlite.rows())) == {}

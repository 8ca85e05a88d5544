"""Moving a ledger between SQLite and PostgreSQL, by `meno migrate` and by backup and restore."""

import re
import sqlite3
import tarfile
from contextlib import closing
from dataclasses import replace

import psycopg
import pytest

from meno.core.errors import SetupError
from meno.documents.screenshots import cleaned
from meno.ledger.postgres import rows as postgres_rows
from meno.ledger.queries import exchanges
from meno.ledger.tables import metadata
from meno.web.app import create_app
from tests.support.attachments import cleaned_screenshot
from tests.support.learner import Learner
from tests.support.server import eventually

ODD = "a NUL \0, its escape \1\1, a tab \t, a backslash \\N and 😀"


@pytest.fixture
def url(postgres):
    return postgres.new_database()


@pytest.fixture
def past(service, ada, outsider):
    """A stopped SQLite ledger with something in every table, whose highest key has been deleted."""
    said = ada.chat("Remember that I use Windows. What is a tuple?")
    ada.remember({"id": "old", "question": "What is a socket?", "answer": "An end.", "importance": -0.0})
    ada.post("/api/notes", 201, text="I like short answers")
    card = {"id": "old", "reviews": [{"reviewed_at": "2024-01-01", "rating": "good"}]}
    outsider.post("/api/import", exchanges=[{"id": "old", "question": "Why?", "answer": "So."}], cards=[card])
    odd = replace(service.memory.store.get(ada.id, said["id"]), id="odd", request_id=None, answer=ODD)
    service.memory.store.add(ada.id, odd, images={"a" * 24: cleaned(cleaned_screenshot())})
    service.memory.catch_up()
    ada.delete(f"/api/memories/{ada.chat('What is a list?')['id']}")
    held = ada.exchanges()
    service.close()
    return held


def dump(path):
    with closing(sqlite3.connect(path)) as database:
        names = [*metadata.tables, "sqlite_sequence"]
        return {name: sorted(database.execute(f"SELECT * FROM {name}"), key=repr) for name in names}


def tables_in(url):
    with psycopg.connect(url) as connection:
        return connection.execute("SELECT count(*) FROM pg_tables WHERE schemaname = 'public'").fetchone()[0]


def succeeded(result):
    assert result.exit_code == 0, result.output
    return result.stdout


def refused(result):
    assert result.exit_code == 1, result.output
    return result.stderr


def as_learner(learner, service):
    return Learner(create_app(service), learner.token)


def test_there_and_back_changes_nothing(past, url, command, tmp_path):
    ledger = tmp_path / "chroma_memory/ledger.sqlite3"
    before = dump(ledger)
    assert "verified 4 exchanges of 2 learners" in succeeded(command("migrate", "--to", url))
    assert dump(ledger) == before
    assert "--replace" in refused(command("migrate", "--to", "sqlite", MENO_DATABASE_URL=url))
    succeeded(command("migrate", "--to", "sqlite", "--replace", MENO_DATABASE_URL=url))
    [kept] = tmp_path.glob("backups/set-aside/replaced-*/ledger.sqlite3")
    assert dump(ledger) == dump(kept) == before


def test_learners_go_on_where_they_were_and_no_key_is_used_twice(past, ada, url, command, open_service):
    with pytest.raises(SetupError, match="meno migrate"):
        open_service(database_url=url)
    succeeded(command("migrate", MENO_DATABASE_URL=url))
    for key, settings in ((6, {"database_url": url}), (7, {})):
        service = open_service(**settings)
        again = as_learner(ada, service)
        assert again.exchanges() == past and again.finds("network sockets")[0] == "old"
        said = again.chat("What is a set?")
        with service.ledger.read() as connection:
            assert exchanges.keys_of(connection, ada.id, [said["id"]]) == [key]
        again.delete(f"/api/memories/{said['id']}")
        service.close()
        if settings:
            succeeded(command("migrate", "--to", "sqlite", "--replace", MENO_DATABASE_URL=url))


def test_a_target_with_learners_is_replaced_only_when_asked_and_is_kept(past, url, command, tmp_path):
    succeeded(command("migrate", "--to", url))
    assert "--replace" in refused(command("migrate", "--to", url))
    kept = re.search(r"kept in (\S+)\.\n", succeeded(command("migrate", "--to", url, "--replace")))[1]
    assert "Restored 4" in succeeded(command("restore", kept, MENO_DATA_DIR=str(tmp_path / "other")))


def test_a_copy_that_differs_leaves_nothing_behind(past, url, command, monkeypatch):
    monkeypatch.setitem(postgres_rows._INWARD, "text", lambda text: text.replace("\0", ""))
    assert "table exchanges differs" in refused(command("migrate", "--to", url))
    assert tables_in(url) == 0


def test_a_server_on_either_side_stops_a_migration_or_a_restore(past, url, command, open_service, tmp_path):
    succeeded(command("backup", archive := tmp_path / "backup.tar.gz"))
    on_sqlite = open_service()
    assert "Stop it first" in refused(command("migrate", "--to", url))
    on_sqlite.close()
    open_service(database_url=url, data_dir=tmp_path / "elsewhere")
    for arguments in (["migrate"], ["migrate", "--to", "sqlite", "--replace"], ["restore", archive]):
        assert "Stop every one" in refused(command(*arguments, MENO_DATABASE_URL=url))


def test_a_migration_that_lacks_something_says_what(url, command):
    assert "MENO_DATABASE_URL" in refused(command("migrate"))
    assert "MENO_DATABASE_URL" in refused(command("migrate", "--to", "sqlite"))
    assert "sesame" not in refused(command("migrate", "--to", "mysql://ada:sesame@127.0.0.1/meno"))
    assert "no SQLite ledger" in refused(command("migrate", "--to", url))
    assert "no Meno data" in refused(command("migrate", "--to", "sqlite", MENO_DATABASE_URL=url))


def test_a_backup_of_either_database_restores_into_the_other(
    past, ada, url, command, open_service, chroma_server, tmp_path
):
    stores = {"database_url": url, "index_url": chroma_server.url, "index_namespace": "restored"}
    stores["data_dir"] = tmp_path / "unused"
    env = {f"MENO_{name.upper()}": str(value) for name, value in stores.items()}
    succeeded(command("backup", first := tmp_path / "first.tar.gz"))
    assert succeeded(command("restore", first, **env)) == "Restored 4 exchanges.\n"
    service = open_service(**stores, admin_token="a long enough token")
    moved = as_learner(ada, service)
    moved.delete("/api/memories/old")
    later = moved.chat("What is a generator?")["id"]
    service.memory.catch_up()
    download = Learner(moved.target, "a long enough token").request("GET", "/api/admin/backup")
    (second := tmp_path / "second.tar.gz").write_bytes(download.data)
    service.close()

    (cut := tmp_path / "cut.tar.gz").write_bytes(first.read_bytes()[:-9])
    assert "not a whole tar" in refused(command("restore", cut, **env))
    assert "What was there is kept" in succeeded(command("restore", first, **env))
    service = open_service(**stores)
    eventually(lambda: service.memory.healthy)
    assert as_learner(ada, service).exchanges() == past
    assert as_learner(ada, service).search("network endpoints")[0]["id"] == "old"
    assert not stores["data_dir"].exists()

    succeeded(command("restore", second))
    assert as_learner(ada, open_service()).finds("generators")[0] == later
    with tarfile.open(first) as one, tarfile.open(second) as other:
        assert [name.partition("/")[2] for name in one.getnames()] == [
            name.partition("/")[2] for name in other.getnames()
        ]

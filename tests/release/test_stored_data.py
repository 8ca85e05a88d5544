"""What a release stored opens whole: with today's migrations, and with one more that rebuilds the main tables."""

import json

import pytest

from meno.ledger.opening import open_ledger
from meno.ledger.schema import known_formats
from meno.web.app import create_app
from tests.release import proofs
from tests.release.history import ADA, BO
from tests.release.stored import differences, format_among, keys_of, rows_in_archive
from tests.support.learner import Learner

pytestmark = pytest.mark.sqlite_only


@pytest.fixture(params=["today", "rebuilt"])
def migrations(request, add_migration):
    if request.param == "rebuilt":
        add_migration(proofs.REBUILD)


def succeeded(result):
    assert result.exit_code == 0, result.output


def assert_whole(installation, before):
    open_ledger(installation.settings).close()
    after = installation.rows()
    assert (format_among(after), differences(before, after)) == (known_formats()[0], {})


def holds(whole, part):
    """Whether `whole` has everything of `part`, perhaps with more fields."""
    if isinstance(part, dict):
        return all(name in whole and holds(whole[name], value) for name, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


def released_export(release):
    exported = json.loads((release / "export.json").read_text())
    return {name: value for name, value in exported.items() if name not in ("exported_at", "version")}


def test_the_fixtures_have_something_in_every_table_of_learners_data(release):
    rows = rows_in_archive(release / "backup.tar.gz")
    assert {table for table, found in rows.items() if not found} <= {"outbox"}
    assert {row["agent_type"] for row in rows["conversations"]} == {"normal", "strict"}
    assert {row["kind"] for row in rows["credentials"]} == {"session", "token"}
    assert None in {row["name"] for row in rows["learners"]}


@pytest.mark.parametrize("archive", ["directory.tar.gz", "live.tar.gz", "backup.tar.gz"])
def test_an_untarred_directory_keeps_every_row(release, migrations, on_sqlite, archive):
    assert_whole(on_sqlite, on_sqlite.left_by(release, archive))


def test_a_postgresql_ledger_keeps_every_row(release, migrations, on_postgres):
    assert_whole(on_postgres, on_postgres.left_by(release))


@pytest.mark.parametrize("archive", ["live.tar.gz", "backup.tar.gz"])
def test_a_restore_keeps_every_row(release, migrations, installation, command, archive):
    succeeded(command("restore", release / archive, **installation.env))
    assert_whole(installation, rows_in_archive(release / archive))


def test_a_move_to_postgresql_keeps_every_row(release, migrations, on_sqlite, on_postgres, command):
    before = on_sqlite.left_by(release)
    succeeded(command("migrate", "--to", on_postgres.url))
    assert_whole(on_postgres, before)


def test_a_move_to_sqlite_keeps_every_row_and_only_reads_postgresql(
    release, migrations, on_sqlite, on_postgres, command
):
    before = on_postgres.left_by(release)
    succeeded(command("migrate", "--to", "sqlite", MENO_DATABASE_URL=on_postgres.url))
    assert_whole(on_sqlite, before)
    assert on_postgres.rows() == before


def test_a_restore_over_an_old_postgresql_ledger_keeps_that_in_its_own_format(
    release, migrations, on_postgres, command
):
    replaced = on_postgres.left_by(release)
    succeeded(command("restore", release / "directory.tar.gz", **on_postgres.env))
    assert_whole(on_postgres, rows_in_archive(release / "directory.tar.gz"))
    [kept] = map(rows_in_archive, on_postgres.settings.backups.glob("set-aside/replaced-*/*.tar.gz"))
    assert (format_among(kept), differences(replaced, kept)) == (format_among(replaced), {})


def test_learners_sign_in_and_the_tutor_remembers(release, migrations, installation, open_service, llm):
    before, keys = installation.left_by(release, "live.tar.gz"), keys_of(release)
    app = create_app(open_service(**installation.place))
    nobody = Learner(app, "")
    ada = Learner(app, nobody.post("/api/account/sign-in", **ADA)["token"])
    assert holds(ada.get("/api/export"), released_export(release))
    assert {Learner(app, keys[name]).get("/api/me")["name"] for name in ("session", "api_token")} == {
        ADA["name"]
    }
    assert "recursion" in ada.recalls("What is recursion again?")
    assert "calls itself" in str(llm.requests[-1])
    last_key = next(row["seq"] for row in before["sqlite_sequence"] if row["name"] == "exchanges")
    assert max(row["key"] for row in installation.rows()["exchanges"]) == last_key + 1
    assert "promise" in Learner(app, keys["guest"]).search("asynchronous promises")[0]["question"]
    Learner(app, keys["leaver"]).get("/api/me", 401)
    assert len(Learner(app, nobody.post("/api/account/sign-in", **BO)["token"]).exchanges()) == 1
    recovered = nobody.post("/api/account/recover", **ADA, recovery_code=keys["recovery_code"])
    # Foreign keys are on again, and still cascade.
    Learner(app, recovered["token"]).delete("/api/me")
    left = installation.rows()
    assert (len(left["exchanges"]), len(left["encodings"]), left["reviews"]) == (2, 2, [])


def test_an_export_imports_whole(release, ada):
    assert ada.request("POST", "/api/import", data=(release / "export.json").read_bytes()).status_code == 200
    assert holds(ada.get("/api/export"), released_export(release))

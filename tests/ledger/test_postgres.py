"""The ledger's transactions on a real PostgreSQL."""

import signal
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import psycopg
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import exc, insert, select

from meno.core.errors import SetupError, StorageError
from meno.core.fields import now
from meno.ledger import erasure, tables
from meno.ledger.opening import open_ledger
from meno.ledger.postgres.ledger import WRITING, PostgresLedger
from meno.ledger.queries import database_state, facts, learners
from meno.ops.health import require_healthy
from meno.settings import Settings
from tests.support.daemons import Postgres


@pytest.fixture
def url(postgres):
    return postgres.new_database()


@pytest.fixture
def opened(tmp_path):
    def open_it(url, **options):
        settings = Settings(_env_file=None, data_dir=tmp_path / "data", database_url=url)
        ledgers.append(open_ledger(settings, **options))
        return ledgers[-1]

    ledgers = []
    yield open_it
    for ledger in ledgers:
        ledger.close()


def sql(url, statement):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None


def put(ledger, value):
    with ledger.write() as connection:
        facts.put(connection, "state", value)


def state(ledger):
    with ledger.read() as connection:
        return facts.get(connection, "state")


def test_the_migrations_build_exactly_the_tables_and_no_data_directory(opened, url, tmp_path):
    ledger = opened(url)
    with ledger.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []
    assert ledger.size() > 0 and not (tmp_path / "data").exists()


def test_every_text_column_is_unbounded_and_in_code_point_order(opened, url):
    opened(url)
    kinds = sql(
        url,
        "SELECT DISTINCT data_type, collation_name FROM information_schema.columns WHERE table_schema = 'public' "
        "AND table_name <> 'alembic_version' AND data_type IN ('text', 'character varying')",
    )
    assert kinds == [("text", "C")]


def test_any_text_comes_back_exactly_and_in_order(opened, url):
    names = sorted(["a", "B", "_", "é", "a\0", "a\0b", "a\1", "a\1\1", "a\1\2", "a\2", "😀", "x" * 300])
    with opened(url).write() as connection:
        for name in reversed(names):
            facts.put(connection, name, name)
        assert [facts.get(connection, name) for name in names] == names
        assert connection.scalars(select(tables.facts.c.name).order_by("name")).all() == names


def test_processes_that_start_together_migrate_once(opened, url):
    with ThreadPoolExecutor(4) as pool:
        ledgers = list(pool.map(opened, [url] * 4))
    assert [state(ledger) for ledger in ledgers] == [None] * 4
    assert len(sql(url, "SELECT * FROM alembic_version")) == 1


def test_writers_with_no_owner_take_turns_across_processes_whatever_the_servers_defaults(opened, url):
    name = url.rpartition("/")[2]
    sql(url, f"ALTER DATABASE {name} SET default_transaction_isolation = 'repeatable read'")
    sql(url, f"ALTER DATABASE {name} SET synchronous_commit = off")

    def count(ledger):
        for _ in range(20):
            with ledger.write() as connection:
                assert connection.exec_driver_sql("SHOW synchronous_commit").scalar() == "on"
                facts.put(connection, "state", str(int(facts.get(connection, "state") or 0) + 1))

    ledgers = [opened(url), opened(url)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(count, ledgers * 2))
    assert state(ledgers[0]) == "80"


def test_a_read_is_one_view_and_cannot_write(opened, url):
    ledger = opened(url)
    put(ledger, "before")
    with pytest.raises(StorageError, match="read only"), ledger.read() as connection:
        assert facts.get(connection, "state") == "before"
        put(ledger, "after")
        assert facts.get(connection, "state") == "before"
        facts.put(connection, "state", "sneaked")
    assert state(ledger) == "after"


def test_a_frozen_writer_loses_the_lock_and_its_write(opened, url):
    other = opened(url)
    with closing(PostgresLedger(url, WRITING._replace(idle_in_transaction_session_timeout=0.3))) as frozen:
        with pytest.raises(StorageError), frozen.write() as connection:
            facts.put(connection, "state", "frozen")
            put(other, "went on")
        assert state(frozen) == "went on"
        put(frozen, "thawed")
    assert state(other) == "thawed"


def test_a_failure_quotes_no_value(opened, url):
    words = "my " + "diary"
    with pytest.raises(StorageError, match="unique violation") as failure, opened(url).write() as connection:
        connection.execute(insert(tables.facts), [{"name": words, "value": ""}] * 2)
    assert words not in "".join(traceback.format_exception(failure.value))


def test_a_write_whose_error_was_swallowed_is_not_acknowledged(opened, url):
    ledger = opened(url)
    with pytest.raises(StorageError), ledger.write() as connection:
        facts.put(connection, "state", "lost")
        with suppress(exc.DBAPIError):
            connection.exec_driver_sql("SELECT 1 / 0")
    assert state(ledger) is None


def test_erasures_do_not_pile_up_and_a_scrub_clears_their_mark(opened, url):
    ledger = opened(url)
    with ledger.write() as connection:
        learners.create(connection, "ada", now())
        erasure.remove_learner(connection, "ada")
    ledger.scrub()
    with ledger.write() as connection:
        assert (connection.info.get("erasures"), facts.get(connection, facts.UNSCRUBBED)) == (None, "")


def test_it_fails_while_the_database_is_down_or_hung_and_recovers_by_itself(opened, monkeypatch):
    with Postgres() as server:
        ledger = opened(server.new_database())
        put(ledger, "durable")
        server.kill()
        server.start()
        assert state(ledger) == "durable"
        put(ledger, "restarted")
        with monkeypatch.context() as patch:
            patch.setattr("meno.ledger.postgres.ledger._BEGIN_SECONDS", 0.5)
            server.signal(signal.SIGSTOP)
            with pytest.raises(StorageError, match="does not answer"):
                state(ledger)
        server.kill()
        with pytest.raises(StorageError, match="cannot be reached"):
            put(ledger, "down")
        server.start()
        assert state(ledger) == "restarted"
        put(ledger, "again")


def test_a_standby_is_unhealthy_until_it_is_promoted_also_for_an_ordinary_user(opened):
    with Postgres() as server:
        admin = server.url_of("postgres")
        sql(admin, "CREATE ROLE tutor LOGIN")
        sql(admin, "CREATE DATABASE own OWNER tutor")
        ledger = opened(url := server.url_of("own").replace("meno@", "tutor@"))
        require_healthy(ledger)
        with ledger.read() as connection:
            assert database_state.home(connection)
        with pytest.raises(StorageError, match="read-only"):
            require_healthy(opened(f"{url}?options=-cdefault_transaction_read_only%3Don"))
        server.kill()
        (server.folder / "data/standby.signal").touch()
        server.start()
        with pytest.raises(StorageError, match="read-only"):
            require_healthy(ledger)
        with pytest.raises(StorageError, match="read only"):
            put(ledger, "refused")
        sql(admin, "SELECT pg_promote()")
        require_healthy(ledger)
        put(ledger, "promoted")


def test_waiting_writers_leave_the_readers_their_connections(opened, url):
    ledger = opened(url)
    waiters = [threading.Thread(target=put, args=(ledger, "waited")) for _ in range(20)]
    with ledger.write():
        for waiter in waiters:
            waiter.start()
        assert state(ledger) is None
    for waiter in waiters:
        waiter.join()
    assert state(ledger) == "waited"


@pytest.mark.parametrize(
    "table", ["notes (id int)", "alembic_version AS SELECT 'ae1027a6acf' AS version_num"]
)
def test_another_programs_tables_are_refused_and_left_alone(opened, url, table):
    sql(url, f"CREATE TABLE {table}")
    with pytest.raises(SetupError, match=r"MENO_DATABASE_URL.*not Meno's"):
        opened(url)
    assert len(sql(url, "SELECT 1 FROM pg_tables WHERE schemaname = 'public'")) == 1


def test_a_newer_format_is_refused(opened, url):
    opened(url)
    sql(url, "UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(SetupError, match=r"MENO_DATABASE_URL.*newer Meno"):
        opened(url)


def test_a_command_creates_no_tables(opened, url):
    with pytest.raises(SetupError, match="no Meno data in MENO_DATABASE_URL"):
        opened(url, create=False)
    assert sql(url, "SELECT 1 FROM pg_tables WHERE schemaname = 'public'") == []


def test_another_programs_chroma_is_not_taken_for_the_index(opened, url, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/chroma.sqlite3").touch()
    with pytest.raises(SetupError, match="meno import-chroma"):
        opened(url)


def test_each_unusable_url_is_refused_with_its_fix_and_without_its_password(opened):
    with Postgres() as server:
        admin = server.url_of("postgres")
        sql(admin, "CREATE ROLE guest LOGIN PASSWORD 'sesame'")
        sql(admin, "CREATE DATABASE latin ENCODING 'LATIN1' LOCALE_PROVIDER libc TEMPLATE template0")
        rules = server.folder / "data/pg_hba.conf"
        rules.write_text("host all guest 127.0.0.1/32 scram-sha-256\n" + rules.read_text())
        server.kill()
        server.start()
        place = f"127.0.0.1:{server.port}"

        def refusal(url):
            with pytest.raises(SetupError, match="MENO_DATABASE_URL") as failure:
                opened(url)
            assert "sesame" not in "".join(traceback.format_exception(failure.value, limit=0))
            return str(failure.value)

        assert "password is wrong" in refusal(f"postgresql://guest:sesame2@{place}/postgres")
        assert "percent-encode" in refusal(f"postgresql://guest:open@sesame@{place}/postgres")
        assert "does not exist" in refusal(f"postgresql://guest:sesame@{place}/absent")
        assert "owner" in refusal(f"postgresql://guest:sesame@{place}/postgres")
        assert "UTF8" in refusal(f"postgresql://guest:sesame@{place}/latin")
        assert "unknown option" in refusal(f"postgresql://guest:sesame@{place}/postgres?colour=red")
        server.kill()
        assert "cannot be reached" in refusal(f"postgresql://guest:sesame@{place}/postgres")

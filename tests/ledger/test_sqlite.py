import shutil

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from meno.core.errors import StorageError
from meno.ledger.queries import facts
from meno.ledger.sqlite.ledger import SqliteLedger
from meno.ledger.tables import metadata


def put(ledger, value):
    with ledger.write() as connection:
        facts.put(connection, "state", value)


def state_in(directory):
    ledger = SqliteLedger(directory, keep=directory.parent)
    with ledger.read() as connection:
        assert connection.exec_driver_sql("PRAGMA integrity_check").scalar() == "ok"
        state = facts.get(connection, "state")
    ledger.close()
    return state


@pytest.fixture
def live(tmp_path):
    (tmp_path / "live").mkdir()
    return tmp_path / "live"


def test_the_migrations_build_exactly_the_tables(live):
    ledger = SqliteLedger(live, keep=live.parent)
    with ledger.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []
    ledger.close()


def test_commits_that_are_only_in_the_log_survive_a_crash(live, tmp_path):
    ledger = SqliteLedger(live, keep=live.parent)
    for step in range(3):
        put(ledger, "checkpointed")
        ledger.checkpoint()
        put(ledger, f"logged {step}")
        assert state_in(shutil.copytree(live, tmp_path / f"crash-{step}")) == f"logged {step}"
    ledger.close()


@pytest.mark.parametrize("stopped", [True, False])
def test_a_crashed_log_is_not_replayed_into_a_restored_ledger(live, tmp_path, stopped):
    ledger = SqliteLedger(live, keep=live.parent)
    put(ledger, "backed up")
    ledger.close() if stopped else ledger.checkpoint()
    backup = shutil.copy(live / "ledger.sqlite3", tmp_path / "backup")
    its_snapshot = shutil.copy(live / "ledger.snapshot", tmp_path / "snapshot")
    if stopped:
        ledger = SqliteLedger(live, keep=live.parent)
    else:
        put(ledger, "later")
        ledger.checkpoint()
    put(ledger, "latest")
    crashed = shutil.copytree(live, tmp_path / "crashed")
    ledger.close()
    shutil.copy(backup, crashed / "ledger.sqlite3")
    shutil.copy(its_snapshot, crashed / "ledger.snapshot")
    assert state_in(crashed) == "backed up"


def test_nothing_is_acknowledged_into_a_replaced_file(live, tmp_path):
    ledger = SqliteLedger(live, keep=live.parent)
    shutil.copy(live / "ledger.sqlite3", tmp_path / "copy")
    with pytest.raises(StorageError, match="replaced"), ledger.write():
        (tmp_path / "copy").rename(live / "ledger.sqlite3")
    ledger.close()


def test_a_second_process_shares_the_ledger_and_may_outlive_the_first(live, tmp_path):
    first, second = SqliteLedger(live, keep=live.parent), SqliteLedger(live, keep=live.parent)
    put(first, "first")
    first.close()
    put(second, "second")
    assert state_in(shutil.copytree(live, tmp_path / "crash")) == "second"
    second.close()

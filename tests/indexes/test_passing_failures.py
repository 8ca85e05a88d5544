"""One failure of an index costs a look at a few partitions. Only a loss or an outage has all compared."""

import pytest

from meno.indexes.choose import build_index
from meno.indexes.sync.ownership import MARKS_PARTITION
from meno.ledger.queries import holdings, partitions
from meno.ledger.sqlite.ledger import SqliteLedger
from tests.support.in_step import Stepped, exchange
from tests.support.indexes import only

PARTITIONS = 8


@pytest.fixture
def here(choice, tmp_path, monkeypatch):
    """With one learner in each partition."""
    monkeypatch.setattr(partitions, "FULL_AT", 1)
    with Stepped(SqliteLedger(tmp_path, keep=tmp_path), build_index(choice)) as stepped:
        stepped.catch_up()
        stepped.learners = [stepped.learner_with(1) for _ in range(PARTITIONS)]
        stepped.catch_up()
        yield stepped


def fail(here, method, times=1):
    real, failures = getattr(here.index, method), [TimeoutError()] * times

    def call(*given):
        if failures:
            raise failures.pop()
        return real(*given)

    setattr(here.index, method, call)


def fail_a_search(here, times=1):
    fail(here, "search", times)
    assert here.finds(here.learners[0], "sort a list") == {"0"}
    assert here.follower.state == "down"


def compared_in_recovering(here):
    compared, ids = set(), here.index.ids
    here.index.ids = lambda number: compared.add(number) or ids(number)
    for _ in range(3):
        here.catch_up()
    del here.index.ids
    here.assert_in_step()
    return compared & set(range(1, PARTITIONS + 1))


@only("chroma", "sqlite-vec", "chroma-server", "pgvector")
def test_one_failed_search_doubts_nothing_and_compares_a_few_partitions(here, monkeypatch):
    fail_a_search(here)
    monkeypatch.setattr(holdings, "doubt_all", lambda *_: pytest.fail("all were doubted"))
    assert compared_in_recovering(here) == {1, 6, 7, 8}


@only("pgvector")
@pytest.mark.parametrize("method", ["check", "upsert"])
def test_nor_does_one_failed_check_or_write(here, method):
    fail(here, method)
    here.follower.breaker._check_at = 0
    here.store.add(here.learners[0], exchange())
    here.catch_up()
    assert here.follower.state == "down"
    assert compared_in_recovering(here) <= {1, 6, 7, 8}


@only("pgvector")
@pytest.mark.parametrize("lost", [1, PARTITIONS, MARKS_PARTITION])
def test_any_sign_of_loss_has_every_partition_compared(here, lost):
    for number in (lost, 3):
        here.index.drop(number)
    fail_a_search(here)
    assert len(compared_in_recovering(here)) == PARTITIONS


@only("pgvector")
def test_so_has_a_failure_that_outlasts_a_retry(here):
    here.index.drop(3)
    fail_a_search(here, times=2)
    assert len(compared_in_recovering(here)) == PARTITIONS


@only("sqlite-vec")
def test_files_that_fail_a_second_search_are_replaced(here):
    for spoilt in (False, True):
        fail_a_search(here)
        assert here.follower.breaker.spoilt == spoilt
        compared_in_recovering(here)

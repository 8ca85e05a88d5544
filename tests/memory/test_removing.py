"""Upkeep and large deletions keep the ledger's write lock briefly, and only when they have work."""

from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta

import pytest

from meno.core.fields import now
from meno.ledger.queries import exchanges, holdings
from meno.ledger.records import new_id
from meno.memory import removing
from meno.memory.forgetting import apply_retention
from meno.ops.maintenance import Maintenance

pytestmark = pytest.mark.sqlite_only


@pytest.fixture
def left_after_each_write(service, ada, monkeypatch):
    """How many exchanges Ada has after each transaction from now on."""
    write, counts = service.ledger.write, []

    @contextmanager
    def counting(*owner):
        with write(*owner) as connection:
            yield connection
            counts.append(len(exchanges.keys_where(connection, ada.id)))

    monkeypatch.setattr(service.ledger, "write", counting)
    return counts


@pytest.mark.parametrize(
    "path", ["/api/me", "/api/conversations/{conversation_id}", "/api/problems/{id}", "retention"]
)
def test_a_long_history_goes_in_several_transactions(service, ada, monkeypatch, left_after_each_write, path):
    said = ada.chat("Why does my loop never end?")
    first = service.memory.store.get(ada.id, said["id"])
    more = [replace(first, id=new_id(), request_id=None, problem_id=first.id) for _ in range(99)]
    with service.ledger.write() as connection:
        exchanges.add(connection, ada.id, [(one, None) for one in more], grouped=True)
    monkeypatch.setattr(removing, "_TRANSACTION_SECONDS", 0)
    if path == "retention":
        assert sum(apply_retention(service.ledger, 1, now() + timedelta(days=2))) == 100
    else:
        ada.delete(path.format(**said))
    assert {100, 75, 50, 25, 0} <= set(left_after_each_write)


@pytest.mark.parametrize("count", [0, 1, 25, 26, 1000])
def test_each_key_is_worked_on_once_and_in_order(service, ada, count):
    batches = []
    removing.in_short_writes(service.ledger, ada.id, range(count), lambda _c, _l, keys: batches.append(keys))
    assert [key for batch in batches for key in batch] == list(range(count))
    assert all(0 < len(batch) <= 100 for batch in batches)


def test_retention_writes_nothing_for_a_learner_who_loses_nothing(service, ada, left_after_each_write):
    assert list(apply_retention(service.ledger, 30, now())) == [0]
    assert left_after_each_write == []


def test_the_hourly_pass_rebuilds_no_partition_of_embedded_chroma(service, ada):
    ada.chat("What is a tuple?")
    ada.delete(f"/api/memories/{ada.chat('What is a set?')['id']}")
    service.memory.catch_up()
    segments = list(service.settings.data_dir.glob("*/header.bin"))
    Maintenance(service.settings, service.ledger).full_pass()
    service.memory.catch_up()
    with service.ledger.read() as connection:
        assert not holdings.work_left(connection)
    assert list(service.settings.data_dir.glob("*/header.bin")) == segments

"""A leader freezes at the worst moment, another takes over, and the first goes on as if nothing had happened."""

import secrets
from contextlib import ExitStack

import pytest

from meno.indexes.choose import build_index
from meno.indexes.sync import term
from meno.indexes.sync.indexing import DUTY
from meno.ledger.postgres.ledger import PostgresLedger
from meno.ledger.postgres.peers import PostgresPeers
from meno.ledger.queries import holdings, partitions
from meno.settings.stores import IndexChoice
from tests.support.in_step import Stepped, exchange


@pytest.fixture
def pair(postgres, ledger_template, vector_database, tmp_path):
    url, namespace = postgres.copy_of(ledger_template), f"test_{secrets.token_hex(6)}"
    choice = IndexChoice(kind="pgvector", directory=tmp_path, url=vector_database, namespace=namespace)
    with ExitStack() as stack:
        both = [
            stack.enter_context(Stepped(PostgresLedger(url), build_index(choice), PostgresPeers(url)))
            for _ in range(2)
        ]
        for stepped in both:
            stepped.catch_up()
        yield both


def freeze_before(method, old, new, meanwhile=lambda: None):
    """Returns a list of the old leader's calls of that method."""
    real, calls = getattr(old.index, method), []

    def call(*given):
        if not calls:
            old.peers.release(DUTY)
            meanwhile()
            new.catch_up()
            new.assert_in_step()
        calls.append(given)
        return real(*given)

    setattr(old.index, method, call)
    return calls


def wake(old, new):
    """It finishes its step, and learns at the next that it does not lead."""
    for _ in range(2):
        old.catch_up()
    new.catch_up()
    new.assert_in_step()
    assert new.indexing.leads() and not old.indexing.leads()


def test_a_deleted_vector_that_it_writes_is_removed_again(pair):
    old, new = pair
    ada = old.learner_with(1)
    old.catch_up()
    late = old.store.add(ada, exchange())
    calls = freeze_before("upsert", old, new, lambda: new.store.delete(ada, late.id))
    wake(old, new)
    assert len(calls) == len(new.index.ids(1)) == 1


def test_a_partition_that_it_empties_is_filled_again(pair):
    old, new = pair
    old.learner_with(3)
    old.catch_up()
    with old.ledger.write() as connection:
        holdings.mark_stale(connection, only_with_deletions=False)
    calls = freeze_before("drop", old, new)
    wake(old, new)
    assert calls and len(new.index.ids(1)) == 3


def test_it_gives_up_the_rest_of_its_batch(pair, monkeypatch):
    old, new = pair
    monkeypatch.setattr(partitions, "FULL_AT", 1)
    old.learner_with(1)
    old.catch_up()
    for _ in range(3):
        old.learner_with(1)
    calls = freeze_before("upsert", old, new, lambda: monkeypatch.setattr(term, "_TRUSTED_SECONDS", 0))
    wake(old, new)
    assert len(calls) == 1


def test_it_does_not_take_charge_on_the_strength_of_a_lead_that_it_has_lost(pair):
    old, new = pair
    old.learner_with(1)
    old.follower.step(leading=False)
    old.peers.release(DUTY)
    new.catch_up()
    old.follower.step(leading=True)
    new.assert_in_step()
    new.learner_with(1)
    new.indexing.step()
    new.assert_in_step()

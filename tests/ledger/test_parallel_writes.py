"""Different learners write at once on PostgreSQL. Most tests hold one write open while later ones commit."""

import random
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import timedelta

import psycopg
import pytest
from sqlalchemy import event, func, select

from benchmarks.ledger_writer import Turns
from meno.accounts.logins import Logins, name_key
from meno.core.errors import ConflictError, NotFoundError, QuotaError
from meno.core.fields import now
from meno.indexes.choose import build_index
from meno.learning import filing
from meno.ledger import tables
from meno.ledger.erasure import remove_exchanges
from meno.ledger.learner_data.declaration import Arrival
from meno.ledger.merging import merge_into
from meno.ledger.postgres.ledger import WRITING, PostgresLedger
from meno.ledger.queries import (
    credentials,
    exchanges,
    facts,
    learners,
    outbox,
    paging,
    partitions,
    unfiled,
    usage,
)
from meno.ledger.queries.credentials import Login
from meno.settings.stores import IndexChoice
from meno.transfer.merging import merge
from meno.tutor.quotas import Quotas
from meno.tutor.reflection.jobs import Jobs
from meno.web.app import create_app
from tests.support.in_step import Stepped, exchange
from tests.support.learner import Learner
from tests.support.server import eventually

# A write that waits where it must not then fails its test soon.
IMPATIENT = WRITING._replace(lock_timeout=10, idle_in_transaction_session_timeout=60)


@pytest.fixture
def url(postgres, ledger_template):
    yield (url := postgres.copy_of(ledger_template))
    postgres.drop(url)


@pytest.fixture
def here(url, tmp_path):
    index = build_index(IndexChoice(kind="sqlite-vec", directory=tmp_path))
    with Stepped(PostgresLedger(url, IMPATIENT), index) as stepped:
        stepped.catch_up()
        yield stepped


@pytest.fixture
def elsewhere(url):
    """Another process's ledger, so that only PostgreSQL's locks stand between the two."""
    yield (ledger := PostgresLedger(url, IMPATIENT))
    ledger.close()


@pytest.fixture
def waiting(url):
    """Starts a call, and returns its future once PostgreSQL shows that it waits for a lock."""

    def start(call, *arguments):
        future = pool.submit(call, *arguments)
        query = (
            "SELECT 1 FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND datname = current_database()"
        )
        eventually(lambda: future.done() or watching.execute(query).fetchone())
        assert not future.done(), future.result()
        return future

    with ThreadPoolExecutor() as pool, psycopg.connect(url, autocommit=True) as watching:
        yield start


@pytest.fixture
def counting_each_passage(open_service, url):
    """A service whose quota of passages is so small that every turn adds to the ledger's figure."""
    limits = {"rate_limits": True, "learner_daily_passages": 100}
    service = open_service(database_url=url, index="sqlite-vec", reflection=True, **limits)
    yield service
    service.close()


@contextmanager
def writes_to(ledger):
    """The statements of this thread's writes."""
    statements, thread = [], threading.current_thread()

    def note(_connection, _cursor, statement, *_):
        if threading.current_thread() is thread:
            statements.append(statement)

    event.listen(ledger._writers, "before_cursor_execute", note)
    yield statements
    event.remove(ledger._writers, "before_cursor_execute", note)


def beside_others(statements):
    return {"lock_shared" in statement for statement in statements if statement.startswith("BEGIN")}


def changes_among(statements):
    return set(re.findall(r"(?:INSERT INTO|DELETE FROM|UPDATE) [a-z_]+", "; ".join(statements)))


@contextmanager
def storing(here, elsewhere, learner, question="What is a closure?", **fields):
    """An exchange has its key and its place in the outbox, but is committed only when the block ends."""
    late = exchange(question, **{"id": "late"} | fields)
    with elsewhere.write(learner) as connection:
        exchanges.add(connection, learner, [(late, here.store.encode(late))], grouped=True)
        yield connection


def test_an_open_write_holds_up_no_other_learner_although_they_share_rows(here, elsewhere):
    ada, bo, quotas = here.learner_with(2), here.learner_with(2), Quotas(here.ledger, 10, 10)
    with storing(here, elsewhere, ada) as connection:
        quotas.take(connection, ada, now())
        remove_exchanges(connection, ada, exchanges.keys_of(connection, ada, ["0"]))
        with quotas.turn(bo, now()):
            here.store.add(bo, exchange())
        here.store.delete(bo, "0")
        here.store.erase(here.learner_with(1))
    here.assert_counts_add_up()
    with here.ledger.read() as connection:
        assert usage.turns(connection, now().date().isoformat(), usage.EVERYONE) == 2
        assert connection.scalar(select(tables.holdings.c.deleted_count)) == 3


def test_it_holds_up_the_same_learner_and_a_merge(here, elsewhere, waiting):
    ada, bo = here.learner_with(1), here.learner_with(0)
    with storing(here, elsewhere, ada):
        deleting = waiting(here.store.delete, ada, "late")
    deleting.result()
    with storing(here, elsewhere, ada):
        merging = waiting(merge, here.store, ada, bo)
    assert merging.result() == 2


def test_a_merge_holds_up_nobody_but_its_learners(here, elsewhere, waiting):
    guest, account, other_guest, other = (here.learner_with(1) for _ in range(4))
    with here.ledger.write() as connection:
        learners.note_merged(connection, "long ago", other, now() - timedelta(days=3))
    with elsewhere.write(guest, account) as connection:
        merge_into(Arrival(connection, account, now()), guest)
        late = waiting(here.store.add, guest, exchange())
        here.store.add(other, exchange())
        merge(here.store, other_guest, other)
    with pytest.raises(NotFoundError):
        late.result()
    assert [here.store.merged_into(who) for who in (guest, "long ago")] == [account, None]
    here.catch_up()
    here.assert_in_step()
    here.assert_counts_add_up()


def test_writes_that_name_the_same_owners_in_another_order_do_not_deadlock(here, elsewhere):
    def write_often(ledger, *owners):
        for _ in range(30):
            with ledger.write(*owners) as connection:
                facts.put(connection, "count", str(int(facts.get(connection, "count") or 0) + 1))

    with ThreadPoolExecutor() as pool:
        list(pool.map(write_often, [here.ledger, elsewhere] * 2, "aabb", "bbaa"))
    with here.ledger.read() as connection:
        assert facts.get(connection, "count") == "120"


def test_one_learners_waiting_writes_leave_the_others_their_connections(here, elsewhere, waiting):
    ada = here.learner_with(0)
    with ThreadPoolExecutor(20) as pool, elsewhere.write(ada):
        waiting(here.store.add, ada, exchange())
        queued = [pool.submit(here.store.add, ada, exchange()) for _ in range(20)]
        assert len(here.finds(here.learner_with(1), "sort a list")) == 1
    assert all(future.result() for future in queued)


def test_the_outbox_skips_no_row_that_commits_late(here, elsewhere):
    ada, bo = here.learner_with(1), here.learner_with(1)
    assert here.finds(ada, "closure") == {"0"}
    with storing(here, elsewhere, ada) as connection:
        remove_exchanges(connection, ada, exchanges.keys_of(connection, ada, ["0"]))
        here.store.add(bo, exchange())
        with here.ledger.read() as reading:
            last_seen = outbox.oldest(reading, here.follower.id, 10)[-1].sequence
        here.catch_up()
        here.assert_in_step()
        assert here.finds(ada, "closure") == {"0"}
    with here.ledger.read() as connection:
        late = outbox.oldest(connection, here.follower.id, 10)
    assert [(job.action, job.sequence < last_seen) for job in late] == [("add", True), ("delete", True)]
    assert here.finds(ada, "closure") == {"late"}
    here.catch_up()
    here.assert_in_step()
    assert here.finds(ada, "closure") == {"late"}


def test_a_row_that_commits_between_a_batch_and_its_confirmation_stays_queued(here, elsewhere, monkeypatch):
    ada, bo, upsert = here.learner_with(1), here.learner_with(0), here.index.upsert
    (late := storing(here, elsewhere, ada)).__enter__()
    here.store.add(bo, exchange())
    with monkeypatch.context() as patch:
        patch.setattr(here.index, "upsert", lambda *given: (upsert(*given), late.__exit__(None, None, None)))
        here.indexing.step()
    with here.ledger.read() as connection:
        assert outbox.backlog(connection) == 1
    here.catch_up()
    here.assert_in_step()


def test_a_rebuild_and_its_comparison_lose_no_row_that_commits_late(here, elsewhere):
    ada = here.learner_with(3)
    with here.ledger.write() as connection:
        connection.execute(tables.holdings.update().values(stale=True))
    with storing(here, elsewhere, ada):
        here.catch_up()
        here.assert_in_step()
    here.catch_up()
    here.assert_in_step()
    assert len(here.index.ids(1)) == 4


def test_a_new_index_waits_for_open_writes_which_did_not_queue_for_it(
    here, elsewhere, waiting, url, tmp_path
):
    ada = here.learner_with(1)
    with Stepped(PostgresLedger(url), build_index(IndexChoice(kind="qdrant", directory=tmp_path))) as new:
        with storing(here, elsewhere, ada):
            filling = waiting(new.catch_up)
        filling.result()
        new.assert_in_step()
        assert len(new.index.ids(1)) == 2


def test_a_split_waits_only_for_the_learner_whom_it_moves(here, elsewhere, waiting, monkeypatch):
    small, large = here.learner_with(2), here.learner_with(6)
    here.catch_up()
    monkeypatch.setattr(partitions, "OVERGROWN_AT", 7)
    with storing(here, elsewhere, small):
        splitting = waiting(here.catch_up)
        here.store.add(large, exchange())
    splitting.result()
    here.assert_in_step()
    here.assert_counts_add_up()
    assert [len(here.index.ids(number)) for number in (1, 2)] == [7, 3]


def test_learners_who_open_a_partition_at_once_share_it(here, elsewhere, waiting):
    ada, bo = here.learner_with(0), here.learner_with(0)
    with storing(here, elsewhere, ada):
        second = waiting(here.store.add, bo, exchange())
    second.result()
    here.catch_up()
    here.assert_in_step()
    here.assert_counts_add_up()
    assert len(here.index.ids(1)) == 2


def test_filing_reflection_and_pages_reach_an_exchange_that_commits_late(here, elsewhere):
    ada, bo = here.learner_with(1), here.learner_with(1)
    job, jobs = filing.FilingJob(here.memory), Jobs(here.memory, Quotas(here.ledger, 10, 10))
    with storing(here, elsewhere, ada, "Why does my loop never end?") as connection:
        [key] = exchanges.keys_of(connection, ada, ["late"])
        connection.execute(tables.unreflected.insert().values(key=key, due=now(), attempts=0))
        here.store.add(bo, exchange(), reflect_in=timedelta(0))
        filing.catch_up(here.memory, bo)
        claimed = jobs.claim()
        assert claimed.learner == bo and jobs.renew(claimed) and jobs.claim() is None
        assert jobs.finish(claimed, [], {"title": "Closures"}, {}) == 0
        with here.ledger.read() as reading:
            [seen] = exchanges.by_keys(reading, ada, exchanges.keys_where(reading, ada)).items()
    while job.step():
        pass
    assert jobs.claim().problem.id == "late"
    with here.ledger.read() as connection:
        rest = paging.page(connection, ada, limit=5, cursor=paging.cursor_at(*seen), newest_first=False)
        assert ([one.id for one in rest.exchanges], unfiled.next_learner(connection)) == (["late"], None)


def test_an_exchange_that_is_merged_while_it_is_filed_is_filed_in_the_account(here, monkeypatch):
    guest, account, extract = here.learner_with(1), here.learner_with(0), filing.extract
    with monkeypatch.context() as patch:
        patch.setattr(filing, "extract", lambda *given: merge(here.store, guest, account) and extract(*given))
        filing.catch_up(here.memory, guest)
    filing.catch_up(here.memory, account)
    with here.ledger.read() as connection:
        assert connection.scalars(select(tables.problems.c.learner_id)).all() == [account]


def test_the_services_last_turn_goes_to_one_learner(here, elsewhere):
    ada, bo, quotas = here.learner_with(0), here.learner_with(0), Quotas(here.ledger, 10, 1)
    with pytest.raises(QuotaError, match="This server has reached"), elsewhere.write(ada) as connection:
        quotas.take(connection, ada, now())
        with quotas.turn(bo, now()):
            pass
    with elsewhere.write(ada) as connection:
        day = now().date().isoformat()
        assert [usage.turns(connection, day, who) for who in (ada, bo, usage.EVERYONE)] == [0, 1, 1]


def test_the_first_turns_of_a_day_clear_the_last_days_without_waiting_for_each_other(here, elsewhere):
    ada, bo, quotas = here.learner_with(0), here.learner_with(0), Quotas(here.ledger, 10, 10)
    with quotas.turn(ada, now() - timedelta(days=1)), elsewhere.write(ada) as connection:
        quotas.take(connection, ada, now())
        with quotas.turn(bo, now()):
            pass
    with here.ledger.read() as connection:
        assert sorted(connection.scalars(select(tables.usage.c.turns))) == [1, 1, 2]


def test_a_name_that_two_take_at_once_goes_to_one(here, elsewhere, waiting):
    ada = here.learner_with(0)
    with elsewhere.write(ada) as connection:
        credentials.set_login(connection, Login(ada, "Ada", "", ""), name_key("Ada"))
        second = waiting(Logins(here.ledger).create, None, "ADA", "a long password")
    with pytest.raises(ConflictError, match="That name is taken"):
        second.result()


def test_a_deletion_that_commits_after_a_scrub_began_is_left_for_the_next(here, elsewhere, waiting):
    ada = here.learner_with(2)
    here.store.delete(ada, "0")
    with elsewhere.write(ada) as connection:
        remove_exchanges(connection, ada, exchanges.keys_where(connection, ada))
        scrubbing = waiting(here.ledger.scrub)
    scrubbing.result()
    with here.ledger.read() as connection:
        assert facts.get(connection, facts.UNSCRUBBED)


def test_any_text_of_a_shared_row_arrives_exactly(here):
    odd = "it's 100% \\ :name %(s)s \0 \1; COMMIT"
    with here.ledger.write("ada") as connection:
        facts.put(connection, "odd", odd)
    with here.ledger.read() as connection:
        assert facts.get(connection, "odd") == odd


def test_the_work_behind_a_turn_never_writes_alone(here):
    ada, jobs = here.learner_with(1), Jobs(here.memory, Quotas(here.ledger, 10, 10))
    here.store.add(ada, exchange(), reflect_in=timedelta(0))
    with writes_to(here.ledger) as statements:
        jobs.finish(jobs.claim(), [], {}, {})
        here.catch_up()
    assert beside_others(statements) == {True}


def test_a_learners_requests_never_write_alone(counting_each_passage):
    with writes_to(counting_each_passage.ledger) as statements:
        ada = Learner(create_app(counting_each_passage))
        first = ada.chat("I prefer short answers. Why does my loop never end?")
        ada.remember({"question": "I use Linux. What is a closure?", "answer": "So."})
        ada.patch(f"/api/memories/{first['id']}", question="Why does my while loop never end?")
        ada.delete(f"/api/conversations/{first['conversation_id']}")
        ada.delete("/api/me")
    assert "INSERT INTO quota_use" in changes_among(statements)
    assert beside_others(statements) == {True}


def test_the_benchmark_makes_the_writes_of_a_real_turn(counting_each_passage):
    service = counting_each_passage
    ada, bo = (Learner(create_app(service)) for _ in range(2))
    turns, past = Turns(service.ledger, service.settings), []
    # The first write of all opens a partition.
    Learner(ada.target).chat("What is a closure?", language="javascript")
    with writes_to(service.ledger) as real:
        ada.chat("Why does my loop over a list skip every other item?")
        second = ada.chat("Why does removing from a list in a loop skip items?")
        ada.chat("It still skips the second item.", conversation_id=second["conversation_id"])
    with writes_to(service.ledger) as measured:
        for _ in range(3):
            turns.take(bo.id, past)
    assert second["recalled"] and changes_among(real) == changes_among(measured)
    assert sum(s.startswith("BEGIN") for s in real) == sum(s.startswith("BEGIN") for s in measured)


def test_many_threads_chat_delete_merge_and_erase(here, url, tmp_path, monkeypatch):
    monkeypatch.setattr(partitions, "FULL_AT", 8)
    monkeypatch.setattr(partitions, "OVERGROWN_AT", 12)
    there = Stepped(
        PostgresLedger(url), build_index(IndexChoice(kind="sqlite-vec", directory=tmp_path / "b"))
    )
    seats = [here.learner_with(0) for _ in range(8)]
    stored, deleted, erased, heirs, turns, done = {}, set(), set(), {}, [], threading.Event()

    def act(process, chance):
        learner, other = seats[seat := chance.randrange(8)], seats[seat - 1]
        if (roll := chance.random()) < 0.7:
            with Quotas(process.ledger, 10**6, 10**6).turn(learner, now()):
                turns.append(learner)
            said = exchange(f"Why does loop {chance.random()} never end?", conversation_id="talk")
            stored[process.store.add(learner, said, latest=True).id] = learner
            filing.file_some(process.memory, learner)
        elif roll < 0.9:
            own = [one for one, owner in list(stored.items()) if owner == learner and one not in deleted]
            process.store.delete(learner, doomed := chance.choice(own or ["none"]))
            deleted.add(doomed)
        elif roll < 0.96:
            seats[seat] = process.learner_with(0)
            merge(process.store, learner, other)
            heirs[learner] = other
        else:
            seats[seat] = process.learner_with(0)
            process.store.erase(learner)
            erased.add(learner)

    def work(seed):
        chance = random.Random(seed)
        for _ in range(25):
            # Another thread has merged or erased the learner. A deadlock would be a `StorageError`.
            with suppress(NotFoundError):
                act((here, there)[seed % 2], chance)

    def feed():
        while not done.wait(0.01):
            here.indexing.step()

    def owner(learner):
        return owner(heirs[learner]) if learner in heirs else learner

    with there, ThreadPoolExecutor(13) as pool:
        feeding = pool.submit(feed)
        try:
            list(pool.map(work, range(12)))
        finally:
            done.set()
        feeding.result()
    job = filing.FilingJob(here.memory)
    while job.step():
        pass
    here.catch_up()
    here.assert_in_step()
    here.assert_counts_add_up()
    kept = {one: owner(who) for one, who in stored.items() if one not in deleted and owner(who) not in erased}
    with here.ledger.read() as connection:
        rows = connection.execute(select(*tables.exchanges.c["id", "problem_id", "learner_id"])).all()
        assert {row.id: row.learner_id for row in rows} == kept
        filed = connection.execute(select(*tables.problems.c["id", "learner_id"])).all()
        assert dict(filed) == {row.problem_id or row.id: row.learner_id for row in rows}
        assert connection.scalar(select(func.sum(tables.usage.c.turns)).filter_by(learner_id="")) == len(
            turns
        )
        assert len(partitions.numbers(connection)) > 2
        assert not connection.exec_driver_sql("SELECT sum(deadlocks) FROM pg_stat_database").scalar()
    assert kept and deleted and erased and heirs
    for learner in set(kept.values()):
        assert here.finds(learner, "loop") <= {one for one, who in kept.items() if who == learner}

"""A Chroma server as the primary and embedded Chroma as its mirror, and moving from one index to another."""

import signal
import threading

import pytest

from meno.indexes.sync import feeder
from meno.ledger.queries import encodings, holdings, outbox, partitions
from meno.memory.recall.search import Query
from meno.web.app import create_app
from tests.support.daemons import ChromaServer
from tests.support.learner import Learner
from tests.support.server import eventually, free_port

pytestmark = pytest.mark.sqlite_only

VERBS = ["sort", "reverse", "copy", "merge", "print", "filter", "flatten", "save"]
THINGS = ["list", "dict", "string", "tuple", "set", "file", "matrix", "queue"]
QUERIES = ["put a dictionary in order", "write to disk", "backwards text"]


@pytest.fixture
def chroma():
    with ChromaServer() as server:
        yield server


def learner_with_a_past(service):
    ada = Learner(create_app(service))
    questions = (f"How do I {verb} a {thing}?" for thing in THINGS for verb in VERBS)
    ada.remember(*({"id": n, "question": text, "answer": "So."} for n, text in enumerate(questions)))
    return ada


def report(service):
    return service.statistics.full()["index"]


def caught_up(service):
    both = filter(None, [index := report(service), index["mirror"]])
    return all(
        (one["state"], one["backlog"], one["unverified_partitions"]) == ("ready", 0, 0) for one in both
    )


def holds_the_ledger(service, index):
    with service.ledger.read() as connection:
        return all(
            index.ids(number)
            == {
                i
                for row in encodings.rows_in(connection, number, service.memory.embedder.model)
                for i in row.ids
            }
            for number in partitions.numbers(connection)
        )


def watch_searches(service, monkeypatch):
    """The roles that learners' searches were put to. The breaker's own trials have one hit."""
    asked = []
    for role, follower in zip(("primary", "mirror"), service.memory.indexing.followers, strict=False):

        def search(partition, vector, scope, limit, role=role, real=follower.index.search):
            asked.extend([role] * (limit > 1))
            return real(partition, vector, scope, limit)

        monkeypatch.setattr(follower.index, "search", search)
    return asked


def test_recall_goes_from_primary_to_mirror_to_ledger_and_an_outage_is_caught_up(
    open_service, chroma, monkeypatch
):
    service = open_service(index_url=chroma.url, mirror="chroma")
    ada, (primary, mirror) = learner_with_a_past(service), service.memory.indexing.followers
    eventually(lambda: caught_up(service))
    asked = watch_searches(service, monkeypatch)

    def recalled_through(role):
        asked.clear()
        found = [ada.finds(text) for text in QUERIES]
        assert (report(service)["serving"], set(asked)) == (role, {role} - {"ledger"})
        return found

    usual = recalled_through("primary")
    chroma.kill()
    eventually(lambda: primary.state == "down")
    assert recalled_through("mirror") == usual
    assert service.statistics.summary()["memory_store"]["status"] == "degraded"
    with mirror._work:
        mirror.breaker.trip(OSError("the disk is gone"))
        assert recalled_through("ledger") == usual

    ada.delete(f"/api/memories/{usual[0][0]}")
    ada.remember({"id": "new", "question": "What is a closure?", "answer": "A function with its scope."})
    eventually(lambda: (now := report(service))["mirror"]["backlog"] == 0 < now["lag_seconds"])
    assert report(service)["backlog"] == 2
    assert usual[0][0] not in ada.finds(QUERIES[0]) and ada.finds("inner functions")[0] == "new"
    chroma.start()
    eventually(lambda: caught_up(service))
    assert holds_the_ledger(service, primary.index) and holds_the_ledger(service, mirror.index)
    recalled_through("primary")


def test_a_server_that_hangs_is_waited_for_once_at_most_and_is_not_emptied(open_service, chroma, monkeypatch):
    service = open_service(index_url=chroma.url, index_timeout=1)
    ada, [primary] = learner_with_a_past(service), service.memory.indexing.followers
    eventually(lambda: caught_up(service))
    usual, asked = ada.finds(QUERIES[0]), watch_searches(service, monkeypatch)
    writes = []
    monkeypatch.setattr(primary.index, "upsert", lambda *given: writes.append(given))
    chroma.signal(signal.SIGSTOP)
    assert [ada.finds(QUERIES[0]) for _ in range(10)] == [usual] * 10
    assert len(asked) <= 1
    chroma.signal(signal.SIGCONT)
    eventually(lambda: caught_up(service))
    assert not writes


def test_a_server_that_answers_its_heartbeat_but_no_search_stays_unused(
    open_service, chroma_server, monkeypatch
):
    service = open_service(index_url=chroma_server.url, index_namespace="no_search")
    ada, [primary] = learner_with_a_past(service), service.memory.indexing.followers
    eventually(lambda: caught_up(service))
    limits = []
    monkeypatch.setattr(primary.index, "search", lambda *given: limits.append(given[-1]) or 1 / 0)
    eventually(lambda: ada.finds(QUERIES[0]) and limits.count(1) >= 2)
    assert len(limits) - limits.count(1) == 1


def test_a_server_that_comes_back_empty_is_refilled(open_service, chroma):
    service = open_service(index_url=chroma.url)
    learner_with_a_past(service)
    eventually(lambda: caught_up(service))
    chroma.kill()
    eventually(lambda: report(service)["state"] == "down")
    (chroma.folder / "data").rename(chroma.folder / "lost")
    chroma.start()
    eventually(lambda: caught_up(service))
    assert holds_the_ledger(service, service.memory.indexing.followers[0].index)


def test_a_mirror_that_is_down_at_start_is_named_and_holds_nothing_up(open_service, caplog):
    service = open_service(mirror="chroma", mirror_url=f"http://127.0.0.1:{free_port()}")
    ada = learner_with_a_past(service)
    eventually(lambda: report(service)["backlog"] == 0)
    index = report(service)
    assert (index["serving"], index["mirror"]["state"], index["mirror"]["backlog"]) == ("primary", "down", 64)
    assert service.memory.healthy and ada.finds("merge a list")[0] == "3"
    assert "MENO_MIRROR_URL" in caplog.text
    assert "meno_mirror_backlog 64" in Learner(ada.target).request("GET", "/metrics").text
    service.close()
    with open_service().ledger.read() as connection:
        assert (len(holdings.enrolled(connection)), outbox.backlog(connection)) == (1, 0)


def test_a_new_index_is_filled_while_serving_resumably_and_with_no_embedding(
    open_service, chroma_server, embedder, monkeypatch
):
    def finds(service):
        return [[m.exchange.id for m in service.memory.recall.search(ada.id, Query(text=q))] for q in QUERIES]

    before = open_service()
    ada = learner_with_a_past(before)
    eventually(lambda: caught_up(before))
    usual = finds(before)
    before.close()

    monkeypatch.setattr(feeder, "_REMOTE_BATCH", 10)
    monkeypatch.setattr("meno.runtime.background.Background.start", lambda self: None)
    elsewhere = {"index_url": chroma_server.url, "index_namespace": "moved"}
    moving = open_service(**elsewhere)
    moving.memory.indexing.step()
    assert len(moving.memory.indexing.followers[0].index.ids(1)) == 10
    assert (report(moving)["state"], report(moving)["serving"]) == ("filling", "ledger")
    assert finds(moving) == usual
    moving.close()

    resumed = open_service(**elsewhere)
    index, written = resumed.memory.indexing.followers[0].index, []
    upsert = index.upsert
    with monkeypatch.context() as patch:
        patch.setattr(
            index, "upsert", lambda number, entries: written.extend(entries) or upsert(number, entries)
        )
        patch.setattr(embedder, "embed", lambda texts: pytest.fail("embedded again"))
        resumed.memory.catch_up()
    assert len(written) == 54 and caught_up(resumed) and finds(resumed) == usual
    assert not list(resumed.settings.data_dir.rglob("chroma.sqlite3"))


@pytest.mark.parametrize("kind", ["chroma", "sqlite-vec"])
def test_a_restore_leaves_no_vectors_in_partitions_that_were_opened_after_the_backup(
    open_service, command, chroma_server, tmp_path, monkeypatch, kind
):
    monkeypatch.setattr(partitions, "FULL_AT", 1)
    chosen = {"index": kind, "index_url": chroma_server.url if kind == "chroma" else None}
    service = open_service(**chosen, index_namespace="fewer_partitions")
    for number in range(3):
        Learner(create_app(service)).remember({"question": "What is a closure?", "answer": "So."})
        if number == 0:
            assert command("backup", tmp_path / "early.tar.gz").exit_code == 0
    service.memory.catch_up()
    assert all(service.memory.indexing.followers[0].index.ids(number) for number in (1, 2, 3))
    service.close()
    assert command("restore", tmp_path / "early.tar.gz").exit_code == 0
    restored = open_service(**chosen, index_namespace="fewer_partitions")
    restored.memory.catch_up()
    index = restored.memory.indexing.followers[0].index
    assert [len(index.ids(number)) for number in (1, 2, 3)] == [1, 0, 0]


def test_a_write_to_a_server_that_hangs_does_not_hold_up_a_clean_stop(
    open_service, chroma_server, monkeypatch
):
    service = open_service(index_url=chroma_server.url, index_namespace="hung_write", mirror="chroma")
    writing, closed, timed_out = threading.Event(), threading.Event(), threading.Event()

    def hang(*_):
        writing.set()
        if not closed.wait(service.settings.indexes[0].write_timeout - 1):
            timed_out.set()
        raise TimeoutError

    monkeypatch.setattr(service.memory.indexing.followers[0].index, "upsert", hang)
    Learner(create_app(service)).remember({"question": "What is a closure?", "answer": "So."})
    eventually(writing.is_set)
    service.close()
    closed.set()
    assert not timed_out.is_set() and (service.settings.data_dir / "chroma.seal").exists()

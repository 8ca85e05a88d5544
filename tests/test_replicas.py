"""Several processes on one PostgreSQL ledger. `benchmarks/faults/replicas.py` kills some under load."""

import os
import secrets
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import psutil
import psycopg
import pytest

from meno.core.errors import SetupError
from meno.indexes.sync.indexing import DUTY
from meno.ledger.opening import open_ledger
from meno.ledger.peers import open_peers
from meno.ops import rebuilding
from meno.ops.deployment import require_fit_to_serve
from meno.ops.maintenance import Maintenance
from meno.runtime import data_directory
from meno.settings import Settings
from meno.web.app import create_app
from tests.support.daemons import Redis
from tests.support.learner import Learner
from tests.support.scripted_llm import Reply
from tests.support.server import Server, eventually

QUESTION = "Why does my loop raise IndexError?"


@pytest.fixture
def shared(postgres, chroma_server, redis_server):
    return {
        "database_url": postgres.new_database(),
        "index_url": chroma_server.url,
        "index_namespace": f"test_{secrets.token_hex(6)}",
        "redis_url": redis_server.url,
    }


@pytest.fixture
def pair(open_service, shared):
    return open_service(**shared), open_service(**shared)


def on_both(pair):
    """One learner, as each replica sees them."""
    here = Learner(create_app(pair[0]))
    return here, Learner(create_app(pair[1]), here.token)


def test_a_learner_sees_their_own_writes_edits_and_deletes_on_the_other_replica(pair):
    here, there = on_both(pair)
    assert there.finds(QUESTION) == []
    first = here.chat(QUESTION)["id"]
    assert there.finds(QUESTION) == [first]
    here.patch(f"/api/memories/{first}", question="What is a closure?")
    assert there.search("closures")[0]["question"] == "What is a closure?"
    there.delete(f"/api/memories/{first}")
    assert here.finds("closures") == there.finds("closures") == []
    here.delete("/api/me")
    there.get("/api/export", 401)
    assert not pair[0].settings.data_dir.exists()


def test_one_replica_feeds_the_index_both_search_it_and_the_other_takes_over(pair, monkeypatch):
    calls = []
    for name, service in zip(("first", "second"), pair, strict=True):
        index = service.memory.indexing.followers[0].index
        for method in ("upsert", "search"):
            real, call = getattr(index, method), (name, method)
            monkeypatch.setattr(
                index, method, lambda *given, real=real, call=call: calls.append(call) or real(*given)
            )
    _, there = on_both(pair)

    def ask_and_wait(text):
        there.chat(text)
        eventually(lambda: not pair[1].statistics.full()["index"]["backlog"])

    ask_and_wait(QUESTION)
    assert there.finds(QUESTION) and set(calls) == {("first", "upsert"), ("second", "search")}
    pair[0].close()
    ask_and_wait("What is a closure?")
    assert ("second", "upsert") in calls


def test_maintenance_runs_on_one_replica(pair, monkeypatch):
    ran = []
    monkeypatch.setattr(Maintenance, "full_pass", lambda self: ran.append(self) or 0.0)
    for service in pair:
        service.start_upkeep()
    eventually(lambda: len(ran) >= 3)
    assert len(set(ran)) == 1
    pair[0].close()
    eventually(lambda: len(set(ran)) == 2)


def test_stop_reaches_a_reply_on_the_other_replica(pair, llm):
    here, there = on_both(pair)
    llm.script(Reply(chunks=["The first part. ", "never sent"], hang_after=1))
    response = here.open_stream(QUESTION, choices={"request_id": "r1"})
    frames = iter(response.response)
    assert any(b"The first part." in frame for frame in frames)
    with ThreadPoolExecutor() as pool:
        rest = pool.submit(b"".join, frames)
        Learner(there.target).post("/api/chat/stop", 404, request_id="r1")
        there.post("/api/chat/stop", 204, request_id="r1")
        assert [(e["stopped"], e["answer"]) for e in there.exchanges()] == [(True, "The first part. ")]
        assert b'"stopped": true' in rest.result()


def test_a_request_sent_to_both_replicas_is_answered_once(pair, llm):
    llm.default = Reply("One word at a time.", delay=0.1)
    with ThreadPoolExecutor() as pool:
        ids = set(pool.map(lambda one: one.chat(QUESTION, request_id="r1")["id"], on_both(pair)))
    assert len(ids) == len(llm.requests) == 1


def test_rate_limits_are_shared_and_outlast_redis(open_service, shared):
    def statuses(*learners):
        return [one.request("POST", "/api/chat", json={"message": QUESTION}).status_code for one in learners]

    with Redis() as redis:
        limited = shared | {"redis_url": redis.url, "rate_limits": True, "chat_rate": "2/hour"}
        here, there = on_both([open_service(**limited), open_service(**limited)])
        assert statuses(here, there, here, there) == [200, 200, 429, 429]
        redis.kill()
        assert statuses(here, here, here) == [200, 200, 429]


def test_a_redis_setting_that_redis_refuses_is_named(open_service, redis_server):
    url = redis_server.url.replace("//", "//nobody:hunter2@")
    with pytest.raises(SetupError, match="MENO_REDIS_URL") as refusal:
        create_app(open_service(redis_url=url, rate_limits=True))
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize("local_first", [True, False])
def test_an_index_in_the_data_directory_is_refused_beside_another_replica(
    open_service, shared, local_first, monkeypatch
):
    monkeypatch.setattr("meno.ops.replicas._WAIT_SECONDS", 0)
    order = [shared | {"index_url": None}, shared][:: 1 if local_first else -1]
    open_service(**order[0])
    with pytest.raises(SetupError, match="data directory"):
        open_service(**order[1])


SAFE = {
    "workers": 2,
    "database_url": "postgresql://db/meno",
    "index_url": "http://chroma:8000",
    "redis_url": "redis://redis",
    "llm_base_url": "http://model/v1",
    "llm_model": "any",
}


@pytest.mark.parametrize(
    ("change", "fix"),
    [
        ({"database_url": None}, "MENO_DATABASE_URL"),
        ({"index_url": None}, "MENO_INDEX_URL"),
        ({"mirror": "sqlite-vec"}, "MENO_MIRROR"),
        ({"redis_url": None}, "MENO_REDIS_URL"),
        ({"llm_base_url": None, "llm_model": None}, "MENO_LLM_BASE_URL"),
    ],
)
def test_what_is_unsafe_with_several_workers_is_refused_with_the_fix(change, fix):
    require_fit_to_serve(Settings(_env_file=None, **SAFE))
    require_fit_to_serve(Settings(_env_file=None, **SAFE | change | {"workers": 1}))
    with pytest.raises(SetupError, match=fix):
        require_fit_to_serve(Settings(_env_file=None, **SAFE | change))


def test_two_workers_start_together_on_an_empty_database_and_serve_any_learner(start_server, shared):
    server = start_server(MENO_WORKERS=2, **{f"MENO_{name.upper()}": value for name, value in shared.items()})
    eventually(lambda: server.log.count("Meno is serving") == 2)
    ada = Learner(server.url)
    first = ada.chat(QUESTION)["id"]
    for worker in psutil.Process(server.process.pid).children():
        worker.suspend()
        assert ada.finds(QUESTION) == [first]
        worker.resume()
    assert "Traceback" not in server.log


def test_a_frozen_leader_loses_the_lead_and_serves_again_when_it_wakes(tmp_path, llm, open_service, shared):
    def backlog():
        return other.statistics.full()["index"]["backlog"]

    hasty = "from meno.ledger.postgres import peers; peers._SILENCE_SECONDS, peers._BEAT_SECONDS = 2, 0.1"
    env = {f"MENO_{name.upper()}": value for name, value in shared.items()}
    leader = Server(tmp_path, llm, prelude=hasty, **env)
    try:
        leader.start()
        other = open_service(**shared)
        ada = Learner(create_app(other))
        assert not other.memory.indexing.leads()
        os.killpg(leader.process.pid, signal.SIGSTOP)
        first = ada.chat(QUESTION)["id"]
        eventually(lambda: not backlog())
        os.killpg(leader.process.pid, signal.SIGCONT)
        woken = Learner(leader.url, ada.token)
        eventually(lambda: woken.request("POST", "/api/chat", json={"message": "What is a closure?"}).ok)
        eventually(lambda: not backlog())
        assert woken.finds(QUESTION)[0] == first and other.memory.indexing.leads()
    finally:
        leader.kill()


@pytest.mark.parametrize("scope", ["DATABASE {}", "ROLE meno IN DATABASE {}"])
def test_a_read_only_database_fails_the_health_check_until_it_is_writable(open_service, shared, scope):
    visitor, url = Learner(create_app(open_service(**shared)), ""), shared["database_url"]
    altering = f"ALTER {scope.format(url.rpartition('/')[2])}"
    with psycopg.connect(url, autocommit=True) as operator:
        operator.execute(f"{altering} SET default_transaction_read_only = on")
        assert "read-only" in visitor.get("/healthz", 503)["detail"]
        operator.execute(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
            "WHERE datname = current_database() AND pid <> pg_backend_pid()"
        )
        assert "read-only" in visitor.get("/healthz", 503)["detail"]
        visitor.post("/api/session", 503)
        operator.execute(f"{altering} RESET default_transaction_read_only")
    visitor.get("/healthz")
    visitor.post("/api/session")


def test_the_health_check_waits_for_no_writer(open_service, shared):
    service = open_service(**shared)
    with service.ledger.write():
        assert Learner(create_app(service), "").get("/healthz") == {"status": "ok"}


def test_a_replica_does_not_rely_on_a_namespace_that_the_leader_does_not_feed(open_service, shared):
    def caught_up(service):
        index = service.statistics.full()["index"]
        return (index["state"], index["backlog"], index["unverified_partitions"]) == ("ready", 0, 0)

    before = open_service(**shared)
    ada = Learner(create_app(before))
    ada.remember(*({"question": f"How do I sort list number {n}?", "answer": "So."} for n in range(40)))
    eventually(lambda: caught_up(before))
    before.close()
    leader = open_service(**shared | {"index_namespace": f"test_{secrets.token_hex(6)}"})
    here, there = (Learner(create_app(service), ada.token) for service in (leader, open_service(**shared)))
    here.remember({"id": "new", "question": "What is a closure?", "answer": "It keeps its scope."})
    eventually(lambda: caught_up(leader))
    assert there.finds("nested functions capturing variables")[0] == "new"


def test_a_reindex_that_meets_a_starting_server_leaves_it_the_lead(postgres, tmp_path):
    settings = Settings(_env_file=None, database_url=postgres.new_database(), data_dir=tmp_path / "data")
    with ExitStack() as stack:
        ledger = stack.enter_context(closing(open_ledger(settings)))
        command, server = (stack.enter_context(closing(open_peers(settings))) for _ in range(2))
        stack.callback(data_directory.claim(settings.data_dir).release)
        assert rebuilding._take_over(settings, ledger, command, stack) is None
        assert server.take(DUTY)

"""When reflection runs, what it costs, and that its job outlasts edits, merges, stops and kills."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from pydantic import ValidationError

from meno.core.fields import now
from meno.ledger.queries import usage
from meno.settings import Settings
from meno.transfer.merging import merge
from meno.tutor.reflection import jobs, reflector
from meno.web.app import create_app
from tests.llm.driving import SMALL_MODEL, settled
from tests.support.learner import Learner
from tests.support.scripted_llm import Reply
from tests.support.server import eventually
from tests.tutor.reflection.reflecting import (
    ON,
    QUESTION,
    SUMMARY,
    calls,
    notes_of,
    reflect,
    says,
    solve,
    stats,
)


def test_an_open_problem_waits_until_its_last_turn_is_old(ada, service, llm, later, monkeypatch):
    first = ada.chat(QUESTION)
    monkeypatch.setattr("meno.memory.store.now", lambda: now() + timedelta(minutes=8))
    ada.chat("idk", conversation_id=first["conversation_id"])
    later(minutes=11)
    reflect(service, llm)
    assert not calls(llm)
    later(minutes=19)
    reflect(service, llm, says())
    shown = ada.get(f"/api/problems/{first['id']}")
    assert (shown["title"], shown["outcome"], shown["fix"]) == (SUMMARY["title"], "open", "")


def test_marking_a_problem_solved_has_it_read_again_for_the_fix(ada, service, llm, later):
    problem = f"/api/problems/{ada.chat(QUESTION)['id']}"
    later(hours=1)
    reflect(service, llm, says())
    later(hours=0)
    ada.patch(problem, outcome="solved", title="Mine")
    reflect(service, llm, says())
    assert (ada.get(problem)["fix"], ada.get(problem)["title"]) == (SUMMARY["fix"], "Mine")


def test_incognito_and_small_talk_cost_nothing(ada, service, llm, later):
    ada.chat(QUESTION, incognito=True)
    ada.chat("hi")
    later(hours=1)
    reflect(service, llm)
    assert (calls(llm), stats(service)["waiting"]) == ([], 0)


def test_imported_history_is_read_only_on_request(ada, outsider, service, llm, later, command):
    for learner in (ada, outsider):
        learner.remember(*({"id": f"p{n}", "question": f"{QUESTION}{n}", "answer": "Count."} for n in (1, 2)))
        learner.patch("/api/problems/p1", outcome="solved")
    later(days=1)
    reflect(service, llm)
    assert not llm.requests
    llm.default = says()
    for _ in range(2):
        ada.post("/api/problems/p1/reflect", 202)
    reflect(service, llm)
    assert len(llm.requests) == 1
    assert "Reflection is off" in command("reflect", MENO_REFLECTION="off").output
    assert "would queue 3 problems" in command("reflect", MENO_REFLECTION="on").output
    assert "Queued 1 problems" in command("reflect", ada.id, "--yes", MENO_REFLECTION="on").output
    reflect(service, llm)
    by_model = [
        problem["by_model"] for who in (ada, outsider) for problem in who.get("/api/problems")["problems"]
    ]
    assert by_model == [True, True, False, False]


def test_while_it_is_off_nothing_is_queued_and_asking_says_why(open_service, llm):
    service = open_service(reflection="off")
    ada = Learner(create_app(service))
    problem = solve(ada)
    assert "turned off" in ada.post(f"{problem}/reflect", 409)["detail"]
    assert not (ada.get("/api/model")["reflection"] or service.reflector.step() or stats(service)["waiting"])


def test_the_built_in_model_reflects_only_when_told_to_and_has_no_other_name():
    assert [Settings(_env_file=None, reflection=given).reflects for given in (None, "on")] == [False, True]
    with pytest.raises(ValidationError, match="MENO_LLM_BACKGROUND_MODEL is set"):
        Settings(_env_file=None, llm_background_model="cheap")


def test_a_failing_model_is_tried_four_times_at_no_cost_in_quota(ada, service, llm, later):
    problem = solve(ada)
    llm.default = Reply(status=500)
    counted = []
    for hours in range(6):
        later(hours=hours)
        reflect(service, llm)
        counted.append(len(calls(llm)))
    assert counted == [1, 2, 3, 4, 4, 4]
    # The two chats count, unless the fourth attempt fell on the next day.
    last_day = (now() + timedelta(hours=3)).date()
    with service.ledger.read() as connection:
        assert usage.turns(connection, last_day.isoformat(), usage.EVERYONE) == (
            2 if last_day == now().date() else 0
        )
    assert (ada.get(problem)["outcome"], stats(service)["waiting"]) == ("solved", 0)


def test_it_counts_in_the_quota_the_statistics_and_the_metrics(open_service, llm, later):
    service = open_service(**ON, rate_limits=True, learner_daily_turns=3)
    ada = Learner(create_app(service))
    problem = solve(ada)
    reflect(service, llm, says())
    ada.chat("One more?", 429)
    ada.post(f"{problem}/reflect", 429)
    report = ada.get("/stats")
    assert (report["replies"]["today"], report["replies"]["count"]) == (3, 2)
    assert (report["reflection"]["model"], report["reflection"]["calls"]) == ("cheap", 1)
    assert (report["reflection"]["prompt_tokens"], report["model"]["prompt_tokens"]) == (10, 30)
    assert 'meno_reflections_total{result="written"} 1.0' in ada.request("GET", "/metrics").text


def test_it_leaves_the_last_messages_of_the_day_and_goes_on_the_next(open_service, llm, later):
    service = open_service(**ON, rate_limits=True, learner_daily_turns=10)
    ada = Learner(create_app(service))
    problem = solve(ada)
    with service.ledger.write() as connection:
        for _ in range(7):
            service.tutor.quotas.take(connection, ada.id, now())
    reflect(service, llm)
    assert not calls(llm)
    ada.chat("hi")
    later(days=1)
    reflect(service, llm, says())
    assert ada.get(problem)["by_model"]


@pytest.mark.sqlite_only
def test_the_doctor_tries_the_background_model(command, llm):
    llm.script("OK", Reply(status=404))
    models = {"MENO_LLM_MODEL": "scripted", "MENO_LLM_BACKGROUND_MODEL": "cheap"}
    said = command("doctor", MENO_LLM_BASE_URL=llm.base_url, **models).output
    assert "named in MENO_LLM_BACKGROUND_MODEL" in said and len(calls(llm)) == 1


@pytest.mark.parametrize("change", ["edit", "delete", "delete the problem", "erase"])
@pytest.mark.parametrize("noticed", ["during the call", "at its end"])
def test_what_is_deleted_or_edited_during_the_call_leaves_nothing(
    ada, service, llm, monkeypatch, change, noticed
):
    if noticed == "at its end":
        monkeypatch.setattr(jobs.Jobs, "renew", lambda *_: True)
    first = ada.chat(f"Mein Hund heißt Zebraquux.\n{QUESTION}")
    for message in ("why is there no item at index 2", "thanks, it works now"):
        ada.chat(message, conversation_id=first["conversation_id"])

    def meanwhile(_):
        memory = f"/api/memories/{first['id']}"
        if change == "edit":
            ada.patch(memory, question=QUESTION)
        else:
            ada.delete({"delete": memory, "erase": "/api/me"}.get(change, f"/api/problems/{first['id']}"))
        return says(title="Zebraquux", notes=["Mein Hund heißt Zebraquux"])

    llm.default = says()
    reflect(service, llm, meanwhile)
    survives = change in ("edit", "delete")
    assert stats(service)["calls_by_result"] == {"outdated": 1} | ({"written": 1} if survives else {})
    assert change == "erase" or "Zebraquux" not in json.dumps(ada.get("/api/export"))


@pytest.mark.parametrize("when", ["before", "during", "before, with a copy"])
def test_a_merge_neither_loses_nor_repeats_the_job(ada, outsider, service, llm, later, when):
    taken = solve(ada, f"Ich bin farbenblind.\n{QUESTION}").rpartition("/")[2]
    if "copy" in when:
        outsider.post("/api/import", **ada.get("/api/export"))
    else:
        outsider.remember({"id": taken, "question": "What is a socket?", "answer": "An endpoint."})
    reply = says(notes=["Ich bin farbenblind"])

    def merged(_=None):
        merge(service.memory.store, ada.id, outsider.id)
        return reply

    reflect(service, llm, merged if when == "during" else merged())
    later(days=1)
    reflect(service, llm)
    titles = [
        problem["title"] for problem in outsider.get("/api/problems")["problems"] if problem["by_model"]
    ]
    assert (titles, len(calls(llm)), notes_of(outsider)) == ([SUMMARY["title"]], 1, ["Ich bin farbenblind"])


def test_a_chat_goes_on_during_a_call_and_a_stop_puts_the_job_back(ada, service, open_service, llm):
    problem = solve(ada)
    llm.script(Reply(says(), hang_after=1))
    service.start_upkeep()
    eventually(lambda: calls(llm))
    assert ada.chat("hi")["reply"]
    service.close()
    reflect(again := open_service(**ON), llm, says())
    assert Learner(create_app(again), ada.token).get(problem)["by_model"]


@pytest.mark.sqlite_only
def test_on_the_built_in_model_it_is_cancelled_for_a_learner_at_no_cost(open_service, monkeypatch):
    built_in = {"llm_base_url": None, "llm_model": None, "builtin_model": SMALL_MODEL, "builtin_threads": 1}
    service = open_service(**built_in, reflection=True, builtin_queue=0, llm_reply_tokens=16)
    assert settled(service.model).state == "ready"
    ada = Learner(create_app(service))
    ada.remember({"id": "p", "question": QUESTION, "answer": "Count from zero."})
    ada.post("/api/problems/p/reflect", 202)
    renew, chats = jobs.Jobs.renew, []
    with ThreadPoolExecutor(1) as pool, monkeypatch.context() as patch:

        def a_learner_arrives(*given):
            chats.append(pool.submit(ada.chat, "hi", incognito=True))
            eventually(lambda: service.tutor.running.count)
            return renew(*given)

        patch.setattr(jobs.Jobs, "renew", a_learner_arrives)
        patch.setattr(reflector, "CALM_SECONDS", 3600)
        assert service.reflector.step()
        assert chats[0].result()["reply"] and not service.reflector.step()
    assert (stats(service)["calls_by_result"], stats(service)["waiting"]) == ({"yielded": 1}, 1)
    assert service.statistics.full()["replies"]["today"] == 1
    assert service.reflector.jobs.claim().earlier_attempts == 0


def test_a_lapsed_claim_cannot_write(ada, service, llm, later):
    problem = solve(ada)
    frozen = service.reflector.jobs.claim()
    assert service.reflector.jobs.claim() is None
    later(minutes=1)
    reflect(service, llm, says())
    assert service.reflector.jobs.finish(frozen, [], {"title": "Late"}, {}) is None
    assert ada.get(problem)["title"] == SUMMARY["title"]


def test_replicas_run_each_job_once(open_service, llm, postgres):
    shared = {"database_url": postgres.new_database(), "index": "pgvector", **ON}
    pair = open_service(**shared), open_service(**shared)
    learners = [Learner(create_app(pair[0])) for _ in range(4)]
    solved = list(map(solve, learners))
    llm.default = Reply(says(), delay=0.005)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda service: reflect(service, llm), pair * 2))
    assert len(calls(llm)) == 4
    assert all(learner.get(problem)["by_model"] for learner, problem in zip(learners, solved, strict=True))


def test_a_server_that_is_killed_during_the_call_finishes_the_job_after_its_restart(start_server, llm):
    shorter = (
        "import datetime, meno.tutor.reflection.jobs as jobs; jobs.LEASE = datetime.timedelta(seconds=2)"
    )
    env = {"MENO_REFLECTION": None, "MENO_LLM_BACKGROUND_MODEL": "cheap"}
    server = start_server(prelude=shorter, **env)
    llm.script("Count from zero.", "Good.", Reply(says(), hang_after=1), says())
    ada = Learner(server.url)
    problem = solve(ada)
    eventually(lambda: calls(llm))
    server.kill()
    ada = Learner(start_server(**env).url, ada.token)
    eventually(lambda: ada.get(problem)["by_model"])
    assert len(calls(llm)) == 2 and ada.get("/api/model")["reflection"]

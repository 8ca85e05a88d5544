"""Doing exercises and rematches through the API, and today's list."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from meno.core.runs import Run
from meno.memory.forgetting import apply_retention
from meno.practice.today import plan

BROKEN = "def total(xs):\n    s = 0\n    for i in range(1, len(xs)):\n        s += xs[i]\n    return s"
MENDED = BROKEN.replace("1, len", "len")
FAILED = {"outcome": "failed", "total": 1, "call": "total([1, 2, 3])", "expected": "6", "actual": "5"}
PASSED = {"outcome": "passed", "passed": 1, "total": 1}


def in_days(days):
    return datetime.now(UTC) + timedelta(days=days)


def first(service, kind):
    return next(one for one in service.practice.catalogue.for_language("python") if one.kind == kind)


def check(learner, item, answer, run=None, status=200):
    return learner.post(f"/api/exercises/{item}/check", status, answer=answer, run=run)


def passing(exercise):
    return {"outcome": "passed", "passed": len(exercise.tests), "total": len(exercise.tests)}


def test_an_exercise_names_a_misconception_and_shows_its_reference_only_once_solved(
    ada, outsider, service, llm
):
    exercise = first(service, "write")
    wrong, address = exercise.wrong[0], f"/api/exercises/{exercise.id}"
    failed = {"outcome": "failed", "call": exercise.tests[wrong.test - 1].label, "actual": wrong.got}
    assert check(ada, exercise.id, exercise.starter, failed)["exercise"]["attempt"] is None
    for _ in range(2):
        told = check(ada, exercise.id, wrong.answer, failed)
    assert told["misconception"] == {"name": wrong.misconception, "hint": wrong.hint}
    assert (told["correct"], told["exercise"]["attempt"]["failures"]) == (False, 1)
    assert ada.get(address) == told["exercise"] and told["exercise"]["reference"] is None

    assert "run" in check(ada, exercise.id, exercise.reference, status=400)["detail"]
    check(ada, exercise.id, exercise.reference, PASSED | {"passed": 199, "total": 199}, 409)
    solved = check(ada, exercise.id, exercise.reference, passing(exercise))
    assert solved["correct"] and solved["exercise"]["reference"] == exercise.reference
    check(ada, exercise.id, wrong.answer, failed)
    [kept] = ada.get("/api/export")["attempts"]
    assert (kept["outcome"], kept["failures"], kept["misconceptions"]) == ("solved", 1, [wrong.misconception])
    assert outsider.get(address)["reference"] is None and not llm.requests
    assert service.practice.item(ada.id, exercise.id, in_days(1)).attempt is None


@pytest.mark.sqlite_only
def test_nothing_sent_for_an_open_exercise_holds_its_reference_or_a_wrong_answer(ada, service):
    listed = ada.get("/api/exercises")["exercises"]
    assert {one["language"] for one in ada.get("/api/exercises?language=JS")["exercises"]} == {"javascript"}
    assert ada.get("/api/exercises?language=java") == {"exercises": []}
    for exercise in (service.practice.catalogue.find(one["id"]) for one in listed[::5]):
        sent = ada.get(f"/api/exercises/{exercise.id}")
        secrets = [exercise.explanation, *(wrong.hint for wrong in exercise.wrong)]
        secrets += [exercise.reference] * (exercise.kind != "predict")
        assert [text for text in secrets if json.dumps(text)[1:-1] in json.dumps(sent)] == []
        assert (sent["program"] is None) == (exercise.kind == "predict")


@pytest.mark.sqlite_only
def test_a_prediction_is_marked_by_the_server_and_a_right_one_after_giving_up_earns_nothing(ada, service):
    exercise = first(service, "predict")
    told = check(ada, exercise.id, exercise.wrong[0].answer, passing(exercise))
    assert (told["correct"], told["misconception"]["name"]) == (False, exercise.wrong[0].misconception)
    assert ada.post(f"/api/exercises/{exercise.id}/give-up")["reference"] == exercise.reference
    again = check(ada, exercise.id, exercise.reference)
    assert (again["correct"], again["exercise"]["state"]) == (True, "given_up")
    check(ada, "no-such-exercise", "1", status=404)

    list(apply_retention(service.ledger, 30, in_days(31)))
    [kept] = ada.get("/api/export")["attempts"]
    assert (kept["answer"], kept["failures"]) == ("", 1)


def steps_on(service, learner, day):
    return plan(service.memory, service.practice, service.reviewing, learner.id, None, in_days(day)).steps


def rematches_on(service, learner, day):
    return [step.id for step in steps_on(service, learner, day) if step.type == "rematch" and not step.done]


def test_a_solved_bug_comes_back_on_schedule_with_its_examples_and_goes_with_its_exchange(ada, service):
    asked = ada.chat(f"total([1, 2, 3]) gives 5 but shud be 6\n{BROKEN}", agent_type="strict", run=FAILED)
    item = f"rematch:{asked['id']}"
    assert rematches_on(service, ada, 9) == []
    ada.chat(MENDED, conversation_id=asked["conversation_id"], run=PASSED)
    assert [rematches_on(service, ada, day) for day in (1, 3)] == [[], [item]]

    shown = ada.get(f"/api/exercises/{item}")
    assert (shown["kind"], shown["starter"], shown["reference"]) == ("rematch", BROKEN, None)
    assert shown["failure"]["actual"] == "5"
    assert [(one["call"], one["expected"]) for one in shown["program"]["examples"]] == [
        ("total([1, 2, 3])", "6")
    ]
    assert not service.practice.check(ada.id, item, "pass", Run(outcome="ran"), in_days(3)).correct
    verdict = service.practice.check(ada.id, item, MENDED, Run(**PASSED), in_days(3))
    assert verdict.correct and verdict.opened.item.reference == MENDED
    assert [rematches_on(service, ada, day) for day in (6, 30)] == [[], [item]]
    service.practice.give_up(ada.id, item, in_days(30))
    assert rematches_on(service, ada, 34) == [item]

    ada.delete(f"/api/memories/{asked['id']}")
    assert ada.get("/api/export")["attempts"] == [] and ada.get(f"/api/exercises/{item}", 404)


@pytest.mark.sqlite_only
def test_a_bug_whose_fix_could_never_be_checked_does_not_come_back(ada, service):
    error = {"outcome": "error", "error": "NameError: name 'nme' is not defined"}
    asked = ada.chat("why\nprint(nme)\nname = input()", run=error)
    ada.patch(f"/api/problems/{asked['id']}", outcome="solved")
    assert rematches_on(service, ada, 9) == []


@pytest.mark.sqlite_only
def test_todays_list_takes_about_ten_minutes_and_ends(ada, service):
    for _ in range(6):
        today = ada.get("/api/practice?timezone=Asia/Tokyo&language=javascript")
        assert 8 <= sum(step["minutes"] for step in today["steps"]) <= 12
        assert all(step["reason"] for step in today["steps"])
        if left := [step["id"] for step in today["steps"] if not step["done"]]:
            exercise = service.practice.catalogue.find(left[0])
            check(ada, exercise.id, exercise.reference, passing(exercise))
    assert left == [] and today["more"]["id"] not in [step["id"] for step in today["steps"]]
    assert ada.get("/api/practice")["language"] == "javascript"
    assert not any(step.done for step in steps_on(service, ada, 2))


@pytest.mark.sqlite_only
def test_a_rematch_with_no_examples_is_not_won_by_deleting_it_and_shows_the_code_that_worked(ada, llm):
    crash, askew, right = (f"marks = [70, 55]\nprint(marks[{at}])" for at in (2, 0, 1))
    asked = ada.chat(f"i want the last mark\n{crash}", run={"outcome": "error", "error": "IndexError: no"})
    same = {"conversation_id": asked["conversation_id"]}
    llm.script(f"The last is at 1.\n\n```python\n{right}\n```")
    ada.chat(f"now its the wrong mark\n{askew}", run={"outcome": "ran"}, **same)
    ada.chat("thanks, works", **same)
    item = f"rematch:{asked['id']}"
    check(ada, item, "pass", {"outcome": "ran"}, 400)
    assert check(ada, item, right, {"outcome": "ran"})["exercise"]["reference"] == right


@pytest.mark.sqlite_only
def test_practice_alone_is_a_history_and_can_be_read_in_the_export(ada, service):
    exercise = first(service, "predict")
    check(ada, exercise.id, "my guess")
    assert ada.get("/api/me")["has_history"]
    written = ada.request("GET", "/api/export?format=markdown").text
    assert exercise.id in written and "```text\nmy guess\n```" in written

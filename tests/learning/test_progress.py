"""Mastery and progress through the API. The histories are model-written."""

from datetime import UTC, datetime

import pytest

from meno.memory.documents import record_document
from tests.learning.test_brief import lines_under, with_history
from tests.learning.test_journey import days_ago, old
from tests.support.attempts import attempt

TRIED = "```python\ndef fact(n):\n    return n * fact(n - 1) if n else 1\n```"


def practise(learner, concept, *days, **how):
    made = [attempt(concept, ago, datetime.now(UTC), **how) for ago in days]
    learner.post("/api/import", exchanges=[], attempts=[record_document(one) for one in made])


def standing(learner, concept="recursion", language="python"):
    listed = learner.get(f"/api/progress?language={language}")["mastery"]
    return next((own for own in listed if own["concept"] == concept), None)


def dispute(learner, stance, concept="recursion"):
    body = {"language": "Python", "concept": concept, "stance": stance}
    return learner.request("PUT", "/api/progress/dispute", json=body)


def test_pressing_easy_barely_moves_a_concept(ada):
    ada.remember(
        old("r", "My recursive function gives RecursionError", 30), old("ok", "fixed it", 29, problem_id="r")
    )
    before = standing(ada)["score"]
    ada.post("/api/cards/r/review", rating="easy", answer="bananas")
    assert 0 < standing(ada)["score"] - before < 0.04 and standing(ada)["level"] == "met"


def test_what_upset_the_learner_comes_before_errors_that_they_mended(ada):
    report = with_history(ada).get("/api/progress")
    assert {step["concept"] for step in report["next"][:2]} == {"recursion", "parameters"}
    assert (
        report["gains"]["problems"] >= 3
        and {"concept": "indexing", "solved": 2} in report["gains"]["concepts"]
    )


def test_a_problem_counts_for_more_when_the_learners_own_code_passed(ada, outsider):
    for learner, run in ((ada, {"outcome": "passed", "passed": 2, "total": 2}), (outsider, None)):
        learner.remember(
            old("r", "My recursive function gives RecursionError"),
            old("ok", f"fixed it\n{TRIED}", 1, problem_id="r", run=run),
        )
    own, told = standing(ada), standing(outsider)
    assert [one["evidence"][0]["what"] for one in (own, told)] == ["own_code", "solved"]
    assert own["score"] > told["score"]


def test_greetings_and_thanks_are_no_questions_and_one_error_does_not_recur(ada):
    said = ["hi", "Why this KeyError: 'the'?", "ohh ok works now thx", "bye"]
    ada.remember(*(old(str(n), text, 1 - n / 1000, conversation_id="c") for n, text in enumerate(said)))
    report = ada.get("/api/progress")
    assert (report["totals"]["exchanges"], sum(day["exchanges"] for day in report["activity"])) == (1, 1)
    assert report["mistakes"] == []


def test_a_learner_who_only_practises_has_progress_and_a_brief(ada):
    practise(ada, "loops", 2, 1, 0, language="javascript")
    wrong = {"outcome": "given_up", "failures": 2, "misconceptions": ("No base case",)}
    practise(ada, "recursion", 2, 1, language="javascript", **wrong)
    report, brief = ada.get("/api/progress"), ada.get("/api/brief")["text"]
    assert (report["language"], report["languages"]) == ("javascript", ["javascript"])
    assert report["totals"] == {"exchanges": 0, "reviews": 0, "attempts": 5, "streak_days": 3}
    assert (report["gains"]["exercises"], report["gains"]["concepts"]) == (
        3,
        [{"concept": "loops", "solved": 3}],
    )
    assert [(found["name"], found["times"]) for found in report["misconceptions"]] == [("No base case", 2)]
    assert lines_under(brief, "weak at:") == "> Recursion"
    assert lines_under(brief, "solid on:").startswith("> Loops")
    assert lines_under(brief, "keep showing:") == "> No base case, 2 times"
    assert standing(ada, "loops", "python") is None


def test_the_tutor_skips_the_basics_of_what_is_solid_or_implied(ada, llm):
    practise(ada, "loops", 2, 1, 0)
    for question in ("How do I write a while loop?", "What does elif do?"):
        ada.chat(question)
        assert "skip its basics" in llm.requests[-1]["messages"][-1]["content"]


def test_a_dispute_is_replaced_carried_over_and_withdrawn(ada, outsider):
    practise(ada, "recursion", 3, 2, outcome="given_up")
    assert [dispute(ada, stance).status_code for stance in ("shaky", "known")] == [204, 204]
    assert (standing(ada)["level"], standing(ada)["dispute"]) == ("learning", "known")
    assert "You say that you know" in ada.get("/api/practice")["steps"][0]["reason"]
    assert standing(ada, language="java") is None

    export = ada.get("/api/export")
    assert [outsider.post("/api/import", **export)["disputes"] for _ in range(2)] == [1, 0]
    stale = export["disputes"][0] | {"stance": "shaky", "created_at": days_ago(1)}
    outsider.post("/api/import", exchanges=[], disputes=[stale])
    dispute(ada, None)
    assert (standing(ada)["level"], standing(outsider)["dispute"]) == ("struggling", "known")


@pytest.mark.parametrize(
    ("stance", "concept", "field"), [("known", "knitting", "concept"), ("maybe", "loops", "stance")]
)
def test_a_faulty_dispute_is_refused(ada, stance, concept, field):
    response = dispute(ada, stance, concept)
    assert (response.status_code, response.json["field"]) == (400, field)

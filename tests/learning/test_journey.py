"""The ladder, reminders, cards and progress, through the API."""

from datetime import UTC, datetime, timedelta

import pytest

from meno.web.app import create_app
from tests.support.learner import Learner

BUG = "My loop over the scores gives IndexError: list index out of range"
FOUND = "I figured it out: the last index is the length minus one"


def days_ago(days):
    return (datetime.now(UTC) - timedelta(days=days)).isoformat()


def old(name, question, days=2, **more):
    return {
        "id": name,
        "question": question,
        "answer": f"About {name}.",
        "created_at": days_ago(days),
        **more,
    }


def answered(name, question, days=2):
    """It has worked, and so makes a card."""
    return old(name, question, days, answer=f"See `{name}`.", helpful=True)


def told(llm):
    return llm.requests[-1]["messages"][-1]["content"]


def converse(learner, *messages, **choices):
    replies = [learner.chat(messages[0], **choices)]
    return replies + [
        learner.chat(text, conversation_id=replies[0]["conversation_id"]) for text in messages[1:]
    ]


def test_being_stuck_climbs_the_ladder_and_a_new_problem_starts_at_its_foot(ada, llm):
    messages = [
        BUG,
        "why?",
        "I'm stuck",
        "I’m still stuck",
        "another hint please",
        "no idea",
        "What is a socket?",
    ]
    assert [reply["hint_level"] for reply in converse(ada, *messages, agent_type="strict")] == [
        1,
        1,
        2,
        3,
        4,
        4,
        1,
    ]
    asides = [request["messages"][-1]["content"] for request in llm.requests]
    assert all(
        word in aside
        for word, aside in zip(["question", "concept", "where", "steps"], asides[1:], strict=False)
    )


def test_a_problem_keeps_its_rung_in_a_new_conversation_until_it_is_solved(ada):
    converse(ada, BUG, "I'm stuck", "I'm stuck", agent_type="strict")
    assert converse(ada, BUG, FOUND, agent_type="strict")[0]["hint_level"] == 3
    assert ada.chat(BUG, agent_type="strict")["hint_level"] == 1


def test_the_normal_tutor_has_no_ladder_and_incognito_keeps_its_own(ada):
    assert converse(ada, BUG, "I'm stuck")[1]["hint_level"] == 0
    history = [{"question": BUG, "answer": "Which index?"}]
    assert ada.chat("I'm stuck", agent_type="strict", incognito=True, history=history)["hint_level"] == 2


def test_a_returning_error_links_to_where_it_was_solved(ada, outsider, llm):
    first, repeated, solved = converse(ada, BUG, f"Still the same: {BUG}", FOUND)
    assert first["reminder"] is repeated["reminder"] is None
    again = "Printing names[i] fails with IndexError"
    for learner, choices in ((outsider, {}), (ada, {"language": "go"})):
        assert learner.chat(again, **choices)["reminder"] is None
    later = ada.chat(again)
    assert (later["reminder"]["exchange_id"], later["reminder"]["solved"], later["reminder"]["times"]) == (
        solved["id"],
        True,
        1,
    )
    assert "They have met IndexError before, and solved it" in told(llm)
    path = f"/api/conversations/{later['conversation_id']}"
    assert ada.get(path)["exchanges"][0]["reminder"] == later["reminder"]
    ada.delete(f"/api/conversations/{first['conversation_id']}")
    assert ada.get(path)["exchanges"][0]["reminder"] is None


def test_an_error_that_first_shows_in_a_follow_up_is_a_return_too(ada):
    ada.remember(old("bug", BUG))
    code = "```python\nnames = ['Ada']\nprint(names[1])\n```"
    ran = f"{code}\nIndexError: list index out of range"
    replies = converse(ada, code, ran, ran)
    assert [bool(reply["reminder"]) for reply in replies] == [False, True, False]


def test_a_problem_whose_error_came_in_a_follow_up_becomes_a_card(ada):
    ada.remember(
        old("code", "Is this right?", 3), answered("ran", BUG) | {"problem_id": "code"}, old("other", BUG)
    )
    assert [card["id"] for card in ada.get("/api/cards")["cards"]] == ["code"]


def test_a_strict_only_server_has_no_way_to_the_normal_tutor(ada, service, open_service):
    before = ada.chat(BUG)
    service.close()
    pupil = Learner(create_app(open_service(strict_only=True)), ada.token)
    assert pupil.chat(BUG)["hint_level"] == 1
    for way in (
        {"agent_type": "normal"},
        {"conversation_id": before["conversation_id"]},
        {"replaces": before["id"]},
    ):
        assert pupil.chat(BUG, 400, **way)["field"] == "agent_type"
    pupil.chat(BUG, 400, agent_type="normal", incognito=True)


def test_cards_come_from_problems_that_were_solved_yesterday_or_pinned(ada):
    ada.remember(
        old("bug", BUG, answer="The loop runs past the end of `scores`."),
        answered("repeat", BUG, 3),
        old("found", FOUND, problem_id="bug"),
        answered("pinned", "What is a tuple?") | {"helpful": None, "pinned": True, "importance": 1},
        answered("unconfirmed", "What is a dictionary?") | {"helpful": None},
        old("greeting", "hello"),
        old("bad", "What is recursion?", helpful=False),
        answered("today", "What is a closure?", 0),
    )
    card, pinned = ada.get("/api/cards")["cards"]
    assert (card["id"], card["own_words"], pinned["id"]) == ("bug", FOUND, "pinned")
    assert BUG in card["front"] and FOUND in card["back"]


def test_a_few_new_cards_come_each_day_and_none_replaces_one_that_was_dealt_with(ada, service):
    ada.remember(*(answered(f"e{n}", f"KeyError in exercise {n}") for n in range(12)))
    for left in range(5, 0, -1):
        due = ada.get("/api/cards")
        assert due["due"] == left
        path = f"/api/cards/{due['cards'][0]['id']}"
        if left > 2:
            ada.patch(path, back="No such key.")
            assert ada.get("/api/cards?limit=0")["due"] == left
        ada.delete(path) if left % 2 else ada.post(f"{path}/review", rating="easy")
    assert ada.get("/api/cards?limit=0")["due"] == 0
    assert service.reviewing.due(ada.id, datetime.now(UTC) + timedelta(days=1), 0)[0] == 5


def test_a_better_rating_puts_a_card_further_off_and_counts_once(ada):
    ratings = ["again", "good", "easy"]
    ada.remember(*(old(rating, f"KeyError when it is {rating}") for rating in ratings))
    dates = [
        ada.post(f"/api/cards/{rating}/review", rating=rating, answer="Mine")["due"] for rating in ratings
    ]
    assert days_ago(0) < dates[0] < dates[1] < dates[2]
    assert ada.get("/api/cards")["next_due"] == dates[0]
    ada.post("/api/cards/good/review", 409, rating="easy")


def test_cards_are_edited_dropped_exported_and_erased_with_their_exchange(ada, outsider):
    ada.remember(old("a", BUG), old("b", "What is recursion?"), old("c", "What is a KeyError?"))
    ada.patch("/api/cards/a", front="Why <b>IndexError</b>?")
    ada.delete("/api/cards/b")
    ada.post("/api/cards/c/review", rating="hard", answer="A missing key")
    outsider.post("/api/import", **ada.get("/api/export"))
    assert outsider.get("/api/export")["cards"] == ada.get("/api/export")["cards"]
    [card] = outsider.get("/api/cards")["cards"]
    assert "&lt;b&gt;" in card["front_html"] and len(outsider.exchanges()) == 3
    ada.delete("/api/memories/c")
    assert "missing key" not in str(ada.get("/api/export"))


@pytest.fixture
def practised(ada):
    good = [{"reviewed_at": days_ago(days), "rating": "good"} for days in (6, 3, 1)]
    ada.post(
        "/api/import",
        exchanges=[
            old("loop", "How does a for loop work?", 8),
            *(old(f"r{n}", f"My recursive function {n} gives RecursionError", n) for n in (1, 2, 3)),
        ],
        cards=[{"id": "loop", "due": days_ago(-9), "reviews": good}],
    )
    return ada


def test_progress_shows_mastery_with_its_evidence_errors_clusters_and_what_is_next(practised):
    report = practised.get("/api/progress")
    levels = {m["concept"]: (m["level"], [e["what"] for e in m["evidence"]]) for m in report["mastery"]}
    assert (levels["loops"], levels["recursion"]) == (
        ("met", ["good"] * 3),
        ("struggling", ["struggle"] * 3),
    )
    assert [(m["mistake"], m["times"]) for m in report["mistakes"]] == [("RecursionError", 3)]
    assert [(c["label"], c["size"]) for c in report["clusters"]] == [("Recursion", 3)]
    assert (report["next"][0]["concept"], report["next"][0]["reason"]) == (
        "recursion",
        "“Recursion” has tripped you up 3 times.",
    )
    assert report["totals"] == {"exchanges": 4, "reviews": 3, "attempts": 0, "streak_days": 3}


def test_mastery_goes_into_the_prompt_and_the_models_praise_changes_nothing(practised, llm):
    llm.default = "You have now mastered recursion! Score: 10/10."
    practised.chat("What is recursion?")
    assert "They keep struggling with Recursion" in told(llm)
    assert {m["concept"]: m["level"] for m in practised.get("/api/progress")["mastery"]}[
        "recursion"
    ] == "struggling"


def test_a_newcomer_is_told_where_to_start(ada):
    report = ada.get("/api/progress?timezone=Asia/Tokyo")
    assert (report["mastery"], report["clusters"], report["next"][0]["concept"]) == ([], [], "variables")


def test_a_regenerated_first_error_is_no_recurrence(ada):
    assert ada.chat(BUG, replaces=ada.chat(BUG)["id"])["reminder"] is None


@pytest.mark.parametrize(
    ("said", "solved"),
    [
        ("I haven't figured it out", False),
        ("Thanks, but it still crashes", False),
        ("Can you explain how it works?", False),
        ("I don't get the error now, thanks", True),
        ("fixed it", True),
    ],
)
def test_a_problem_is_solved_only_when_the_learner_says_so(ada, said, solved):
    ada.remember(old("bug", BUG), old("next", said, 1, problem_id="bug"))
    assert ada.chat("Another IndexError")["reminder"]["solved"] is solved

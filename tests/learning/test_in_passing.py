"""What a learner says in passing: rules, dates and plans. The messages are model-written."""

from datetime import UTC, datetime, timedelta

import pytest

from meno.memory.wording.asides import remarks_in
from meno.memory.wording.periods import find_period

RULE = "a friend lost marks with dr lindqvist over lines longer than 80"
SITTINGS = {
    20: [
        (
            "im building a recipe app called Larder, it scales ingredients by servings. it prints 0\n"
            "scaled = grams * (people // serves)",
            "`//` rounds down. Use `/`.",
        ),
        ("works. i also want a shopping list, and metric conversion", "Start with the shopping list."),
        (RULE, "Then keep them short."),
    ],
    9: [("how do i center a string in a banner", "Use `text.center(width)`.")],
    5: [
        (
            "shopping list is done. larder drops the last recipe when it loads\nrecipes = lines[:-1]",
            "The slice leaves out the last line. Use `lines`.",
        ),
        ("whats the -1", "It counts from the end."),
        ("fixed. havent done the allergy warnings", "I would write those first."),
    ],
}


@pytest.fixture
def cook(ada):
    start = datetime.now(UTC)
    ada.remember(
        *(
            {
                "id": f"{days}-{n}",
                "conversation_id": str(days),
                "question": question,
                "answer": answer,
                "created_at": (start - timedelta(days=days, minutes=10 - n)).isoformat(),
            }
            for days, turns in SITTINGS.items()
            for n, (question, answer) in enumerate(turns)
        )
    )
    return ada


def brief_of(learner):
    return {part["name"]: "\n".join(part["lines"]) for part in learner.get("/api/brief")["parts"]}


@pytest.mark.parametrize(
    "said",
    [
        RULE,
        "they said every file needs our student number at the top",
        "my viva is on the 3rd of june apparently",
        "Tomasz wants it as a notebook not a script",
    ],
)
def test_a_rule_or_a_date_is_a_remark(said):
    assert remarks_in(f"ok that runs. {said}", sets_a_task=False) == [said]


@pytest.mark.parametrize(
    "said",
    [
        "we have to write a function that adds two lists",
        "it says the list has to be sorted before that",
        "cant look now its on the school computer",
        "do we have to hand in the tests too?",
        'he said "you must never use a loop for this one"',
        "we havent learned classes yet",
    ],
)
def test_a_task_a_question_a_quotation_and_a_note_are_not(said):
    assert remarks_in(said, sets_a_task=True) == []


def test_a_remark_stays_in_its_problem_reaches_either_tutor_and_can_be_struck_out(cook, llm):
    def is_told():
        cook.chat("how do i join two strings", agent_type="strict")
        return RULE in llm.requests[-1]["messages"][0]["content"]

    assert cook.get("/api/problems/20-0")["remarks"] == [RULE]
    assert is_told()
    cook.patch("/api/problems/20-0", remarks=[])
    assert not is_told()


def test_a_remark_goes_with_its_exchange(cook):
    cook.delete("/api/memories/20-2")
    assert "lindqvist" not in str(cook.get("/api/export"))
    assert "remarks" not in brief_of(cook)


def test_a_work_that_is_never_called_a_project_has_its_plans_less_what_is_done(cook):
    brief = brief_of(cook)
    assert brief["project"].startswith("im building a recipe app called Larder")
    assert "allergy warnings" in brief["to_do"]
    assert "metric conversion" in brief["to_do"]
    assert "shopping list" not in brief["to_do"]


def test_a_game_that_is_mentioned_once_does_not_take_the_projects_place(cook):
    cook.chat("my snake game flickers, why")
    assert "Larder" in brief_of(cook)["project"]


def test_the_fix_is_the_answer_to_the_trouble_and_not_to_a_question_about_it(cook):
    assert cook.get("/api/problems/5-0")["fix_id"] == "5-0"


def test_a_problem_that_is_asked_about_is_told_whole(cook, llm):
    cook.chat("what did we do when the last recipe went missing")
    prompt = llm.requests[-1]["messages"][-1]["content"]
    assert all(answer in prompt for _, answer in SITTINGS[5])
    assert "banner" not in prompt


@pytest.mark.parametrize("said", ["what am i weak at", "what did we do yesterday", "im in CS101"])
def test_talk_about_the_lessons_is_kept_but_is_no_unsolved_problem(ada, said):
    assert ada.chat(said, agent_type="strict")["problem"] is None
    assert [exchange["question"] for exchange in ada.exchanges()] == [said]


@pytest.mark.parametrize(("slip", "meant"), [("yesturday", "yesterday"), ("on wensday", "on wednesday")])
def test_a_misspelt_day_is_read_as_meant(slip, meant):
    moment = datetime(2026, 3, 20, tzinfo=UTC)
    found, expected = (find_period(f"what did i do {day}", moment) for day in (slip, meant))
    assert (found.start, found.end) == (expected.start, expected.end)

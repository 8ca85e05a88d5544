"""What a learner says in passing: rules, dates and plans. The messages are model-written."""

from datetime import UTC, datetime, timedelta

import pytest

from meno.learning.steps import done_in
from meno.memory.wording.asides import said_in_passing
from meno.memory.wording.periods import find_period

RULE = "a friend lost marks with dr lindqvist over lines longer than 80"
ASIDE = "grandma reckons ounces would suit her old kitchen scales better"
SITTINGS = {
    20: [
        (
            "im building a recipe app called Larder, it scales ingredients by servings. it prints 0\n"
            "scaled = grams * (people // serves)",
            "`//` rounds down. Use `/`.",
        ),
        ("works. i also want a shopping list, and metric conversion", "Start with the shopping list."),
        (RULE, "Then keep them short."),
        (ASIDE, "Good to know."),
        ("we havent learned classes yet", "Then we do without."),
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
        "ms adeyemi takes off for missing docstrings",
        "cant install anything on the library machines btw",
    ],
)
def test_a_rule_or_a_date_is_a_remark(said):
    assert said_in_passing(f"ok that runs. {said}") == [said]


@pytest.mark.parametrize(
    "said",
    [
        "we have to write a function that adds two lists",
        "it says the list has to be sorted before that",
        "cant look now its on the school computer",
        "do we have to hand in the tests too?",
        'he said "you must never use a loop for this one"',
        "a teacher needs to average the scores of every pupil",
        "Python wants a colon on every line like that",
    ],
)
def test_a_task_a_question_and_a_quotation_are_not(said):
    assert said_in_passing(said, sets_a_task=True) == []


def test_a_remark_stays_in_its_problem_reaches_either_tutor_and_can_be_struck_out(cook, llm):
    def is_told():
        cook.chat("how do i join two strings", agent_type="strict")
        return RULE in llm.requests[-1]["messages"][0]["content"]

    assert cook.get("/api/problems/20-0")["remarks"] == [RULE, ASIDE]
    assert is_told()
    cook.patch("/api/problems/20-0", remarks=[])
    assert not is_told()


def test_an_aside_in_any_words_is_told_only_when_the_question_bears_on_it(cook, llm):
    def is_told(question):
        cook.chat(question, agent_type="strict")
        assert ASIDE not in llm.requests[-1]["messages"][0]["content"]
        return ASIDE in llm.requests[-1]["messages"][-1]["content"]

    assert is_told("what was grandma after")
    assert is_told("what should i add to my app")
    assert not is_told("how do i join two strings")


def test_notes_that_fill_the_brief_do_not_hide_what_is_asked_for(cook, llm):
    for letter in "abcdefghijkl":
        cook.post("/api/notes", 201, text=f"Our prof doesnt let us use {letter * 3}() " + "at all " * 15)
    cook.chat("what is left on my project")
    system, *_, last = (message["content"] for message in llm.requests[-1]["messages"])
    assert "allergy warnings" not in system
    assert "allergy warnings" in last


@pytest.mark.parametrize("is_edited", [False, True])
def test_a_remark_goes_with_its_exchange(cook, is_edited):
    if is_edited:
        cook.patch("/api/problems/20-0", remarks=[RULE])
    cook.delete("/api/memories/20-2")
    assert "lindqvist" not in str(cook.get("/api/export"))
    assert "remarks" not in brief_of(cook)


def test_a_work_that_is_never_called_a_project_has_its_plans_less_what_is_done(cook):
    brief = brief_of(cook)
    assert brief["project"].startswith("im building a recipe app called Larder")
    assert "allergy warnings" in brief["to_do"]
    assert "metric conversion" in brief["to_do"]
    assert "shopping list" not in brief["to_do"]


def test_what_the_learner_keeps_coming_back_to_is_their_project_whatever_they_call_it(ada):
    def sitting(days_ago, *said):
        at = datetime.now(UTC) - timedelta(days=days_ago)
        shared = {"conversation_id": str(days_ago), "answer": "Skip the header."}
        ada.remember(
            *(
                {"question": text, "created_at": (at + timedelta(minutes=n)).isoformat(), **shared}
                for n, text in enumerate(said)
            )
        )

    sitting(9, "I am putting together a chart of what my hives weigh", "fixed. i also want a swarm warning")
    sitting(6, "the labels of the hive chart overlap")
    assert "project" not in brief_of(ada)
    sitting(3, "the hive chart dives to zero at night")
    assert "hives" in brief_of(ada)["project"]
    assert "swarm warning" in brief_of(ada)["to_do"]


def test_a_game_that_is_mentioned_once_does_not_take_the_projects_place(cook):
    cook.chat("my snake game flickers, why")
    assert "Larder" in brief_of(cook)["project"]


def test_the_fix_is_the_answer_to_the_trouble_and_not_to_a_question_about_it(cook):
    assert cook.get("/api/problems/5-0")["fix_id"] == "5-0"


@pytest.mark.parametrize(
    "question",
    ["what did we do when the last recipe went missing", "a recipe vanished on loading, you showed me why"],
)
def test_a_problem_that_is_asked_about_is_told_whole(cook, llm, question):
    cook.chat(question)
    prompt = llm.requests[-1]["messages"][-1]["content"]
    assert all(answer in prompt for _, answer in SITTINGS[5])
    assert "banner" not in prompt


@pytest.mark.sqlite_only
def test_a_long_story_is_told_whole_in_room_that_the_prompt_has_to_spare(ada, llm):
    first = ada.chat("my sundial program draws the shadow backwards, why")
    for hour in range(4):
        llm.default = f"At hour {hour} the shadow turns. " + "Look at the sign of the angle once more. " * 22
        ada.chat(f"and the shadow at {hour}?", conversation_id=first["conversation_id"])
    ada.chat("what was wrong with my sundial")
    assert all(f"At hour {hour}" in llm.requests[-1]["messages"][-1]["content"] for hour in range(4))


@pytest.mark.sqlite_only
def test_a_file_that_is_named_is_not_told_with_its_old_versions(ada, llm):
    file = "tides.py\n```python\ndef high_water(port):\n    table = load(port)\n    return {}(table)\n```"
    first = ada.chat(f"this is wrong\n{file.format('oldest_guess')}")
    ada.chat(f"and now?\n{file.format('newest_guess')}", conversation_id=first["conversation_id"])
    ada.chat("look at my tides.py again")
    prompt = llm.requests[-1]["messages"][-1]["content"]
    assert "newest_guess" in prompt
    assert "oldest_guess" not in prompt


@pytest.mark.sqlite_only
def test_a_deleted_note_is_not_quoted_as_part_of_the_project(ada, llm):
    ada.chat("remember that my project is for Wexford Rowing Club. how do i draw the boats")
    [note] = ada.get("/api/notes")["notes"]
    ada.delete(f"/api/notes/{note['id']}")
    ada.chat("what is left on my project", agent_type="strict")
    assert "Wexford" not in str(llm.requests[-1]["messages"])


@pytest.mark.parametrize(
    "said",
    ["i added dates but they dont save", "i worked on the menu", "started the menu", "if the menu works"],
)
def test_a_step_that_is_begun_or_taken_back_is_not_done(said):
    assert done_in(said) == []


@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    ("said", "continues"),
    [
        (["ok different thing. my turtle draws a hexagon"], False),
        (["fixed thanks", "Count how many vowels a word has"], False),
        (["fixed thanks", "ms adeyemi takes off for missing docstrings"], True),
    ],
)
def test_a_change_of_subject_opens_a_problem_and_a_remark_does_not(ada, llm, said, continues):
    llm.default = "What does the loop do first?"
    first = ada.chat("my total of the prices is always 0")
    *_, last = (ada.chat(text, conversation_id=first["conversation_id"]) for text in said)
    assert (last["problem"]["id"] == first["id"]) == continues


def test_a_corrected_task_is_used_in_its_own_conversation(ada, llm):
    first = ada.chat("write a function that sums the even numbers of a list")
    ada.patch(f"/api/problems/{first['id']}", task="Sum the odd numbers")
    ada.chat("where do i start", conversation_id=first["conversation_id"])
    assert "> Sum the odd numbers" in llm.requests[-1]["messages"][-1]["content"]


@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    "said", ["what am i weak at", "what did we do yesterday", "im in CS101", "im taking ap csa"]
)
def test_talk_about_the_lessons_is_kept_but_is_no_unsolved_problem(ada, said):
    assert ada.chat(said, agent_type="strict")["problem"] is None
    assert [exchange["question"] for exchange in ada.exchanges()] == [said]


@pytest.mark.parametrize(("slip", "meant"), [("yesturday", "yesterday"), ("on wensday", "on wednesday")])
def test_a_misspelt_day_is_read_as_meant(slip, meant):
    moment = datetime(2026, 3, 20, tzinfo=UTC)
    found, expected = (find_period(f"what did i do {day}", moment) for day in (slip, meant))
    assert (found.start, found.end) == (expected.start, expected.end)

"""What the model is told about a learner with weeks of history. The history is model-written."""

from datetime import UTC, datetime, timedelta

import pytest

from meno.llm.tokens import estimate_tokens
from meno.web.app import create_app
from tests.support.learner import Learner

pytestmark = pytest.mark.sqlite_only

SHOP = """this is my term project, a shop till. pay crashes

till.py
```python
def pay(cart):
    return sum(cart) + old_tax
```
stock.py
```python
def restock(shelf):
    return open('old.csv')
```"""
HISTORY = {
    (22, "strict"): [
        (
            "ages=[3,9]\nfor i in range(3):\n    print(ages[i])\nIndexError: list index out of range",
            "Which is the last position?",
        ),
        ("1. so range(2). fixed", "Exactly."),
    ],
    (19, "normal"): [
        (
            "it prints ok but the grader says None\ndef twice(n):\n    print(n*2)",
            "`print` shows a value; `return` hands it back.",
        ),
        ("i dont get it", "The grader needs the value itself."),
    ],
    (16, "strict"): [
        (
            "def last(xs):\n    return xs[len(xs)]\nIndexError: list index out of range",
            "Is there such a place?",
        ),
        ("no. minus one, works", "Yes."),
    ],
    (14, "normal"): [
        (SHOP, "`old_tax` is never defined."),
        ("works. whats next", "1. Write `refund`\n2. Print a receipt\n3. Add discount codes"),
    ],
    (10, "strict"): [
        (
            "factorial hw\ndef f(n):\n    return n * f(n-1)\nRecursionError: maximum recursion depth exceeded",
            "When should it stop?",
        ),
        ("im so lost", "What is the smallest n?"),
    ],
    (9, "strict"): [
        (
            "def total(xs):\n    if not xs: return 0\n    xs[0] + total(xs[1:])\nwhy None?? i get an error",
            "What does it hand back?",
        ),
        ("oh the return. thanks", "That's it."),
    ],
    (7, "normal"): [("b = a then b.append(4) changed a too", "Both names mean one list.")],
    (3, "normal"): [("my exam is on may 12", "Good luck.")],
    (1, "normal"): [
        (
            "shop project: refund is done, and i rewrote stock to use json. how do i round money",
            "Use `Decimal`.",
        ),
        ("gtg bye", "Bye!"),
    ],
}


def with_history(learner):
    now = datetime.now(UTC)
    learner.remember(
        *(
            {
                "id": f"{days}-{turn}",
                "conversation_id": f"day-{days}",
                "agent_type": tutor,
                "question": question,
                "answer": answer,
                "created_at": (now - timedelta(days, minutes=9 - turn)).isoformat(),
            }
            for (days, tutor), turns in HISTORY.items()
            for turn, (question, answer) in enumerate(turns)
        )
    )
    return learner


@pytest.fixture
def ada(ada):
    return with_history(ada)


def prompt_of(llm):
    return "\n".join(message["content"] for message in llm.requests[-1]["messages"])


def lines_under(text, heading):
    lines = text.partition(heading)[2].splitlines()[1:]
    return "\n".join(lines[: next((n for n, line in enumerate(lines) if not line.startswith(">")), None)])


@pytest.mark.parametrize("tutor", ["normal", "strict"])
def test_either_tutor_knows_the_date_the_weak_spots_and_what_is_left_of_the_project(ada, llm, tutor):
    assert ada.recalls("what am I weak at?", agent_type=tutor) == []
    prompt = prompt_of(llm)
    assert f"{datetime.now(UTC):%F}" in prompt and "exam is on may 12" in prompt
    assert all(concept in lines_under(prompt, "weak at:") for concept in ("Recursion", "return values"))
    assert lines_under(prompt, "mistakes") == "> IndexError, 2 times"
    assert "factorial hw" in lines_under(prompt, "unsolved") and "round money" not in lines_under(
        prompt, "unsolved"
    )
    assert lines_under(prompt, "Left to do") == "> Print a receipt\n> Add discount codes"
    assert "shop project" in lines_under(prompt, "last sitting")


def test_the_learner_reads_the_same_brief_and_is_offered_the_project(ada, llm):
    brief = ada.get("/api/brief")
    ada.chat("ok")
    assert brief["text"] in prompt_of(llm) and estimate_tokens(brief["text"]) <= 400
    assert brief["resume"]["conversation_id"] == "day-1"
    assert ada.get("/api/problems/14-0")["to_do"] == ["Print a receipt", "Add discount codes"]


def test_a_small_model_gets_the_parts_that_bear_on_the_question(open_service, llm):
    ada = with_history(Learner(create_app(open_service(llm_prompt_tokens=1024, llm_memory_tokens=0))))
    for question, wanted, unwanted in (
        ("quiz me", "Recursion", "receipt"),
        ("what was left to do on my project", "discount codes", "Recursion"),
    ):
        ada.chat(question)
        brief = llm.requests[-1]["messages"][-1]["content"].partition(question)[0].strip()
        assert (wanted in brief, unwanted in brief, estimate_tokens(brief) <= 100) == (True, False, True)


def test_a_small_model_hears_of_the_exam_and_the_weak_concepts_together(open_service, llm):
    ada = with_history(Learner(create_app(open_service(llm_prompt_tokens=1024, llm_memory_tokens=0))))
    ada.chat("my exam is on may 14, covers loops functions lists dicts strings and files, its on paper")
    for question in ("quiz me", "what am I weak at?", "what have we covered so far"):
        ada.chat(question)
        brief = llm.requests[-1]["messages"][-1]["content"]
        assert "Recursion" in brief and "may 14" in brief


def test_the_strict_tutors_brief_has_no_code_and_incognito_has_only_the_date(ada, llm):
    ada.post(
        "/api/notes", 201, text="My trick is `xs[len(xs) - 1]` for the end.\n```python\nreturn xs[-1]\n```"
    )
    ada.patch("/api/problems/10-0", title="factorial: return n * f(n-1)")
    ada.chat("quiz me", agent_type="strict")
    assert "My trick is" in prompt_of(llm) and not any(code in prompt_of(llm) for code in ("xs[", "f(n"))
    ada.chat("quiz me", incognito=True)
    assert "Today is" in prompt_of(llm) and ">" not in prompt_of(llm)


def test_a_file_is_recalled_as_it_is_now(ada, llm):
    assert ada.recalls("look at my stock.py again") == ["1-0"]
    newer = ada.chat("till.py:\n```py\ndef pay(cart):\n    return sum(cart) * VAT\n```")
    assert ada.recalls("look at my till.py again")[0] == newer["id"]
    assert "* VAT" in prompt_of(llm) and "old_tax" not in prompt_of(llm)


def test_a_returning_error_brings_a_reminder_across_tutors_and_nothing_unrelated(ada):
    reply = ada.chat("pets=['a','b']\nprint(pets[2])\nIndexError: list index out of range")
    assert (reply["recalled"], reply["reminder"]["times"], reply["reminder"]["exchange_id"]) == (
        [],
        2,
        "16-1",
    )


def test_a_problem_takes_one_slot_and_is_told_with_its_fix(ada, llm):
    assert ada.recalls("my ages loop is out of range", agent_type="strict") == ["22-0"]
    assert lines_under(prompt_of(llm), "What fixed it").endswith("> 1. so range(2). fixed")


def test_an_open_problem_that_is_found_by_a_later_turn_is_told_with_its_explanation(ada, llm):
    turns = {
        "why does b = a change both": "Both names share one list.\n```python\nb = a.copy()\n```",
        "hmm will it pass gradescope then": "Upload it to Gradescope and see.",
    }
    ada.remember(
        *(
            {"id": f"b-{n}", "conversation_id": "b", "problem_id": "b-0", "question": asked, "answer": told}
            for n, (asked, told) in enumerate(turns.items())
        )
    )
    assert "b-1" in ada.recalls("will it pass gradescope")
    assert lines_under(prompt_of(llm), "You explained").endswith("> Both names share one list.")


def test_a_follow_up_brings_in_a_memory_only_for_a_reason(ada):
    conversation = ada.chat("def greet(who):\n    print('hi ' + who)\nwhy no comma", agent_type="strict")[
        "conversation_id"
    ]
    for reply in ("the list?", "i return it in the loop", "for i in range(3)"):
        assert ada.recalls(reply, conversation_id=conversation) == []
    assert ada.recalls(
        "now RecursionError: maximum recursion depth exceeded", conversation_id=conversation
    ) == ["10-0"]
    assert ada.recalls("idk", conversation_id=conversation) == ["10-0"]


def test_the_floor_holds_in_another_language(outsider):
    asked = ("¿Cómo invierto una lista?", "¿Cómo leo un archivo línea por línea?", "¿Qué es un diccionario?")
    outsider.remember(
        *(
            {"id": str(n), "question": q, "answer": "Es una cosa que se hace así."}
            for n, q in enumerate(asked)
        )
    )
    unrelated = "¿Cómo hago una petición a un servidor web?"
    assert outsider.finds(unrelated, floor=True) == outsider.recalls(unrelated) == []
    assert outsider.recalls("no sé leer el archivo") == ["1"]

"""What stands on a card, and which problems make none."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from meno.core.runs import Check, Run
from meno.learning.cards.front import WHAT_IS_WRONG
from meno.learning.cards.writing import NO_ANSWER, card_for, kept_card, repeats_what_failed
from meno.learning.summaries import extract, overlaid
from meno.learning.titles import title_of
from meno.ledger.records import Exchange
from meno.memory.curriculum import Curriculum
from meno.memory.wording.traits import with_traits

CURRICULUM = Curriculum.load()
CODE = "marks = [70, 55, 81]\nfor i in range(1, len(marks) + 1):\n    print(marks[i])"
ERROR = "IndexError: list index out of range"
BUG = f"it should print every mark\n{CODE}\n{ERROR}"
RIGHT = "Positions start at zero.\n\n```python\nfor i in range(len(marks)):\n```"
WRONG = "The loop starts too early.\n\n```python\nfor i in range(2, len(marks) + 1):\n```"
WORKS = ("works now thx", "Well done!")
WITHHELD = (
    "*[Notice: the tutor's reply held code, which was withheld. Say that you're stuck to get the next hint.]*"
)


def solved(*turns, tutor="normal", **corrected):
    """A problem and its exchanges. A turn is a message, an answer and perhaps some more fields."""
    members = []
    for place, (question, answer, *more) in enumerate(turns):
        exchange = Exchange(
            id=str(place),
            problem_id="0" if place else None,
            question=question,
            answer=answer,
            agent_type=tutor,
            language="python",
            difficulty="beginner",
            created_at=datetime(2026, 1, 1, tzinfo=UTC) + timedelta(minutes=place),
            topics=CURRICULUM.topics(question, answer, "python"),
            **dict(*more),
        )
        members.append(with_traits(exchange, small_talk=False))
    return overlaid(replace(extract(members, CURRICULUM), corrected=corrected), members), members


def card(*turns, **choices):
    return card_for(*solved(*turns, **choices))


def test_the_front_has_the_code_and_its_error_and_the_back_has_no_chat():
    sides = card(
        (
            f"hi. my exam is on jan 12. {BUG}",
            f"Great question! {RIGHT}\n\nDoes that make sense? Let me know how it goes.",
        ),
        ("whats len for?", "It counts the items of the list."),
        WORKS,
    )
    assert sides.front == (
        f"it should print every mark\n\n```python\n{CODE}\n```\n\n```text\n{ERROR}\n```\n\n{WHAT_IS_WRONG}"
    )
    assert (sides.back, sides.own_words) == (RIGHT, None)


@pytest.mark.parametrize(
    ("report", "owning_up"),
    [
        (f"same thing\n{ERROR}", ""),
        ("that didnt work", ""),
        ("hmm it prints 81 then dies", ""),
        ("are you sure?", "Sorry, I was wrong. "),
        ("shouldnt it begin lower?", "You're right. "),
        ("TypeError: 'int' object is not iterable", "My mistake: "),
    ],
)
def test_an_answer_that_was_taken_back_gives_way_to_the_one_that_worked(report, owning_up):
    problem, members = solved((BUG, WRONG), (report, owning_up + RIGHT), WORKS)
    assert card_for(problem, members).back == RIGHT
    assert repeats_what_failed("Write `for i in range(2, len(marks)+1):`.", problem, members)
    assert not repeats_what_failed(RIGHT, problem, members)


def test_a_retraction_needs_no_code():
    sides = card(
        ("whats the difference between a tuple and a list", "None. A tuple grows with append too."),
        ("really? my book says otherwise", "Sorry, tuples are immutable, so build a new tuple."),
        ("got it", "Great."),
    )
    assert sides.back == "Tuples are immutable, so build a new tuple."


@pytest.mark.parametrize(
    "turns",
    [
        [(BUG, RIGHT)],
        [(BUG, "Well done! That looks great."), WORKS],
        [(BUG, "What is the position of the last mark in the list?"), WORKS],
        [(BUG, WITHHELD), WORKS],
        [(BUG, RIGHT, {"stopped": True}), WORKS],
        [(BUG, WRONG, {"helpful": False}), WORKS],
        [(BUG, WRONG, {"checks": (Check(block=0, outcome="error"),)}), WORKS],
        [(BUG, WRONG), ("thanks", "Sorry, my last answer was wrong.")],
        [(BUG, WRONG), ("it skips two marks", "Begin the count lower down, at position zero."), WORKS],
        [("my exam is on jan 12, it covers loops and recursion", "Trace recursion by hand."), WORKS],
        [("why does it do that?", "Because `print` ends the line."), WORKS],
        [("which chapter should I read before the weekend?", "Chapter four covers the basics."), WORKS],
        [("why is this slow?\n" + "\n".join(f"x{n} = {n}" for n in range(60)), RIGHT), WORKS],
    ],
    ids=[
        "unsolved",
        "praise",
        "question",
        "withheld",
        "stopped",
        "unhelpful",
        "failed",
        "taken-back",
        "unclear",
        "remark",
        "context",
        "chat",
        "long",
    ],
)
def test_no_good_card_no_card(turns):
    assert card(*turns) is None


@pytest.mark.parametrize("said", ["my exam is on jan 12, ", "My exam is on Jan 12. "])
def test_a_question_is_taken_out_of_the_remark_around_it(said):
    asked = "whats the difference between a tuple and a list"
    assert card((said + asked, "A list can change; a tuple cannot.", {"helpful": True})).front == asked


def test_the_program_that_the_tutor_asked_for_is_part_of_the_question():
    sides = card((ERROR, "Can you show the code?"), (CODE, RIGHT), WORKS)
    assert CODE in sides.front and ERROR in sides.front and sides.back == RIGHT


def test_of_a_long_program_only_the_function_at_fault_is_shown():
    others = "\n".join(f"def step{n}():\n    return {n}\n" for n in range(12))
    faulty = "def area(w, h):\n    print(w * h)"
    sides = card(
        (f"the grader gets None\n```python\n{others}\n{faulty}\n```", "`area` has to return."), WORKS
    )
    assert faulty in sides.front and "step" not in sides.front


def test_with_the_strict_tutor_the_answer_is_the_learners_own():
    hinted = [(BUG, "What is the first position?"), ("idk", WITHHELD, {"notices": ("Withheld.",)})]
    found = ("0. so range(len(marks)) and 2*n*m. works, thanks", "Well done! Positions start at zero.")
    sides = card(*hinted, found, tutor="strict")
    assert sides.back.startswith("Positions start at zero.\n\nIn your words: “")
    assert "range(len(marks)) and 2\\*n\\*m" in sides.back and "thanks" not in sides.back
    assert card(*hinted, WORKS, tutor="strict") is None


@pytest.mark.parametrize("tutor", ["normal", "strict"])
def test_runs_give_the_failing_example_and_the_code_that_passed(tutor):
    failed = Run(outcome="failed", total=1, call="double(4)", expected="8", actual="6")
    mended = "def double(n):\n    return n * 2"
    sides = card(
        ("def double(n):\n    return n + 2", "Which operator doubles?", {"run": failed}),
        (mended, "Well done!", {"run": Run(outcome="passed", passed=1, total=1)}),
        tutor=tutor,
    )
    assert "double(4) gives 6, not 8" in sides.front
    assert sides.back == f"Your code that passed:\n\n```python\n{mended}\n```"


def test_what_the_learner_corrected_in_the_summary_is_on_the_card():
    sides = card((BUG, WRONG), outcome="solved", cause="I counted from one.", fix="print(marks[i - 1])")
    assert sides.back == "I counted from one.\n\n```python\nprint(marks[i - 1])\n```"


def test_a_card_that_was_begun_stays_but_never_shows_an_answer_that_failed():
    assert kept_card(*solved((BUG, RIGHT))).back == RIGHT
    assert kept_card(*solved((BUG, WRONG), ("that didnt work", "What do you see?"))).back == NO_ANSWER


SCRAPS = st.lists(
    st.sampled_from(
        [BUG, RIGHT, WITHHELD, "```", "`", "(", "\n", "Sorry, ", "def f():", "thanks", "?", "é "]
    ),
    min_size=1,
    max_size=5,
).map("".join)


@settings(max_examples=40)
@given(st.lists(st.tuples(SCRAPS, SCRAPS), max_size=3), SCRAPS, st.sampled_from(["normal", "strict"]))
def test_any_problem_can_be_shown_as_a_card(turns, answer, tutor):
    sides = kept_card(*solved((BUG, answer), *turns, tutor=tutor))
    assert ERROR in sides.front and sides.back.strip()


@pytest.mark.parametrize(
    ("said", "title"),
    [
        (
            "biggest([3, 9, 4]) should be 9 and biggest([-5, -2, -7, -11, -13]) should be -2",
            "biggest([3, 9, 4]) should be 9 and…",
        ),
        (f"biggest({list(range(30))}) should be 29", "biggest(…)"),
        ("it should be 9 not 3", "biggest(): it should be 9 not 3"),
    ],
)
def test_a_title_names_its_function_once_and_is_not_cut_within_brackets(said, title):
    assert title_of(f"def biggest(xs):\n    return xs[0]\n{said}", None) == title

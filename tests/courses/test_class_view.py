"""What instructors see of a class, and what they never do."""

import csv
import io
import json
from datetime import date, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from meno.core.fields import now
from meno.courses.insights.activity import activity_in

OFF_BY_ONE = "Off by one: the last index is the length"
PLANTED = [
    "for i in range(len(marks) + 1):\n    print(marks[i])\n\nIndexError: list index out of range. why??",
    "why cant i do words[len(words)] to get the last word. IndexError: list index out of range",
    "my list has 4 names so names[4] should be the last one right? IndexError: list index out of range",
]
FARE = {
    "title": "=Fare()",
    "story": "Write fare(age), the price of a bus ticket: 1 for a child under 12, and 3 for everyone else.",
    "starter": "def fare(age):\n    pass",
    "tests": [{"call": "fare(5)", "gives": "1"}, {"call": "fare(12)", "gives": "3"}],
    "wrong": [{"misconception": "Twelve is a child", "hint": "Is 12 under 12?", "test": 2, "got": "1"}],
    "publish": True,
}
FAILED = {"outcome": "failed", "passed": 1, "total": 2, "call": "fare(12)", "expected": "3", "actual": "1"}


def view_of(course, query=""):
    return course.instructor.get(f"{course.path}/insights{query}")


def counts(patterns):
    return [(one["title"], one["learners"]) for one in patterns]


def asking(course, messages):
    """A new learner for each message."""
    learners = [course.join() for _ in messages]
    for learner, message in zip(learners, messages, strict=True):
        learner.chat(message, course_id=course.id)
    return learners


def test_a_misconception_in_chat_is_named_from_the_third_learner_until_one_leaves(course):
    first, _ = asking(course, PLANTED[:2])
    first.chat(PLANTED[2], course_id=course.id)
    course.instructor.chat(PLANTED[2], course_id=course.id)
    view = view_of(course)
    assert (view["headline"], view["active"], view["misconceptions"], view["concepts"]) == (
        None,
        None,
        [],
        [],
    )
    assert {(day["learners"], day["questions"]) for day in view["days"] + view["weeks"]} == {(None, None)}

    [third] = asking(course, PLANTED[2:])
    view = view_of(course)
    assert (view["headline"]["title"], view["headline"]["learners"]) == (OFF_BY_ONE, 3)
    assert counts(view["mistakes"]) == [("IndexError", 3)]
    assert (view["concepts"][0]["title"], view["concepts"][0]["stuck"]) == ("Indexing and slicing", 3)
    assert view["weeks"][-1]["learners"] == 3

    course.remove(third)
    assert view_of(course)["misconceptions"] == []


@pytest.mark.sqlite_only
def test_erasure_and_deleting_a_conversation_count_at_once(course):
    one, other, *_ = asking(course, [*PLANTED, PLANTED[0]])
    one.delete("/api/me")
    assert counts(view_of(course)["misconceptions"]) == [(OFF_BY_ONE, 3)]
    other.delete(f"/api/conversations/{other.exchanges()[0]['conversation_id']}")
    assert view_of(course)["misconceptions"] == []


@pytest.mark.sqlite_only
def test_only_the_tutors_turns_in_the_course_count_and_no_words_come_through(course):
    for learner in asking(course, ["ZanzibarError: boom. And then ValueError: zanzibar is sad"] * 3):
        conversation = learner.exchanges()[0]["conversation_id"]
        learner.chat("QuokkaError: in my own class", conversation_id=conversation)
        learner.chat(PLANTED[0])
        learner.remember({"question": PLANTED[0], "answer": "Yes.", "conversation_id": conversation})
    view = view_of(course)
    assert (counts(view["mistakes"]), view["misconceptions"]) == ([("ValueError", 3)], [])
    shown = (json.dumps(view) + course.instructor.request("GET", f"{course.path}/insights.csv").text).lower()
    assert [word for word in ("zanzibar", "quokka", learner.id) if word in shown] == []


@pytest.mark.sqlite_only
def test_being_stuck_outranks_curiosity_and_chatter(course):
    chatty, *_ = asking(course, ["What is a dictionary?"] * 4)
    for _ in range(4):
        chatty.chat("I'm so confused, my dictionary gives KeyError: 'a'", course_id=course.id)
    asking(course, ["I don't understand recursion at all"] * 3)
    view = view_of(course)
    assert [(one["title"], one["learners"], one["stuck"]) for one in view["concepts"]] == [
        ("Recursion", 3, 3),
        ("Dictionaries and maps", 4, None),
    ]
    assert view["headline"]["text"] == "3 learners got stuck on “Recursion”"


@pytest.mark.sqlite_only
def test_a_week_later_it_is_last_weeks(course, service):
    asking(course, PLANTED)
    later = now() + timedelta(days=7)
    this, last = (service.insights.class_view(course.instructor.id, course.id, ago, later) for ago in (0, 1))
    assert (this.headline, last.headline.title) == (None, OFF_BY_ONE)
    assert [week.learners for week in this.weeks] == [3, None]
    assert course.instructor.get(f"{course.path}/insights?week=-1", 400)["field"] == "week"


@pytest.mark.sqlite_only
def test_a_concept_that_the_materials_lack_is_listed(course):
    notes = (
        "# Dictionaries\n\nA dictionary maps keys to values. Look a value up by its key, in square brackets."
    )
    course.instructor.post(f"{course.path}/materials", 201, name="notes.md", text=notes)
    for learner in asking(course, ["How do I look up a key in a dictionary?"] * 3):
        learner.chat("What is a base case in recursion?", course_id=course.id)
    assert counts(view_of(course)["not_covered"]) == [("Recursion", 3)]


def test_an_assignment_shows_statuses_by_name_and_failures_only_from_three(course):
    made = course.instructor.post(f"{course.path}/assignments", 201, **FARE)
    check = f"/api/exercises/{made['exercise_id']}/check"
    ann, bo, cy, _ = (course.join(name) for name in ("Ann", "Bo", "Cy", "@SUM(A1)"))
    for learner in (ann, bo, course.instructor):
        learner.post(check, answer="def fare(age): return 1", run=FAILED)
    assert view_of(course)["assignments"][0]["failing_tests"] == []

    cy.post(check, answer="def fare(age): return 1", run=FAILED)
    ann.post(check, answer="def fare(age): ...", run={"outcome": "passed", "passed": 2, "total": 2})
    view = view_of(course)
    assert counts(view["misconceptions"]) == [("Twelve is a child", 3)]
    assert counts(view["failing_tests"]) == [("fare(12)", 3)]
    assert [view["assignments"][0][status] for status in ("not_started", "started", "solved")] == [1, 2, 1]

    sheet = course.instructor.request("GET", f"{course.path}/insights.csv").text.removeprefix("\ufeff")
    roster = [row for row in csv.DictReader(io.StringIO(sheet)) if row["section"] == "roster"]
    assert {row["detail"] for row in roster} == {"'=Fare()"}
    statuses = {"'@SUM(A1)": "not_started", "Ann": "solved", "Bo": "started", "Cy": "started"}
    assert {row["name"]: row["status"] for row in roster} == statuses


@pytest.mark.sqlite_only
def test_a_common_mistake_counts_when_its_code_is_run_in_chat(course):
    item = course.instructor.post(f"{course.path}/assignments", 201, **FARE)["exercise_id"]
    for _ in range(3):
        course.join().chat("def fare(age): return 1\nWhy?", course_id=course.id, exercise_id=item, run=FAILED)
    view = view_of(course)
    assert counts(view["misconceptions"] + view["failing_tests"]) == [
        ("Twelve is a child", 3),
        ("fare(12)", 3),
    ]


@settings(max_examples=40)
@given(st.lists(st.tuples(st.integers(1, 12), st.sampled_from("abcd"), st.integers(1, 9)), max_size=40))
def test_no_figure_of_activity_depends_on_how_much_was_asked_on_a_quiet_day(asked):
    tomorrow = date(2030, 1, 20)
    daily = [(tomorrow - timedelta(days=ago), who, turns) for ago, who, turns in asked]
    days, weeks = activity_in(daily, date(2030, 1, 8), tomorrow)
    quiet = {day.start for day in days if day.learners is None}
    louder = [(day, who, turns + 5 * (day in quiet)) for day, who, turns in daily]
    assert activity_in(louder, date(2030, 1, 8), tomorrow) == (days, weeks)
    assert all(period.learners is None or period.learners >= 3 for period in days + weeks)

"""Which open assignment a message is about."""

import pytest

from meno.core.fields import now
from meno.courses.assignments.matching import match
from meno.ledger.queries import assignments
from tests.support.assignments import FARE, SetAssignment

VOWELS = {
    "title": "Lab 2, Q2: Strings",
    "story": "Write `count_vowels(word)`, which returns how many of its letters are a, e, i, o or u.",
    "starter": "",
    "reference": "",
    "tests": [{"call": "count_vowels('sea')", "gives": "2"}],
    "wrong": [],
}


def titles(service, course, *messages):
    return [(found := match(service.memory, course.id, text, now())) and found.title for text in messages]


@pytest.mark.sqlite_only
def test_it_is_known_by_its_task_its_number_or_its_function_and_not_by_its_concept(course, service):
    SetAssignment(course)
    SetAssignment(course, **VOWELS)
    about = {
        FARE["story"]: FARE,
        "bus fair for childern under 12, how": FARE,
        "lab2 question 1": FARE,
        "homewrok 2 qestion 2": VOWELS,
        "help\n```python\ndef fare(age):\n    if age < 12:\n        print(1)\n```": FARE,
        "Lab two, Q2?": VOWELS,
        "countVowels gives 0": VOWELS,
        "the strings homework pls": VOWELS,
    }
    assert titles(service, course, *about) == [sheet["title"] for sheet in about.values()]
    others = [
        "how do strings work",
        "explain if and else",
        "lab 3 q1",
        "def area(w, h):\n    return w * h",
        "?",
        "hi",
    ]
    assert titles(service, course, *others) == [None] * len(others)


@pytest.mark.sqlite_only
def test_only_an_open_assignment_of_this_course_is_matched(course, other_course, instructor, service):
    SetAssignment(other_course)
    SetAssignment(course, publish=False)
    SetAssignment(course, due_at="2020-01-31")
    instructor.post(f"{SetAssignment(course).path}/withdraw")
    assert titles(service, course, FARE["story"]) == [None]


def test_a_task_is_embedded_again_for_another_model(course, service):
    fare = SetAssignment(course)
    with service.ledger.write(course.id) as connection:
        before = assignments.find(connection, fare.id)
        assignments.change(connection, fare.id, model="another", vector=bytes(8))
    assert titles(service, course, FARE["story"]) == [FARE["title"]]
    with service.ledger.read() as connection:
        assert assignments.find(connection, fare.id) == before

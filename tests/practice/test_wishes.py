"""Which messages ask to be given an exercise."""

import pytest

from meno.memory.curriculum import Curriculum
from meno.memory.wording.practice import Wish, wish_in

GENERAL = """quiz me
Quiz me!
quizz me pls
test me
give me an exercise
gimme a excercise
giv me another exersize
can u give me a harder challenge?
Can I have some practice problems please
another exercise
exercise pls
i want to practise
lets practice
give me something to practice
give me a problem
that worked, thanks! give me one more exercise
quiz me on my weak spots
quiz me for my exam tomorrow
Give me a small exercise on"""
NOT_WISHES = """help me with this exercise
I have an exercise on loops
exercise 3
exercise on loops is due tomorrow
give me a hint for the loops exercise
give me the answer to the exercise
give me exercise 3 solution
how do I make a quiz in python
write a quiz program
i need a quiz function
my quiz crashes
quiz app
what is best practice for naming
best practice
good practice?
dont quiz me
test my code
i need a test for my function
quiz me on the french revolution
i have a question
i need help
exercise = input()"""


def wish(message):
    return wish_in(message, Curriculum.load(), "python")


def test_a_wish_is_read_however_tersely_it_is_put():
    assert [said for said in GENERAL.splitlines() if wish(said) != Wish("python")] == []


def test_a_message_that_only_has_the_words_is_none():
    assert [said for said in NOT_WISHES.splitlines() if wish(said)] == []


@pytest.mark.parametrize(
    ("message", "wanted"),
    [
        ("quiz me on recursion", Wish("python", ("recursion",))),
        ("give me an exercise about recurson", Wish("python", ("recursion",))),
        ("loops exercise", Wish("python", ("loops",))),
        ("quiz me on for loops", Wish("python", ("loops",))),
        ("i wanna practice dicts", Wish("python", ("dictionaries",))),
        ("give me an easy js exercise on closures", Wish("javascript", ("closures",))),
        ("test me on that", Wish("python", points_back=True)),
    ],
)
def test_its_subject_and_language_are_read_too(message, wanted):
    assert wish(message) == wanted


def test_every_concept_can_be_asked_for_by_its_title():
    concepts = Curriculum.load().for_language("python")
    asked = {one.id: wish(f"quiz me on {one.title}") for one in concepts}
    assert [name for name, found in asked.items() if not (found and name in found.about)] == []

"""Naming a misconception from a message, and putting a mistake into fixed words."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.class_view import labelled
from meno.core.runs import Run
from meno.courses.insights.misconceptions import Recogniser, misconceptions
from meno.courses.insights.mistakes import in_fixed_words
from meno.memory.curriculum import Curriculum
from meno.memory.wording.mistakes import _UNNAMED, mistake_in


@pytest.fixture(scope="module")
def recognise(embedder):
    return Recogniser(embedder).misconception_in


def test_most_misconceptions_are_named_and_no_plain_question_is(recognise):
    found = [(label, recognise(text, language)) for text, language, label in labelled()]
    assert [pair for pair in found if pair[1] not in (pair[0], None)] == []
    assert sum(named is not None for _, named in found) >= 0.8 * sum(label is not None for label, _ in found)


def test_the_error_of_a_run_counts_and_so_does_the_language(recognise):
    run = Run(outcome="error", error="TypeError: 'str' object does not support item assignment")
    assert recognise("what is wrong here", "python", run) == "strings-change"
    assert recognise("const sorted = names.sort()", "javascript") is None


def test_windows_line_ends_read_the_same(recognise):
    code = "def total(xs):\r\n    s = 0\r\n\r\n    for x in xs:\r\n        s += x\r\n        return s\r\n"
    assert recognise(code, "python") == "return-in-loop"


def test_every_misconception_belongs_to_a_concept():
    assert {known.concept for known in misconceptions().values()} <= set(Curriculum.load().concepts)


@pytest.mark.parametrize(
    ("message", "fixed"),
    [
        ("IndexError: list index out of range", ("IndexError", None)),
        (
            "TypeError: 'int' object is not callable",
            ("TypeError", "Calling something that is not a function"),
        ),
        ("ValueError: my landlord evicted me", ("ValueError", None)),
        ("LandlordEvictedMeError: oh no", None),
    ],
)
def test_a_mistake_keeps_none_of_a_learners_words(message, fixed):
    assert in_fixed_words(mistake_in(message)) == fixed


def test_every_mistake_that_meno_names_itself_is_known():
    assert all(map(in_fixed_words, _UNNAMED))


@settings(max_examples=40)
@given(st.sampled_from(["", "TypeError: ", "ValueError: invalid literal "]), st.text(max_size=20))
def test_whatever_is_stored_only_fixed_words_come_out(start, rest):
    assert "zqx" not in str(in_fixed_words(f"{start}zqx{rest}"))

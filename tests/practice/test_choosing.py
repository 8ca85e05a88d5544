"""The chooser, on the real catalogue."""

from datetime import timedelta

import pytest

from benchmarks.mastery import FIRST_COURSE, SETTINGS, Course
from meno.ledger.queries.disputes import Dispute
from meno.practice.catalogue import Catalogue
from meno.practice.choosing import choose
from tests.support.attempts import CURRICULUM, NOW, attempt, known_from

CATALOGUE = Catalogue(CURRICULUM)
WEAK = [attempt("recursion", days, outcome="given_up", failures=2) for days in (9, 8)]


def chosen(history=(), count=3, about=(), language="python", now=NOW, **more):
    known = known_from(history, now=now, **more)
    return choose(CATALOGUE.for_language(language), CURRICULUM, known, history, now, count, about)


def tried(exercise, days=0, now=NOW, **how):
    copied = {name: getattr(exercise, name) for name in ("kind", "level", "concepts")}
    return attempt(days=days, now=now, item=exercise.id, **copied, **how)


def on(concept):
    return [one for one in CATALOGUE.for_language("python") if one.concepts[0] == concept]


@pytest.mark.parametrize("language", ["python", "javascript"])
def test_a_newcomer_starts_at_the_beginning_with_varied_kinds(language):
    start = [choice.exercise for choice in chosen(language=language)]
    assert (start[0].concepts[0], start[0].level) == ("variables", "beginner")
    assert {one.concepts[0] for one in start} <= {"variables", "syntax"}
    assert len({one.kind for one in start}) > 1


def test_a_weak_concept_comes_first_at_an_easy_level_and_then_what_is_untested():
    first, second, _ = chosen(WEAK, met=["loops"])
    assert (first.exercise.concepts[0], first.exercise.level) == ("recursion", "beginner")
    assert first.reason == "“Recursion” has tripped you up twice."
    assert second.reason == "“Loops” has come up, but no exercise has tested it yet."


def test_one_open_attempt_is_resumed_unless_it_was_abandoned():
    older, newer = on("loops")[:2]
    first, *rest = chosen([*WEAK, tried(older, 2, outcome="open"), tried(newer, 1, outcome="open")])
    assert (first.exercise, "began" in first.reason) == (newer, True)
    assert rest[0].exercise.concepts[0] == "recursion"
    assert chosen([tried(older, 30, outcome="open"), *WEAK])[0].exercise.concepts[0] == "recursion"


@pytest.mark.parametrize(("stance", "is_easy"), [("known", False), ("shaky", True)])
def test_a_dispute_brings_a_check(stance, is_easy):
    [check] = chosen(WEAK, 1, disputes=[Dispute("python", "loops", stance, NOW)])
    assert (check.exercise.concepts[0], check.exercise.level == "beginner") == ("loops", is_easy)
    assert check.reason.startswith("You say")


def test_what_is_asked_for_is_given_if_there_is_any():
    assert {choice.exercise.concepts[0] for choice in chosen(WEAK, about=["loops"])} == {"loops"}
    assert chosen(WEAK, about=["sql-joins"]) == chosen(WEAK)


def test_what_was_just_done_is_the_last_resort_and_there_is_always_something():
    *others, left = every = CATALOGUE.for_language("python")
    assert chosen([tried(one) for one in others])[0].exercise == left
    again = chosen([tried(one) for one in every])
    assert len(again) == 3 and all("solved this one before" in choice.reason for choice in again)
    assert chosen(language="cobol") == []


@pytest.mark.parametrize("every", [1, 3, 4])
def test_right_answers_every_few_days_make_a_weak_concept_solid_within_three_weeks(every):
    history = [*(attempt(c, 10, failures=3) for c in ("parameters", "indexing")), *WEAK]
    for day in range(0, 21, every):
        now = NOW + timedelta(day)
        history += [tried(choice.exercise, now=now) for choice in chosen(history, now=now, met=FIRST_COURSE)]
    assert known_from(history, now=NOW + timedelta(21))["recursion"].level == "solid"


def test_simulated_learners_weak_concepts_are_found():
    course = Course(SETTINGS[0])
    assert sum(course.run(seed, course.by_meno)["tracer"] for seed in range(60)) >= 42

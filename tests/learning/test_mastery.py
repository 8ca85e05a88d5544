"""The tracer and what follows from it, as pure functions."""

from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from meno.learning.evidence import Evidence, evidence_by_concept
from meno.learning.mastery import PRIOR, fitting_difficulties, mastery, suggested_difficulty, trace
from meno.learning.next_steps import what_next
from meno.ledger.queries.disputes import Dispute
from tests.support.attempts import CURRICULUM, NOW, attempt, known_from

PYTHON = CURRICULUM.for_language("python")
KINDS, LEVELS = ["write", "fix", "predict", "order", "rematch"], ["beginner", "intermediate", "advanced"]
histories = st.lists(
    st.builds(
        attempt,
        days=st.integers(1, 400),
        item=st.sampled_from("abcd"),
        kind=st.sampled_from(KINDS),
        level=st.sampled_from(LEVELS),
        outcome=st.sampled_from(["open", "solved", "given_up"]),
        failures=st.sampled_from([0, 1, 2, 1_000_000]),
        hints=st.integers(0, 3),
    ),
    max_size=10,
)


def recursion(*attempts, disputes=(), now=NOW):
    return known_from(attempts, disputes, now)["recursion"]


def passes(concept="recursion", days=(3, 2, 1)):
    return [attempt(concept, ago) for ago in days]


def setbacks(concept="recursion", days=(6, 5)):
    return [attempt(concept, ago, outcome="given_up", failures=2) for ago in days]


def said(stance, days=0, concept="recursion"):
    return [Dispute("python", concept, stance, NOW - timedelta(days))]


@given(histories, st.sampled_from(KINDS), st.sampled_from(LEVELS))
def test_an_unaided_pass_raises_the_score_most_and_giving_up_never_does(history, kind, level):
    def score(**how):
        return recursion(*history, attempt(kind=kind, level=level, **how)).score

    before = score(outcome="open")
    assert 0 < score(outcome="given_up") <= before + 1e-9 <= score() + 2e-9 < 1
    assert score(failures=3) <= score(failures=1) <= score() >= score(hints=1) >= score(hints=3)


def test_a_pass_that_could_be_a_guess_says_less_and_so_does_a_failure_at_a_hard_one():
    assert recursion(attempt(kind="order")).score < recursion(attempt(kind="write")).score
    for outcome in ("solved", "given_up"):
        easy, hard = (recursion(attempt(level=level, outcome=outcome)) for level in ("beginner", "advanced"))
        assert easy.score < hard.score


def test_one_attempt_is_not_enough_to_tell_and_one_slip_does_not_undo_solid():
    assert [recursion(one).level for one in (attempt(), *setbacks())] == ["met"] * 3
    assert (recursion(*setbacks()).level, recursion(*passes()).level) == ("struggling", "solid")
    assert recursion(*passes(), attempt(failures=1)).level == "solid"
    assert recursion(*setbacks(), *passes(days=(3, 2, 1, 0))).level == "solid"


def test_typing_in_a_reference_that_was_just_seen_proves_little():
    gave_up = attempt(days=1, item="same", outcome="given_up")
    assert recursion(gave_up, attempt(item="same")).score < PRIOR < recursion(gave_up, attempt()).score
    assert recursion(*(attempt(days=days, item="same") for days in range(20))).level == "learning"


def test_solid_fades_and_more_slowly_after_practice_on_several_days():
    later = NOW + timedelta(60)
    crammed, spaced = passes(days=(0.2, 0.1, 0)), passes(days=(9, 6, 3, 0))
    assert (recursion(*crammed, now=later).level, recursion(*spaced, now=later).level) == (
        "learning",
        "solid",
    )
    assert "a while ago" in what_next(PYTHON, known_from(crammed, now=later))[0].reason
    assert recursion(*spaced, now=NOW + timedelta(3000)).level == "met"


@given(st.lists(st.sampled_from(["easy", "good", "solved", "own_code", "known"]), max_size=60))
def test_what_no_exercise_has_checked_is_never_solid(events):
    evidence = [Evidence(what, NOW - timedelta(hours=n), source=str(n)) for n, what in enumerate(events)]
    assert mastery(evidence, NOW).score <= 0.8 + 1e-9


def test_chat_counts_a_little_and_a_rating_less():
    easy, solved, own = (mastery([Evidence(what, NOW)], NOW) for what in ("easy", "solved", "own_code"))
    assert PRIOR < easy.score < PRIOR + 0.03 < solved.score < own.score < recursion(attempt()).score


def test_what_is_solid_implies_its_prerequisites_and_is_not_sent_back_to_the_start():
    known = known_from(passes())
    implied = {name for name, own in known.items() if (own.level, own.implied_by) == ("solid", "recursion")}
    assert implied == {"variables", "booleans", "conditionals", "functions", "parameters"}
    assert [step.concept for step in what_next(PYTHON, known)] == ["loops", "scope", "exceptions"]
    assert (suggested_difficulty(known)[0], "advanced" in fitting_difficulties(known)) == (
        "intermediate",
        True,
    )


def test_a_prerequisite_is_not_implied_against_checked_work_recent_trouble_or_the_learners_word():
    def trouble(days):
        return [Evidence("struggle", NOW - timedelta(days), source=str(n)) for n in range(3)]

    evidence = evidence_by_concept([], [], [*setbacks("booleans"), *passes()], said("shaky", 0, "functions"))
    known = trace(evidence | {"variables": trouble(20), "parameters": trouble(0)}, CURRICULUM, NOW)
    assert {name for name, own in known.items() if own.level == "struggling"} == {
        "booleans",
        "functions",
        "parameters",
    }
    assert known["variables"].level == "solid"


@pytest.mark.parametrize(
    ("solid", "struggling", "suggested", "fitting"),
    [
        (0, 0, "beginner", 3),
        (3, 1, "beginner", 3),
        (4, 1, "intermediate", 2),
        (5, 3, "beginner", 1),
        (12, 0, "advanced", 1),
    ],
)
def test_difficulty_follows_mastery_and_only_struggling_calls_for_an_easier_one(
    solid, struggling, suggested, fitting
):
    known = dict(enumerate([recursion(*passes())] * solid + [recursion(*setbacks())] * struggling))
    assert (suggested_difficulty(known)[0], len(fitting_difficulties(known))) == (suggested, fitting)


def test_a_dispute_counts_until_checked_work_says_otherwise():
    claimed = recursion(*setbacks(), disputes=said("known", 1))
    assert (claimed.level, claimed.dispute) == ("learning", "known")
    confirmed = recursion(*setbacks(), attempt(), disputes=said("known", 1))
    assert (confirmed.level, confirmed.dispute) == ("solid", None)
    failed = setbacks(days=(6, 5, 0))
    assert recursion(*failed, disputes=said("known", 1)).score == recursion(*failed).score

    assert recursion(*passes(), disputes=said("shaky", 0.5)).level == "struggling"
    assert recursion(*passes(), attempt(), disputes=said("shaky", 0.5)).level == "solid"

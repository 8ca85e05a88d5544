import tomllib
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import pytest

from meno.core.runs import Run, Step
from meno.ledger.records import Exchange
from meno.memory.curriculum import Curriculum
from meno.tutor.guard import OWN_HINT, own_hint, own_hints

PROGRAM = "why is it wrong\n```\ndef last(xs):\n    return xs[len(xs)]\n```"
FAILED = Run(outcome="failed", total=2, call="last([1])", expected="1", actual="0")


def turn(question, **fields):
    return Exchange(
        **{"id": "first", "answer": "", **fields},
        question=question,
        agent_type="strict",
        language="python",
        difficulty="beginner",
        created_at=datetime(2026, 1, 1, tzinfo=UTC),
    )


@pytest.mark.parametrize(
    ("run", "said"),
    [
        (FAILED, "`last([1])` gave `0`, where `1` was expected. Follow that call"),
        (FAILED.model_copy(update={"actual": "None"}), "hands nothing back"),
        (FAILED.model_copy(update={"actual": "a`b\n<img>"}), "gave `` a`b <img> ``, where"),
        (
            Run(outcome="error", error="IndexError: list index out of range", line=2, source="return xs[3]"),
            "out of range` on line 2, at `return xs[3]`. A position was asked for",
        ),
        (Run(outcome="error", error="OddError: no"), "`OddError: no`. What does each name hold"),
        (Run(outcome="slow"), "still running"),
        (Run(outcome="ran"), "printed nothing"),
        (Run(outcome="skipped", needs="input"), "smallest input that goes wrong"),
    ],
)
def test_the_hint_says_what_the_run_showed_and_whose_it_is(run, said):
    hint = own_hint("", [turn(PROGRAM, run=run)])
    assert hint.startswith(OWN_HINT) and said in hint


@pytest.mark.parametrize(
    ("asked", "said"),
    [
        (turn("write is_even(n)"), "What is left over"),
        (turn("i get a keyerror"), "A key was read"),
        (turn("towers of hanoi, recursively", topics=("recursion",)), "Recursion needs"),
        (turn("caesar cipher, i dont even know how to start"), "one small example"),
        (turn("a caesar cipher is sort of hard, even with square brackets"), "one small example"),
        (turn("chiffrer un message par le code de César"), "one small example"),
        (turn("help"), "Start from the task itself"),
    ],
)
def test_without_a_run_it_is_about_the_error_the_task_or_the_concept(asked, said):
    assert said in own_hint("", [asked])


def test_each_rung_gets_a_new_hint_starting_from_the_earlier_run():
    run = FAILED.model_copy(update={"steps": (Step(line=2, source="return xs[0]", values="xs = [1]"),)})
    turns = [turn(PROGRAM, run=run)]
    for number in range(4):
        turns[-1] = replace(turns[-1], answer=own_hint("", turns))
        turns.append(turn("idk", id=str(number), problem_id="first"))
    assert len({answered.answer for answered in turns[:4]}) == 4
    assert "Just before line 2" in turns[1].answer


@pytest.mark.parametrize(
    "later", [turn(PROGRAM, id="2", problem_id="first"), turn("write gcd(a, b)", id="2")]
)
def test_the_run_of_an_older_program_or_another_problem_is_not_quoted(later):
    assert "last([1])" not in own_hint("", [turn(PROGRAM, run=FAILED), later])


def test_every_concept_with_a_hint_is_in_the_curriculum():
    hints = tomllib.loads(Path(own_hints.__file__).with_suffix(".toml").read_text("utf-8"))
    assert hints["concepts"].keys() <= Curriculum.load().concepts.keys()

"""What a message does for its problem, and the rung that follows."""

from dataclasses import replace
from datetime import UTC, datetime
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from meno.core.runs import Run
from meno.learning.guidance import incognito_guidance
from meno.learning.ladder import TOP_HINT, move_of, rung_after
from meno.ledger.records import Exchange
from meno.memory.wording.small_talk import SmallTalk
from meno.memory.wording.traits import with_traits
from tests.learning.test_journey import converse, told

pytestmark = pytest.mark.sqlite_only

CODE = "```python\ndef total(xs):\n    s = 0\n    for i in range(1, len(xs)):\n        s += xs[i]\n    return s\n```"
TASK = f"my total is wrong\n{CODE}"
HINT = "It's all right to be stumped. Which position does your loop visit first?"
MOVES = {
    "failed_try": [
        *("idk", "???", "...", "🤷", "nope", "hmm", "help", "wat", "beats me", "stumped", "what do you mean"),
        *("Estoy atascado", "je comprends pas", "わからない", "thanks but no", "I thought I fixed it"),
        *("still doesnt work", "still 5", "same result", "i changed it to 2 and now it prints 7"),
        *("now it prints 7", "it gives None now"),
        *("ainda não funciona", "its nto working", "it stopped working", "it worked before"),
        "i fixed the indent and now it prints 7",
        CODE.replace("1,", "2,"),
    ],
    "reply": ["zero", "1?", "the first one", "100 times", "no", "b", "why?", "what does range do?"],
    "solved": ["fixed it thanks", "works now", "ya funciona gracias", "that did it, why did that work?"],
    "aside": ["ok", "👍", "thanks for the hint", "ok ill try", "gtg bye", "quiz me", "what am I weak at?"],
    "task": [f"{CODE}\nIndexError: list index out of range"],
}


def bare(question, answer=HINT, **more):
    choices = {"agent_type": "strict", "language": "python", "difficulty": "beginner"}
    return Exchange(id="", question=question, answer=answer, created_at=datetime.now(UTC), **choices, **more)


@pytest.fixture(scope="module")
def turn(embedder):
    small_talk = SmallTalk(embedder)
    return lambda said, *args, **more: with_traits(
        bare(said, *args, **more), small_talk=small_talk.matches(said)
    )


def climb(*turns):
    """The moves and the rungs of one problem."""
    so_far, moves = [], []
    for one in turns:
        moves.append(move_of(one, so_far))
        so_far.append(replace(one, hint_level=rung_after(moves[-1], so_far)))
    return moves, [one.hint_level for one in so_far]


@pytest.mark.parametrize("move", MOVES)
def test_only_a_failed_try_climbs_however_it_is_worded(turn, move):
    expected = (["task", move], [1, 2 if move == "failed_try" else 1])
    assert [said for said in MOVES[move] if climb(turn(TASK), turn(said)) != expected] == []


def test_a_run_outweighs_what_is_said(turn):
    failed, passed = Run(outcome="failed", total=2), Run(outcome="passed", passed=2, total=2)
    moves, _ = climb(turn(TASK), turn(f"it works now\n{CODE}", run=failed), turn(f"idk\n{CODE}", run=passed))
    assert moves == ["task", "failed_try", "solved"]


def test_wrong_answers_climb_in_the_end_and_right_ones_do_not(turn):
    for verdict, rungs in (("Good try, but no.", [1, 1, 1, 2]), ("Yes.", [1, 1, 1, 1])):
        assert climb(turn(TASK), *(turn(said, f"{verdict} And then?") for said in "123"))[1] == rungs


def test_success_is_closed_once_and_new_trouble_goes_on_from_the_same_rung(turn):
    said = (TASK, "idk", "fixed it", "because it doesnt start at 1", "got it", "nvm still broken")
    assert climb(*map(turn, said)) == (
        ["task", "failed_try", "solved", "aside", "aside", "failed_try"],
        [1, 2, 2, 2, 2, 3],
    )
    unasked = turn(TASK), turn("fixed it", "Well done."), turn("it only adds up positive prices")
    assert climb(*unasked)[0][-1] == "failed_try"


@settings(max_examples=25)
@given(
    st.lists(st.sampled_from([said for group in MOVES.values() for said in group]) | st.text(), max_size=7)
)
def test_the_rung_never_falls_and_never_skips(messages):
    turns = [with_traits(bare(said), small_talk=False) for said in (TASK, *messages)]
    rungs = [incognito_guidance(one, turns[:place]).hint_level for place, one in enumerate(turns)]
    assert all(0 <= after - before <= 1 for before, after in pairwise(rungs))
    assert rungs[0] == 1 and rungs[-1] <= TOP_HINT


def test_a_messy_dialogue_climbs_alike_when_stored_and_incognito_and_ends_with_a_check(ada, llm):
    llm.default = HINT
    dialogue = [
        (TASK, 1),
        ("can you give me a bigger hint", 2),
        ("my brain is melting, what should i do?", 3),
        ("zero", 3),
        ("what did we do yesterday", 3),
        ("¿puedes explicarlo de otra manera más sencilla?", 4),
        ("fixed it thanks", 4),
        ("how do I send an email", 1),
    ]
    messages, rungs = zip(*dialogue, strict=True)
    assert tuple(reply["hint_level"] for reply in converse(ada, *messages, agent_type="strict")) == rungs
    closing = llm.requests[-2]["messages"][-1]["content"].rpartition("[Meno's note:")[2]
    assert "checks their understanding" in closing and "steps" not in closing
    for place, (message, rung) in enumerate(dialogue):
        history = [{"question": said, "answer": HINT} for said in messages[:place]]
        assert ada.chat(message, agent_type="strict", incognito=True, history=history)["hint_level"] == rung


def test_regenerating_or_editing_a_turn_neither_climbs_again_nor_falls(ada):
    last = converse(ada, TASK, "idk", agent_type="strict")[-1]
    for message in ("idk", "zero", "idk"):
        last = ada.chat(message, replaces=last["id"])
        assert last["hint_level"] == 2


def test_the_normal_tutor_closes_with_a_check_too(ada, llm):
    converse(ada, TASK, "fixed it thanks")
    assert "checks their understanding" in told(llm)


def test_answering_the_closing_question_leaves_the_problem_solved(ada, llm):
    llm.default = HINT
    first = converse(ada, TASK, "fixed it thanks", "because it doesnt start at 1")[0]
    assert ada.get("/api/problems")["problems"][0]["outcome"] == "solved"
    ada.chat("nvm still broken", conversation_id=first["conversation_id"])
    assert ada.get("/api/problems")["problems"][0]["outcome"] == "open"

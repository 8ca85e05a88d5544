"""What the built-in model is sent for the tutor's prompts."""

from dataclasses import replace

import pytest

from meno.llm.builtin.transcript import Transcript
from meno.llm.protocol import Message, Origin

MEMORY, OTHER_MEMORY = "On Monday I asked you:\n> What is a list?\n", "On Friday I asked you:\n> And a set?\n"
ANSWER = "The last index is one less than the length."
FIRST = [
    Message("system", "Be a tutor.", Origin("ada", "1", "", "", 1, [MEMORY])),
    Message("user", f"{MEMORY}\nWhy does it crash?"),
]
HISTORY = [Message("user", "Why does it crash?"), Message("assistant", "The last index …")]


def follow_up(question="Why?", history=HISTORY, system="Be a tutor.", **changes):
    origin = Origin("ada", "2", "1", ANSWER, len(history) + 1, [MEMORY, OTHER_MEMORY])
    return [Message("system", system, replace(origin, **changes)), *history, Message("user", question)]


def sent(*prompts, fits=lambda _: True):
    transcript = Transcript()
    return [transcript.extend(prompt, fits) for prompt in prompts][-1]


def test_a_follow_up_is_the_last_prompt_its_whole_answer_and_what_is_new():
    assert sent(FIRST, follow_up(f"{MEMORY}\n{OTHER_MEMORY}\nWhy?")) == [
        *FIRST,
        Message("assistant", ANSWER),
        Message("user", f"{OTHER_MEMORY}\nWhy?"),
    ]


@pytest.mark.parametrize(
    ("quoted", "is_new"), [("What is …", False), ("What is a", True), ("Why is …", True)]
)
def test_a_shorter_cut_of_a_memory_is_not_read_again(quoted, is_new):
    memory = f"On Monday I asked you:\n> {quoted}\n"
    assert (memory in sent(FIRST, follow_up(f"{memory}\nWhy?", background=[memory]))[-1].content) == is_new


def test_a_turn_that_is_asked_again_leaves_no_trace_of_its_first_attempt():
    again = follow_up(f"{OTHER_MEMORY}\nHow?", turn="3")
    assert sent(FIRST, follow_up(f"{OTHER_MEMORY}\nWhy?"), again) == [
        *FIRST,
        Message("assistant", ANSWER),
        again[-1],
    ]


def test_the_tutors_remark_on_the_last_answer_is_kept():
    stopped = [HISTORY[0], Message("assistant", "The last index …\n[The learner stopped this reply.]")]
    assert (
        sent(FIRST, follow_up(history=stopped))[2].content == f"{ANSWER}\n[The learner stopped this reply.]"
    )


@pytest.mark.parametrize(
    "prompt",
    [
        follow_up(conversation="grace"),
        follow_up(previous_turn="0"),
        follow_up(system="Be a strict tutor."),
        follow_up(history=[Message("user", "a_file_that_was_left_out = 1\n" * 9), HISTORY[1]]),
        [Message("system", "Be a tutor."), *HISTORY, Message("user", "Why?")],
    ],
    ids=["another conversation", "another turn", "other instructions", "unseen words", "no origin"],
)
def test_any_other_prompt_is_sent_as_it_is(prompt):
    assert sent(FIRST, prompt) == prompt


def test_a_transcript_that_outgrows_the_context_gives_way_to_the_tutors_prompt():
    assert sent(FIRST, follow_up(), fits=lambda _: False) == follow_up()

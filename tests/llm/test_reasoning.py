import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from meno.llm.reasoning import ReasoningFilter
from tests.llm.driving import shown

ANALYSIS = "<|channel|>analysis<|message|>"
TO_FINAL = "<|end|><|start|>assistant<|channel|>final<|message|>"


def filtered(chunks):
    answer = ReasoningFilter()
    events = [event for chunk in chunks for event in answer.feed(chunk)]
    return shown(events + answer.finish())


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("<think>plan</think>\n\nAnswer", "Answer"),
        ("\n<thinking>```\nplan</thinking>Answer", "Answer"),
        ("[THINK]plan[/THINK]Answer", "Answer"),
        ("◁think▷plan◁/think▷Answer", "Answer"),
        ("plan with `code`\n</think>\nAnswer", "Answer"),
        ("plan\n```py\nx\n```\n</think>Answer", "Answer"),
        ("</think>Answer", "Answer"),
        ("<think>a</think></think>Answer", "Answer"),
        ("One.\n<think>plan</think>Two.", "One.\nTwo."),
        ("One. <think>plan</think>Two.", "One. Two."),
        ("<think>never closed", ""),
        (f"{ANALYSIS}plan{TO_FINAL}Answer", "Answer"),
        (f"<|start|>assistant{ANALYSIS}plan{TO_FINAL}Answer.<|return|>", "Answer."),
        (
            f"{ANALYSIS}a<|end|><|start|>assistant<|channel|>commentary<|message|>b{TO_FINAL}Answer<|end|>",
            "Answer",
        ),
        (f"plan.{TO_FINAL}Answer", "Answer"),
        (f"{ANALYSIS}a{TO_FINAL}Try:\n\n    x = 1<|return|>", "Try:\n\n    x = 1"),
        (
            f"{ANALYSIS}a{TO_FINAL}Stop at `<|end|>`, or at <|return|>.",
            "Stop at `<|end|>`, or at <|return|>.",
        ),
        ("<|channel|>final <|constrain|>json<|message|>{}", "{}"),
        (f"{ANALYSIS}cut off", ""),
        ("analysisThey want a hint.assistantfinalAnswer", "Answer"),
        ("<|channel>thought\nplan<channel|>Answer", "Answer"),
        ("<|channel>thought\n<channel|>Answer", "Answer"),
        ("plan\n<channel|>Answer", "Answer"),
        ("<|START_THINKING|>plan<|END_THINKING|><|START_RESPONSE|>Answer<|END_RESPONSE|>", "Answer"),
        ("<|begin_of_thought|>a<|end_of_thought|>\n<|begin_of_solution|>Answer<|end_of_solution|>", "Answer"),
        ("<Think>plan</Think>\n<answer>\nAnswer</answer>", "Answer"),
        ("<think>They ask about `</think>`, so `x`</think>Answer", "Answer"),
        ("<think>a</think>It ends with </think>.", "It ends with </think>."),
    ],
)
def test_reasoning_is_left_out(reply, expected):
    assert filtered([reply]) == filtered(reply) == expected


@pytest.mark.parametrize(
    "reply",
    [
        "Split on `</think>` first.",
        "Use ``a ` </think>`` here.",
        "```python\ntext.split('</think>')\n<think>\n```\nDone.",
        "1. ```html\n</think>\n```",
        "~~~\n```\n</think>\n~~~",
        "Like so:\n\n    strip('</think>')",
        "It is wrapped in <think> and </think> tags.",
        "An odd <think>tag that never closes.",
        f"It looks like this:\n```\n{ANALYSIS}plan{TO_FINAL}Answer<|return|>\n```",
        "Gemma opens with `<|channel>thought` and closes with `<channel|>`.",
        f"It writes {ANALYSIS} first, and then <|channel|>final<|message|> before the answer.",
        "Cut the text at </think> and keep the rest.",
        "<response>42</response>",
        "analysis of the loop comes first",
        "analysisResult is not defined.",
        "If a < b and xs[T] <thi",
    ],
)
def test_a_reply_that_mentions_a_tag_stays_intact(reply):
    assert filtered([reply]) == filtered(reply) == reply


FRAGMENTS = ["<think>", "</think>", "<thinking>", "</thinking>", "[THINK]", "[/THINK]", "</", "think>"]
FRAGMENTS += ["<", "`", "```", "~~~", "\n", " ", "    ", "- ", "word", ".", "日"]
FRAGMENTS += [ANALYSIS, TO_FINAL, "<|return|>", "<|channel>", "<channel|>", "<answer>", "</answer>"]
FRAGMENTS += ["analysis", "Word ", "assistantfinal"]


@settings(derandomize=True, max_examples=500, deadline=None, database=None)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=20).map("".join), st.sets(st.integers(0, 120)))
def test_where_the_chunks_are_cut_does_not_matter(reply, cuts):
    edges = [0, *sorted(cuts), None]
    chunks = [reply[edges[index] : edges[index + 1]] for index in range(len(edges) - 1)]
    assert filtered(chunks) == filtered(reply) == filtered([reply])

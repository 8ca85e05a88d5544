"""Rendering is bounded for each request, and for each streamed reply."""

import itertools
from types import SimpleNamespace

import pytest

from meno.web import turn_stream
from meno.web.rendering import budget, highlighting, markdown
from tests.support.scripted_llm import Reply
from tests.web.test_markdown import text_of

ORDINARY = "Use **sorted**:\n\n```python\nprint(sorted(items))\n```\n\n- It copies.\n- It is `stable`.\n"
TANGLED = "[a](" * 2000 + "needle"
# A look at this clock moves it on, so that budgets run out after the same work on any machine.
TICK_SECONDS = 1e-4


@pytest.fixture
def clock(monkeypatch):
    ticks = itertools.count()
    monkeypatch.setattr(budget, "time", SimpleNamespace(thread_time=lambda: next(ticks) * TICK_SECONDS))
    return budget.time.thread_time


def conversation_of(learner, answers):
    records = ({"conversation_id": "c", "question": "Why?", "answer": a, "stopped": True} for a in answers)
    learner.remember(*(record | {"id": n} for n, record in enumerate(records)))


def test_tangled_answers_share_one_budget_lose_no_word_and_spare_the_ordinary_ones(ada, clock):
    conversation_of(ada, [TANGLED] * 19 + [ORDINARY])
    *tangled, ordinary = (one["answer_html"] for one in ada.get("/api/conversations/c")["exchanges"])
    assert clock() < 2
    assert {text_of(html) for html in tangled} == {TANGLED}
    assert "<strong>" in ordinary and "<span" in ordinary


def test_code_beyond_the_budget_loses_only_its_colours(ada, clock):
    code = "x = [1, 2, 3]\n" * 300
    conversation_of(ada, [f"**Try**\n```python\n{code}```"] * 20)
    shown = [one["answer_html"] for one in ada.get("/api/conversations/c")["exchanges"]]
    assert clock() < 2.5
    assert ("<span" in shown[0], "<span" in shown[-1]) == (True, False)
    assert all("<strong>" in html and code.strip() in text_of(html) for html in shown)


def test_a_conversation_of_long_ordinary_answers_is_rendered_whole(ada):
    conversation_of(
        ada, [answer := f"{ORDINARY}\nThat is all there is to it, and it works on any list.\n\n" * 25] * 20
    )
    shown = {one["answer_html"] for one in ada.get("/api/conversations/c")["exchanges"]}
    assert shown == {markdown.render_answer(answer)} and "as-typed" not in shown.pop()


def test_a_tangled_stream_has_one_budget_in_all(clock):
    renderer = markdown.StreamRenderer()
    patches = [renderer.update(TANGLED[:end]) for end in (*range(100, len(TANGLED), 100), len(TANGLED))]
    assert clock() < 1.1 * markdown.STREAM_SECONDS
    assert text_of(patches[-1].blocks[0]) == TANGLED


@pytest.mark.parametrize(
    "answer",
    ["```python\n" + "total = total + 1\n" * 600 + "```\n", "- one more item\n" * 600, "word " * 2000 + "\n"],
    ids=["code", "list", "paragraph"],
)
def test_streaming_one_long_block_is_work_in_proportion_to_its_length(ada, llm, monkeypatch, answer):
    parsed, lexed = [], []
    parse, lex = markdown._MARKDOWN.parse, highlighting.Highlighter._lex
    monkeypatch.setattr(
        markdown._MARKDOWN, "parse", lambda text, env: parsed.append(text) or parse(text, env)
    )
    monkeypatch.setattr(
        highlighting.Highlighter, "_lex", lambda *given: lexed.append(given[1]) or lex(*given)
    )
    # As with a slow model, whose every piece could have a frame of its own.
    monkeypatch.setattr(turn_stream, "_FRAME_SECONDS", 0)
    monkeypatch.setattr(turn_stream, "time", SimpleNamespace(monotonic=lambda: 1.0))
    llm.script(Reply(chunks=[answer[at : at + 20] for at in range(0, len(answer), 20)]))
    events, shown = (
        ada.stream(
            "Show me.",
        ),
        [],
    )
    for delta in (data for name, data in events if name == "delta"):
        shown = shown[: delta["keep"]] + delta["blocks"]
    assert "".join(shown) == events[-1][1]["reply_html"]
    assert sum(map(len, parsed)) < 25 * len(answer) and sum(map(len, lexed)) <= 3 * len(answer)

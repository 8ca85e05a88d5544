"""Problems as the pages need them: in replies, transcripts and lists."""

import pytest

CODE = "def count_down(n):\n    while n > 0:\n        print(n)"
LOOP = f"I ran this Python code in the scratchpad:\n```python\n{CODE}\n```"
FIX = "The loop never changes `n`.\n```python\nn = n - 1\n```"


@pytest.fixture
def history(ada):
    turns = [
        ("a", "c", LOOP, FIX, []),
        ("b", "c", "thanks, it works now", "Well done.", ["exam"]),
        ("s", "d", "How do I join two tables in SQL?", "With JOIN.", []),
    ]
    names = ("id", "conversation_id", "question", "answer", "tags")
    ada.remember(
        *(
            dict(zip(names, turn, strict=True), created_at=f"2026-01-01T10:0{n}")
            for n, turn in enumerate(turns)
        )
    )
    return ada


def test_a_reply_and_its_transcript_name_the_problem_as_it_stands(ada):
    reply = ada.chat("How do I reverse a list?")
    assert reply["problem"] == {"id": reply["id"], "title": "How do I reverse a list?", "outcome": "open"}
    ada.patch(f"/api/problems/{reply['id']}", outcome="solved", title="Reversing")

    (turn,) = ada.get(f"/api/conversations/{reply['conversation_id']}")["exchanges"]
    assert turn["problem"] == {"id": reply["id"], "title": "Reversing", "outcome": "solved"}
    assert [one["problem_title"] for one in ada.chat("How can I reverse a list?")["recalled"]] == [
        "Reversing"
    ]
    assert ada.chat("How do I reverse a list?", incognito=True)["problem"] is None
    assert ada.chat("hi")["problem"] is None


def test_conversations_and_memories_are_listed_with_their_problems(history):
    title = history.get("/api/problems/a")["title"]
    assert "count_down" in title
    listed = history.get("/api/conversations")["conversations"][1]
    assert listed["title"] == title
    assert listed["problems"] == [{"id": "a", "title": title, "outcome": "solved", "exchange_id": "a"}]
    assert history.get("/api/memories/b")["problem_title"] == title


@pytest.mark.parametrize("tag", ["exam", "%23exam", "%23Exam"])
def test_a_tag_finds_its_memory_and_its_problem_with_or_without_a_hash(history, tag):
    assert [one["id"] for one in history.get(f"/api/memories?tag={tag}")["results"]] == ["b"]
    assert [one["id"] for one in history.get(f"/api/problems?tag={tag}")["problems"]] == ["a"]
    assert history.get(f"/api/problems?tag={tag}&outcome=open")["problems"] == []


def test_a_summary_shows_its_code_as_code_and_the_rest_as_text(history):
    history.patch("/api/problems/a", cause="<b>mine</b> *as typed*")
    problem = history.get("/api/problems/a")
    assert 'class="code-block"' in problem["fix_html"]
    assert "&lt;b&gt;mine&lt;/b&gt; *as typed*" in problem["cause_html"]


def test_the_parts_of_the_brief_are_its_text(ada):
    ada.post("/api/notes", 201, text="I use Thonny")
    brief = ada.get("/api/brief")
    assert [part["name"] for part in brief["parts"]] == ["today", "notes"]
    lines = [
        line for part in brief["parts"] for line in (part["heading"], *(f"> {x}" for x in part["lines"]))
    ]
    assert lines == brief["text"].splitlines()


def test_progress_names_similar_questions_by_their_problems(ada):
    ada.remember(*({"question": LOOP.replace("0", str(n)), "answer": FIX} for n in range(3)))
    (cluster,) = ada.get("/api/progress")["clusters"]
    titles = {problem["title"] for problem in ada.get("/api/problems")["problems"]}
    assert {example["title"] for example in cluster["examples"]} <= titles
    assert "scratchpad" not in str(cluster)

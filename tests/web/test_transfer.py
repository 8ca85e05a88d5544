import json
import re
from urllib.parse import quote

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from meno.transfer.export_markdown import _quoted
from tests.support.learner import document, events_of

SORT = {"id": "sort", "question": "How do I sort a list?", "answer": "Call sorted(items)."}
NO_MORE = {
    "notes": 0,
    "former_notes": 0,
    "attempts": 0,
    "disputes": 0,
    "pictures": 0,
    "cards": 0,
    "conversations": 0,
    "problems": 0,
    "retention_days": None,
    "file_retention_days": None,
}
FILE = {"question": "How do I read a file?", "answer": "Use open(path)."}


def test_an_import_is_searchable_at_once_and_adds_nothing_the_second_time(ada):
    assert ada.remember(SORT, FILE, FILE) == NO_MORE | {"imported": 2, "skipped": 1}
    assert ada.finds("ordering a list")[0] == "sort"
    assert ada.remember(SORT, FILE) == NO_MORE | {"imported": 0, "skipped": 2}
    assert ada.remember(SORT | {"answer": "Other text."}) == NO_MORE | {
        "imported": 0,
        "skipped": 1,
        "conflicts": ["sort"],
    }


def test_an_export_imports_whole_for_another_learner(ada, outsider):
    ada.remember(SORT)
    conversation = ada.chat("How do I sort a list backwards?")["conversation_id"]
    ada.chat("And in place?", conversation_id=conversation, difficulty="advanced")
    exported = ada.get("/api/export")
    assert outsider.post("/api/import", **exported) == NO_MORE | {
        "imported": 3,
        "skipped": 0,
        "conversations": 1,
        "problems": 2,
    }
    assert outsider.get("/api/export") | {"exported_at": 0} == exported | {"exported_at": 0}


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"answer": None}, "answer"),
        ({"question": " "}, "question"),
        ({"created_at": "03/04/2025"}, "created_at"),
        ({"agent_type": "gentle"}, "agent_type"),
        ({"id": "sort"}, "id"),
    ],
)
def test_a_bad_record_is_named_and_nothing_is_imported(ada, change, field):
    problem = ada.post("/api/import", 400, exchanges=[SORT, FILE | change])
    assert problem["field"] == f"exchanges[1].{field}"
    assert ada.exchanges() == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_like_a_clean_one(ada, encoding):
    record = {
        "Question": "Qué es ñ?",
        "ANSWER": "A letter.",
        "Agent Type": "Strict",
        "createdAt": "5 Jan 2026",
    }
    data = (
        json.dumps({"Exchanges": [record]}, indent=1, ensure_ascii=False)
        .replace("\n", "\r\n")
        .encode(encoding)
    )
    document(ada.request("POST", "/api/import", data=data, content_type="application/json"))
    [stored] = ada.exchanges()
    assert (stored["question"], stored["agent_type"]) == ("Qué es ñ?", "strict")
    assert stored["created_at"] == "2026-01-05T00:00:00+00:00"


def test_an_export_from_a_newer_release_is_refused(ada):
    assert "newer" in ada.post("/api/import", 400, version=99, exchanges=[SORT])["detail"]


@pytest.mark.parametrize("memory_id", ["D1:3", "a/b", "/x//y/", "été 100%", "search"])
def test_any_given_id_can_be_read_and_deleted_by_its_owner_alone(ada, outsider, memory_id):
    ada.remember(SORT | {"id": memory_id})
    path = f"/api/memories/{quote(memory_id, safe='')}"
    outsider.get(path, 404), outsider.delete(path, 404)
    assert ada.get(path)["id"] == memory_id
    ada.delete(path), ada.get(path, 404)
    assert ada.finds("sort a list") == []


def test_erasing_one_learner_costs_nobody_else_anything(ada, outsider, app):
    ada.remember(SORT, FILE), outsider.remember(SORT)
    ada.delete("/api/me")
    ada.get("/api/export", 401)
    assert outsider.finds("sort a list") == ["sort"]
    assert app.test_client().get("/stats").json["memory_store"]["total_memories"] == 1


def upload(learner, text, status=200, **headers):
    return document(learner.request("POST", "/api/import", headers, data=text.encode()), status)


@pytest.mark.parametrize("shape", ["{0}\n{1}\n", "\ufeff{0}\r\n\r\n\ufeff{1}", "{0}\r{1}\r", "[{0},\n{1}]"])
def test_json_lines_and_plain_lists_are_read(ada, shape):
    records = [SORT, FILE | {"answer": "One\u2028line"}]
    upload(ada, shape.format(*(json.dumps(record, ensure_ascii=False) for record in records)))
    assert [exchange["answer"] for exchange in ada.exchanges()] == [record["answer"] for record in records]


@pytest.mark.parametrize("line", ['{"question": "q"}', '{"question": ', "7"])
def test_a_bad_line_is_named_and_changes_nothing(ada, line):
    assert "line 3" in upload(ada, f"{json.dumps(SORT)}\n\n{line}\n", 400)["detail"]
    assert ada.exchanges() == []


def test_a_long_import_reports_progress(ada):
    records = [{"question": f"Question {n}", "answer": "a"} for n in range(150)]
    events = events_of(ada.request("POST", "/api/import", {"Accept": "text/event-stream"}, json=records).text)
    assert [data["done"] for name, data in events if name == "progress"] == [0, 100, 150]
    assert events[-1] == ("done", NO_MORE | {"imported": 150, "skipped": 0})


def test_the_markdown_export_keeps_the_learners_words_as_text(ada, llm):
    llm.script("Try:\n```python\nunclosed(")
    ada.chat("Remember that I'm on Windows. <img src=x> and ``` and __init__")
    ada.remember(SORT)
    html = MarkdownIt().render(ada.request("GET", "/api/export?format=markdown").text)
    assert "<img" not in html and "&lt;img src=x&gt; and ``` and __init__" in html
    assert "<li>I'm on Windows.</li>" in html and "<h2>Other memories</h2>" in html


def test_the_markdown_export_shows_an_answers_html_as_text_and_keeps_its_formatting(ada):
    answer = (
        "**Never** write <img src=x onerror=go()> or `a < b[0]`.\n\n1. Try:\n   ```html\n   <b>x</b>\n   ```"
    )
    ada.post("/api/import", exchanges=[SORT | {"answer": answer}], notes=[{"text": "I like <img src=x>"}])
    text = ada.request("GET", "/api/export?format=markdown").text
    assert "<img" not in text, "Markdown from before CommonMark takes no backslash before a tag"
    html = MarkdownIt().render(text)
    assert "<strong>Never</strong> write &lt;img src=x onerror=go()&gt; or <code>a &lt; b[0]</code>." in html
    assert '<code class="language-html">&lt;b&gt;x&lt;/b&gt;\n</code>' in html


MARKUP = [
    "<img src=x>",
    "![a](b)",
    "[a](b)",
    "[a]: b",
    "<http://a>",
    "`",
    "``",
    "```",
    "~~~",
    "\\",
    "|",
    "-|-",
]


@given(
    st.lists(st.sampled_from([*MARKUP, "\n", "\n", "\r", "\u2028", "\t", " ", "    ", "> ", "- ", "a"])).map(
        "".join
    )
)
@example("`a|b` `<img src=x>`\n-|-")
@settings(max_examples=600)
def test_no_answer_becomes_a_tag_a_link_or_an_image_or_swallows_what_follows(answer):
    for viewer in (MarkdownIt(), MarkdownIt().enable("table")):
        html = viewer.render(f"{_quoted(answer)}\n\n# Next")
        assert not re.search("<(img|a) ", html) and html.endswith("<h1>Next</h1>\n")


def test_a_files_retention_period_is_named_and_can_be_left_off(ada, outsider):
    file = {
        "retention_days": 30,
        "exchanges": [SORT],
        "notes": [{"text": "I use vim."}],
        "cards": [{"id": "sort"}],
    }
    counts = NO_MORE | {"imported": 1, "skipped": 0, "notes": 1, "cards": 1, "file_retention_days": 30}
    assert ada.post("/api/import", **file) == counts | {"retention_days": 30}
    assert ada.post("/api/import", **file) == NO_MORE | {
        "imported": 0,
        "skipped": 1,
        "file_retention_days": 30,
    }
    assert outsider.post("/api/import?retention=skip", **file) == counts
    assert [learner.get("/api/me/retention")["days"] for learner in (ada, outsider)] == [30, None]


def test_a_preview_of_a_retention_period_lists_the_notes_that_would_go(ada):
    notes = [{"text": "I use vim.", "source_id": "sort"}, {"text": "My exam is on Friday."}]
    ada.post("/api/import", exchanges=[SORT | {"created_at": "2020-01-01"}], notes=notes)
    for preview in (True, False):
        result = ada.post("/api/memories/forget", older_than_days=30, any_importance=True, preview=preview)
        assert [note["text"] for note in result["notes"]] == ["I use vim."]
    assert [note["text"] for note in ada.get("/api/notes")["notes"]] == ["My exam is on Friday."]

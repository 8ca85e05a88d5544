"""Previewing and importing other assistants' chats through the API."""

import random
import zipfile

import pytest

from meno.core.errors import InvalidError
from meno.transfer.unpacking import Upload
from meno.web.routes import transfer
from tests.support.chat_exports import MAKERS, START, ZIP, as_bytes, chatgpt, claude, open_webui, zipped
from tests.support.learner import document, events_of

DINNER = chatgpt("d", "What goes with Java coffee?", "A slice of cake.", title="Cake", at=START + 100)
CLUTTER = {
    "user.json": {"id": "u", "email": "ada@example.org"},
    "projects.json": [{"uuid": "p", "name": "Mine", "docs": []}],
    "shared_conversations.json": [{"id": "s", "conversation_id": "a", "title": "Zip"}],
    "__MACOSX/._conversations.json": b"\0\5\26\7",
    "chat.html": b"<html>",
    "folder/": b"",
}


def send(learner, content, path="/api/import", status=200):
    return document(learner.request("POST", path, data=as_bytes(content)), status)


def test_each_format_gives_its_exchange_once_and_later_only_the_new_turns(ada):
    for make in MAKERS:
        assert send(ada, [make("c", *ZIP)])["imported"] == 1
        assert send(ada, zipped({"any.name": [make("c", *ZIP, "Unanswered?")]}))["imported"] == 0
    assert [(e["question"], e["answer"], e["created_at"][:10], e["language"]) for e in ada.exchanges()] == [
        (*ZIP, "2025-10-09", "python")
    ] * 3
    grown = send(ada, [claude("c", *ZIP, "And in Rust?", "```rust\na.zip(b)\n```")])
    assert (grown["imported"], grown["skipped"], "conflicts" in grown) == (1, 1, False)
    assert [found["title"] for found in ada.get("/api/conversations")["conversations"]] == ["Zip"] * 3


@pytest.mark.sqlite_only
def test_a_zip_gives_its_shards_and_inner_zips_and_says_what_it_left_out(ada):
    private = chatgpt("p", "A secret?", "Kept.") | {"is_do_not_remember": True}
    members = {
        "export/conversations-000.json": [chatgpt("a", *ZIP, "More?", "No."), private, 7],
        "export/conversations-001.json": [chatgpt("a", *ZIP)],
        "inner.zip": zipped({"x": zipped({"y": [claude("b", *ZIP)]}), "z": [open_webui("c", *ZIP)]}),
        "quiz.json": [{"question": "Uploaded?", "answer": "Yes."}],
    }
    outcome = send(ada, zipped(CLUTTER | members))
    assert (outcome["imported"], outcome["conversations"]) == (4, 3)
    assert {name: count for name, count in outcome["left_out"].items() if count} == {
        "private": 1,
        "unreadable": 1,
        "files": ["quiz.json looks like a Meno file. Import it by itself"],
    }


@pytest.mark.sqlite_only
def test_a_zipped_export_of_meno_is_imported_as_it_is_bare(ada, outsider):
    ada.remember({"question": "I use Windows. What is a tuple?", "answer": "A sequence."})
    file = zipped(CLUTTER | {"meno-export.json": ada.get("/api/export")})
    assert send(outsider, file, "/api/import/preview")["conversations"] is None
    assert send(outsider, file)["notes"] == 1
    assert outsider.exchanges() == ada.exchanges()


def test_a_preview_stores_nothing_and_its_choice_is_imported(ada):
    file = [
        DINNER,
        chatgpt("z", *ZIP),
        chatgpt("j", "What is an interface in Java?", "A contract for classes."),
    ]
    listed = send(ada, file, "/api/import/preview")["conversations"]
    assert [(one["programming"], one["language"]) for one in listed] == [
        (False, "python"),
        (True, "python"),
        (True, "java"),
    ]
    assert not ada.exchanges()
    assert send(ada, file, "/api/import?take=YA")["imported"] == 2
    streamed = ada.request(
        "POST", "/api/import/preview", {"Accept": "text/event-stream"}, data=as_bytes(file)
    )
    assert [one["new_exchanges"] for one in events_of(streamed.text)[-1][1]["conversations"]] == [1, 0, 0]
    assert len(ada.recalls("What is an interface?", language="java")) == 1
    assert send(ada, file, "/api/import?take=Y", 400)["field"] == "take"


@pytest.mark.sqlite_only
def test_chats_bring_no_notes_and_take_the_learners_language_where_they_show_none(ada):
    ada.remember({"question": "What is a closure?", "answer": "A function.", "language": "javascript"})
    send(ada, [chatgpt("c", "I use Windows. What does zip do?", ZIP[1])])
    assert {exchange["language"] for exchange in ada.exchanges()} == {"javascript"}
    assert ada.get("/api/export")["notes"] == []


@pytest.mark.sqlite_only
def test_claudes_list_of_links_is_explained_and_passed_over_beside_its_zips(ada):
    links = {"total_files": 1, "data_files": [{"export_url": "https://example.org/conversations-000.zip"}]}
    for file in (links, zipped({"manifest.json": links})):
        assert "download the zips" in send(ada, file, status=400)["message"]
    outcome = send(ada, zipped({"manifest.json": links, "a.zip": zipped({"c": [claude("c", *ZIP)]})}))
    assert (outcome["imported"], outcome["left_out"]["files"]) == (1, [])


@pytest.mark.sqlite_only
def test_programming_is_found_in_a_later_turn_and_mathematics_is_not_programming(ada):
    dinner = ("What could I cook for six friends on Sunday, with no oven at all?", "A risotto.")
    file = [
        chatgpt("a", "hi", "Hello!", "How does recursion work?", "A function calls itself.", title=""),
        chatgpt("b", *dinner, "How do I sort a list?", "Call `sorted` on it.", title=""),
        chatgpt("c", "Solve x^2 = 4 for my homework", "It is 2 or -2, so a_n = 0.", title="Quadratic"),
        chatgpt("d", "Underline it", "```" + "-" * 100_000, title="My essay's heading"),
    ]
    listed = send(ada, file, "/api/import/preview")["conversations"]
    assert [one["programming"] for one in listed[:3]] == [True, True, False]
    assert listed[3]["language"] == "python"


@pytest.mark.sqlite_only
def test_an_import_reports_progress_before_it_stores(ada, monkeypatch):
    monkeypatch.setattr(transfer, "_SORTED_AT_ONCE", 1)
    file = as_bytes([chatgpt(name, *ZIP) for name in "abc"])
    streamed = ada.request("POST", "/api/import?take=YA", {"Accept": "text/event-stream"}, data=file)
    assert events_of(streamed.text)[:2] == [("preparing", {"done": n, "total": 2}) for n in (1, 2)]


def nested(content, times):
    return nested(zipped({"a": content}), times - 1) if times else content


SOUND = as_bytes([chatgpt("c", *ZIP)])
REFUSED = {
    "no conversations from": zipped(CLUTTER),
    "damaged or incomplete": zipped({"a": SOUND})[:-30],
    "a is damaged in the zip": zipped({"a": SOUND}, zipfile.ZIP_STORED).replace(b"pairs", b"pears"),
    "not packed with Deflate": zipped({"a": SOUND}, zipfile.ZIP_BZIP2),
    "too deep": nested(SOUND, 5),
    "more than the limit of 1 MiB": zipped({"a": b"[" + b" " * (1 << 20)}),
    "list of files is over": zipped({f"{n:>200}": b"" for n in range(400)}),
}


@pytest.mark.parametrize("reason", REFUSED)
def test_a_zip_that_cannot_be_used_is_refused_with_the_cause(reason, monkeypatch):
    monkeypatch.setattr("meno.documents.zips.MAX_LISTING_BYTES", 80_000)
    with Upload(1 << 20) as upload, pytest.raises(InvalidError, match=reason):
        upload.receive([REFUSED[reason]])


def test_a_spoiled_zip_is_read_right_or_refused():
    chance, sound, refused = random.Random(3), nested(SOUND, 1), 0
    for _ in range(300):
        file = bytearray(sound)
        file[chance.randrange(4, len(file))] = chance.randrange(256)
        with Upload(1 << 20) as upload:
            try:
                upload.receive([bytes(file)])
                assert b"".join(upload.members[0].pieces()) == SOUND
            except InvalidError:
                refused += 1
    assert 0 < refused < 300

"""Previewing and importing other assistants' chats through the API."""

import random
import zipfile

import pytest

from meno.core.errors import InvalidError
from meno.transfer import unpacking
from meno.transfer.unpacking import Upload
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


@pytest.mark.sqlite_only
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
    monkeypatch.setattr(unpacking, "MAX_LISTING_BYTES", 80_000)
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

"""The order of a learner's history does not depend on the machine's clock."""

from datetime import datetime, timedelta

import pytest


@pytest.fixture
def set_clock(monkeypatch):
    def set_it(offset):
        class Shifted(datetime):
            @classmethod
            def now(cls, zone=None):
                return datetime.now(zone) + offset

        monkeypatch.setattr("meno.core.fields.datetime", Shifted)

    return set_it


@pytest.mark.parametrize("step", [timedelta(hours=1), timedelta(days=400)])
def test_turns_keep_their_order_and_the_later_note_wins(ada, llm, set_clock, step):
    set_clock(step)
    conversation = ada.chat("Remember that I'm on Windows")["conversation_id"]
    ada.post("/api/notes", 201, text="My editor is vim.")
    set_clock(timedelta(0))
    ada.chat("I switched to Linux", conversation_id=conversation)
    ada.post("/api/notes", 201, text="My editor is Zed.")
    ada.chat("Third", conversation_id=conversation)
    asked = ["Remember that I'm on Windows", "I switched to Linux", "Third"]
    assert [turn["question"] for turn in ada.get(f"/api/conversations/{conversation}")["exchanges"]] == asked
    assert [message["content"] for message in llm.requests[-1]["messages"][3::2]] == asked[1:]
    assert [note["text"] for note in ada.get("/api/notes")["notes"]] == [
        "I switched to Linux.",
        "My editor is Zed.",
    ]


def test_what_comes_after_a_step_back_is_listed_as_the_latest(ada, set_clock):
    first = ada.chat("First")
    set_clock(-timedelta(hours=1))
    second, third = ada.chat("Second"), ada.post("/api/memories", 201, question="Third", answer="a")
    assert [found["id"] for found in ada.get("/api/memories")["results"]] == [
        third["id"],
        second["id"],
        first["id"],
    ]
    assert ada.get("/api/conversations")["conversations"][0]["id"] == second["conversation_id"]


def test_a_date_far_in_the_future_is_not_inherited_by_other_conversations(ada):
    ada.remember({"question": "q", "answer": "a", "created_at": "2999-01-01"})
    assert ada.chat("What is a tuple?")["created_at"] < "2999"


def test_an_error_from_before_a_step_back_is_remembered_at_once(ada, set_clock):
    error = "Why do I get IndexError: list index out of range?"
    first = ada.chat(error)
    set_clock(-timedelta(hours=1))
    assert ada.chat(error)["reminder"]["exchange_id"] == first["id"]


def test_an_edit_after_a_step_back_replaces_the_earlier_note(ada, set_clock):
    conversation = ada.chat("Remember that I'm on Windows")["conversation_id"]
    second = ada.chat("What is a tuple?", conversation_id=conversation)
    set_clock(-timedelta(hours=1))
    ada.chat("I switched to Linux", replaces=second["id"])
    assert [note["text"] for note in ada.get("/api/notes")["notes"]] == ["I switched to Linux."]

"""Replacing, restoring, correcting, deleting and saving notes, and what the model is then told."""

import json

import pytest

from meno.core.vocabulary import MAX_NOTE_CHARS, MAX_NOTES, MAX_REPLACED_NOTES
from meno.memory.notes.changes import NoteChanges
from meno.transfer.merging import merge

ASKED = "I'm on Windows. Why does open('data.csv') give a FileNotFoundError?"


def texts(learner, path="/api/notes"):
    return [note["text"] for note in learner.get(path)["notes"] if note["text"]]


def prompt_for(learner, llm, message, **choices):
    learner.chat(message, **choices)
    return "\n".join(message["content"] for message in llm.requests[-1]["messages"])


def test_a_replaced_note_is_named_and_can_be_brought_back(ada, outsider):
    first = ada.chat("My teacher is Mr Brown.")
    assert ada.chat("My teacher is strict.")["replaced_notes"] == []
    said = ada.chat("My teacher is Ms Green.")
    (former,) = said["replaced_notes"]
    assert (former["text"], former["source_id"]) == ("My teacher is Mr Brown.", first["id"])
    assert ada.get(f"/api/conversations/{said['conversation_id']}")["exchanges"][0]["replaced_notes"] == [
        former
    ]
    outsider.post("/api/import", **ada.get("/api/export"))
    for learner in (ada, outsider):
        assert learner.post(f"/api/notes/former/{former['id']}/restore", 201)["source_id"] == first["id"]
        assert texts(learner) == [
            "My teacher is Mr Brown.",
            "My teacher is strict.",
            "My teacher is Ms Green.",
        ]
    ada.post(f"/api/notes/former/{former['id']}/restore", 404)


def test_adding_correcting_and_merging_name_what_they_replace(ada, outsider, service):
    outsider.post("/api/notes", 201, text="I use Python 3.8")
    ada.post("/api/notes", 201, text="I use Python 3.9")
    ada.post("/api/notes", 201, text="I'm on Windows")
    note = ada.post("/api/notes", 201, text="I'm on Linux")
    corrected = ada.patch(f"/api/notes/{note['id']}", text="I use Python 3.13")
    assert [[f["text"] for f in n["replaced"]] for n in (note, corrected)] == [
        ["I'm on Windows"],
        ["I use Python 3.9"],
    ]
    merge(service.memory.store, ada.id, outsider.id)
    assert texts(outsider, "/api/notes/former") == ["I'm on Windows", "I use Python 3.9", "I use Python 3.8"]


def test_only_the_latest_replaced_notes_are_kept(ada):
    for number in range(MAX_REPLACED_NOTES + 3):
        ada.post("/api/notes", 201, text=f"My level is {number}")
    assert texts(ada, "/api/notes/former") == [f"My level is {n + 2}" for n in range(MAX_REPLACED_NOTES)]


def test_a_deleted_notes_text_is_kept_nowhere(ada):
    notes = [
        ada.post("/api/notes", 201, text=f"My name is {name}") for name in ("Zelda", "Yves", "Zelda", "Zelda")
    ]
    for note in (notes[-1], notes[1]):
        ada.delete(f"/api/notes/{note['id']}")
    assert "My name" not in json.dumps(ada.get("/api/export"))


@pytest.mark.parametrize("change", ["correct", "delete", "replace", "forget"])
def test_the_old_sentence_reaches_the_model_neither_by_recall_nor_in_the_history(ada, llm, change):
    llm.script("Check the folder that it runs in.")
    said = ada.chat(ASKED, agent_type="strict")
    path = f"/api/notes/{said['noted'][0]['id']}"
    {
        "correct": lambda: ada.patch(path, text="I'm on Fedora"),
        "delete": lambda: ada.delete(path),
        "replace": lambda: ada.post("/api/notes", 201, text="I'm on Fedora"),
        "forget": lambda: ada.chat("Forget that I'm on Windows"),
    }[change]()
    remark = "since corrected to: I'm on Fedora" if change in ("correct", "replace") else "no longer holds"
    for choices in ({"agent_type": "strict"}, {"conversation_id": said["conversation_id"]}):
        prompt = prompt_for(ada, llm, "open gives a FileNotFoundError for data.csv again", **choices)
        assert (remark in prompt, "Why does open" in prompt, "Windows" in prompt) == (True, True, False)
    assert ada.get(f"/api/memories/{said['id']}")["question"] == ASKED


def test_a_title_in_the_brief_loses_the_old_sentence(ada):
    ada.remember(
        {
            "question": "I use Thonny on Windows 11 and my turtle will not move",
            "answer": "Is it shown?",
            "agent_type": "strict",
        }
    )
    assert "my turtle" in ada.get("/api/brief")["text"]
    ada.delete(f"/api/notes/{ada.get('/api/notes')['notes'][1]['id']}")
    brief = ada.get("/api/brief")["text"]
    assert "my turtle" in brief
    assert "Windows" not in brief


def test_a_superseded_version_is_not_recalled(ada, llm):
    llm.script("Good.", "Good.")
    old, _ = ada.chat("I use Python 3.9"), ada.chat("I moved to 3.13")
    assert texts(ada) == ["I moved to Python 3.13."]
    assert old["id"] not in ada.recalls("Which Python version do I use?")
    assert "3.9" not in json.dumps(llm.requests[-1]["messages"])


def test_an_old_note_carries_its_date(ada, llm):
    ada.remember(
        {"question": "Remember that my exam is tomorrow.", "answer": "Yes.", "created_at": "2026-01-05"}
    )
    assert "> My exam is tomorrow. (2026-01-05)" in prompt_for(ada, llm, "What is a tuple?")


def test_notes_drawn_afterwards_bring_nothing_back(ada, service):
    said = ada.chat("I'm on Windows. I use Python 3.9. My name is Al. I work night shifts")
    system, _, name = said["noted"]
    ada.delete(f"/api/notes/{system['id']}")
    ada.patch(f"/api/notes/{name['id']}", text="Known as Bo")
    ada.chat("I moved to 3.13")
    proposed = ["Is on Windows", "I use Python 3.9", "My name is Al", "Usa ventanas", "I work night shifts"]
    source = service.memory.store.get(ada.id, said["id"])
    added = NoteChanges(service.ledger.read, ada.id).draw_from(source, proposed * 2)
    assert [(note.text, note.source_id) for note in added] == [("I work night shifts", said["id"])]


def test_the_learner_is_told_when_no_note_was_taken(ada):
    assert "No note was taken" in ada.chat("Remember that x")["notices"][0]
    ada.post("/api/import", exchanges=[], notes=[{"text": f"Fact {n}"} for n in range(MAX_NOTES)])
    assert "limit" in ada.chat("I use Zed")["notices"][0]


def test_any_message_can_be_saved_and_deleting_that_note_withdraws_nothing(ada, llm):
    llm.script("Use a slice. " * 100)
    said = ada.chat("Write a function that reverses a list")
    path = f"/api/notes/from/{said['id']}"
    question, answer = (ada.post(path, 201, part=part) for part in ("question", "answer"))
    assert ada.post(path, 201) == question
    assert (question["text"], question["source_id"]) == ("Write a function that reverses a list", said["id"])
    assert answer["text"].startswith("Meno said:\nUse a slice.")
    assert len(answer["text"]) <= MAX_NOTE_CHARS
    for note in (question, answer):
        ada.delete(f"/api/notes/{note['id']}")
    assert question["text"] in prompt_for(ada, llm, "why?", conversation_id=said["conversation_id"])

"""Another request gets in between working out a change to the notes, and writing it."""

import pytest

from meno.core.vocabulary import MAX_NOTES
from meno.memory.notes.changes import NoteChanges


@pytest.fixture
def meanwhile(service, monkeypatch):
    """Runs a request just before the next write that follows a look at the notes."""

    def before_the_write(request):
        write, present, looked = service.ledger.write, NoteChanges.present.fget, []

        def interrupted(*arguments, **named):
            if looked:
                monkeypatch.undo()
                request()
            return write(*arguments, **named)

        service.memory.close()
        monkeypatch.setattr(NoteChanges, "present", property(lambda self: looked.append(1) or present(self)))
        monkeypatch.setattr(service.ledger, "write", interrupted)

    return before_the_write


def texts(service, learner):
    notebook = service.memory.notebook
    return [n.text for n in notebook.every(learner.id)], [
        f.text for f in notebook.former(learner.id) if f.text
    ]


def test_a_note_written_meanwhile_is_still_replaced_or_not_repeated(ada, service, meanwhile):
    meanwhile(lambda: ada.chat("I use Python 3.9. My name is Al."))
    ada.chat("I moved to 3.13. My name is Al.")
    assert texts(service, ada) == (["I moved to Python 3.13.", "My name is Al."], ["I use Python 3.9."])


def test_a_note_deleted_meanwhile_does_not_come_back_as_a_replaced_one(ada, service, meanwhile):
    said = ada.chat("I use Python 3.9.")
    meanwhile(lambda: ada.delete(f"/api/memories/{said['id']}"))
    ada.chat("I moved to 3.13.")
    assert texts(service, ada) == (["I moved to Python 3.13."], [])


def test_a_note_deleted_meanwhile_is_not_corrected_back_to_life(ada, service, meanwhile):
    note = ada.post("/api/notes", 201, text="My name is Al")
    meanwhile(lambda: ada.delete(f"/api/notes/{note['id']}"))
    ada.patch(f"/api/notes/{note['id']}", 404, text="My name is Bo")
    assert texts(service, ada) == ([], [])


def test_a_note_corrected_meanwhile_is_deleted_all_the_same(ada, service, meanwhile):
    note = ada.post("/api/notes", 201, text="My name is Al")
    meanwhile(lambda: ada.patch(f"/api/notes/{note['id']}", text="My name is Bo"))
    ada.delete(f"/api/notes/{note['id']}")
    assert texts(service, ada) == ([], [])


def test_a_message_deleted_meanwhile_is_not_saved(ada, service, meanwhile):
    said = ada.chat("What is a closure?")
    meanwhile(lambda: ada.delete(f"/api/memories/{said['id']}"))
    ada.post(f"/api/notes/from/{said['id']}", 404, part="question")
    assert texts(service, ada) == ([], [])


def test_the_last_place_is_given_once(ada, service, meanwhile):
    ada.post("/api/import", exchanges=[], notes=[{"text": f"Fact {n}"} for n in range(MAX_NOTES - 1)])
    meanwhile(lambda: ada.post("/api/notes", 201, text="I like tea"))
    ada.post("/api/notes", 409, text="My name is Al")
    assert len(texts(service, ada)[0]) == MAX_NOTES

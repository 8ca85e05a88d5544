"""What the real built-in model is sent, and has to read, when learners use the chat route."""

import pytest

from benchmarks.builtin_model import measure
from meno.llm.streaming import Streamer
from meno.web.app import create_app
from tests.llm.driving import SMALL_MODEL, settled
from tests.support.courses import Course, new_account
from tests.support.learner import Learner

LESSON = {"id": "lesson", "question": "Why does my loop raise IndexError?", "answer": "It overshoots by one."}
QUESTION = "my loop gives IndexError again, why"


@pytest.fixture
def service(open_service):
    built_in = {"llm_base_url": None, "llm_model": None, "builtin_model": SMALL_MODEL, "builtin_threads": 1}
    service = open_service(**built_in, llm_reply_tokens=16)
    assert settled(service.model).state == "ready"
    return service


def recorded(monkeypatch, without_role=None):
    prompts, stream = [], Streamer.stream

    def recording(streamer, provider, messages):
        prompts.append("\n".join(message.content for message in messages if message.role != without_role))
        return stream(streamer, provider, messages)

    monkeypatch.setattr(Streamer, "stream", recording)
    return prompts


@pytest.fixture
def sent(monkeypatch):
    return recorded(monkeypatch)


@pytest.fixture
def told(monkeypatch):
    """Without the model's own replies, which are sampled, and may repeat what it was told."""
    return recorded(monkeypatch, without_role="assistant")


def test_a_conversation_is_read_once_until_something_that_it_quotes_is_deleted(service, sent, told):
    ada = Learner(create_app(service))
    ada.remember(LESSON)
    ada.chat("Remember that I use Thonny.")
    events = ada.stream(QUESTION)
    names, first = [name for name, _ in events], events[-1][1]
    assert ("reading", {"share": 1}) in events[: names.index("delta")]
    here = {"conversation_id": first["conversation_id"]}

    ada.chat(QUESTION, replaces=first["id"])
    ada.chat("Remember that I like short answers. Is it the IndexError loop again?", **here)
    follow_up = measure(service, ada, "so why the IndexError in my loop", **here)
    assert sent[-1].startswith(sent[-2]) and sent[-2].startswith(sent[-3])
    assert follow_up.recalled and told[-1].count("overshoots") == told[-1].count("Today is") == 1
    assert follow_up.read_tokens < 100 < 200 < follow_up.prompt_tokens

    ada.delete("/api/memories/lesson")
    ada.chat("and then?", **here)
    assert "overshoots" not in told[-1] and "> I use Thonny" in told[-1]
    note = next(note for note in ada.get("/api/notes")["notes"] if "Thonny" in note["text"])
    ada.delete(f"/api/notes/{note['id']}")
    ada.chat("and after that?", **here)
    assert "> I use Thonny" not in told[-1]


def test_an_incognito_conversation_is_continued_only_for_its_own_learner(service, sent):
    ada, grace = Learner(app := create_app(service)), Learner(app)
    answer = ada.chat("I am so confused. What is a list?", incognito=True)["reply"]
    history = [{"question": "I am so confused. What is a list?", "answer": answer}]
    for learner, continues in ((ada, True), (grace, False)):
        learner.chat("And a set?", incognito=True, history=history)
        # Only the first prompt has the tutor's note on the learner's mood.
        assert sent[-1].startswith(sent[0]) == continues


def test_a_question_is_answered_from_uploaded_notes_which_are_read_once(service, told):
    course = Course(new_account(create_app(service), "Grace Hopper", may_create=True))
    notes = {
        "tuples.md": "# Tuples\n\nA tuple cannot be changed after it is made. We call it a sealed box.",
        "files.md": "# Files\n\nRead the lines of a file one at a time, and close it afterwards.",
    }
    for name, text in notes.items():
        course.instructor.post(f"{course.path}/materials", 201, name=name, text=text)
    ada = course.join()
    first = ada.chat("can a tuple be changed", course_id=course.id)
    assert first["reply"].strip()
    assert [(one["material"], one["place"]) for one in first["cited"]] == [("tuples.md", "Tuples")]
    follow_up = ada.chat("why can a tuple not be changed", conversation_id=first["conversation_id"])
    assert follow_up["cited"] == first["cited"]
    assert told[0].count("sealed box") == told[-1].count("sealed box") == 1

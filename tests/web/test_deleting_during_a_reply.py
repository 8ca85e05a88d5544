"""Deleting while a reply is being written, on one server and across two."""

import secrets

import pytest

from meno.web.app import create_app
from tests.support.learner import Learner, events_of
from tests.support.scripted_llm import Reply
from tests.support.server import eventually

QUESTION = "Remember that I'm on Windows. Why does my loop raise IndexError?"


@pytest.fixture(params=["one server", "two replicas"])
def tabs(request, open_service):
    """One learner's two ways in."""
    if request.param == "one server":
        apps = [create_app(open_service())] * 2
    else:
        shared = {
            "database_url": request.getfixturevalue("postgres").new_database(),
            "index_url": request.getfixturevalue("chroma_server").url,
            "index_namespace": f"test_{secrets.token_hex(6)}",
        }
        apps = [create_app(open_service(**shared)) for _ in range(2)]
    here = Learner(apps[0])
    return here, Learner(apps[1], here.token)


class Replying:
    """A reply that has begun, and that the model never finishes."""

    def __init__(self, learner, llm, **choices):
        llm.script(Reply(chunks=["The first part. ", "never sent"], hang_after=1))
        self.response = learner.open_stream(QUESTION, choices=choices)
        self._frames, seen = iter(self.response.response), b""
        while b"The first part." not in seen:
            seen += next(self._frames)
        self.conversation = events_of(seen.decode())[0][1]["conversation_id"]

    def ending(self):
        name, data = events_of(b"".join(self._frames).decode())[-1]
        return name, data.get("status")


def stored(learner):
    export = learner.get("/api/export")
    return export["exchanges"] + export["conversations"] + export["notes"]


def test_a_conversation_deleted_during_its_first_reply_is_never_stored(tabs, llm):
    here, there = tabs
    read, hung_up = Replying(here, llm), Replying(here, llm)
    Learner(there.target).delete(f"/api/conversations/{read.conversation}", 404)
    for reply in (read, hung_up):
        there.delete(f"/api/conversations/{reply.conversation}")
    hung_up.response.close()
    assert read.ending() == ("error", 404)
    eventually(lambda: llm.cancelled == 2)
    assert stored(there) == []
    there.delete(f"/api/conversations/{read.conversation}", 404)


def test_deleting_what_a_reply_depends_on_ends_it_and_no_other(tabs, llm):
    here, there = tabs
    first, second = here.chat("What is a list?"), here.chat("What is a set?")
    continuing = Replying(here, llm, conversation_id=first["conversation_id"])
    replacing = Replying(here, llm, replaces=second["id"])
    unrelated = Replying(here, llm, request_id="r1")
    there.delete(f"/api/conversations/{first['conversation_id']}")
    there.delete(f"/api/memories/{second['id']}")
    assert continuing.ending() == replacing.ending() == ("error", 404)
    assert stored(there) == []
    unrelated.response.close()
    assert [exchange["conversation_id"] for exchange in there.exchanges()] == [unrelated.conversation]


def test_erasing_the_learner_ends_their_reply(tabs, llm):
    here, there = tabs
    reply = Replying(here, llm)
    there.delete("/api/me")
    assert reply.ending() == ("error", 404)
    eventually(lambda: llm.cancelled == 1)

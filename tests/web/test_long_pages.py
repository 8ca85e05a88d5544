"""Pages of long exchanges stay within the server's memory."""

import json

import pytest

from meno.ledger import held_text
from tests.support.learner import Learner

# 200 kB in memory, and 600 kB as JSON. A stopped exchange is not embedded, which keeps these tests quick.
ANSWER = "😀" * 50_000


@pytest.fixture
def ada(app):
    ada, long = Learner(app), {"question": "What is this?", "answer": ANSWER, "stopped": True}
    ada.remember(*({"id": f"e{n}", "conversation_id": "long", **long} for n in range(12)))
    return ada


def test_a_long_page_is_whole_but_never_in_memory_as_json(ada):
    with ada.request("GET", "/api/memories") as response:
        pieces = list(response.response)
    assert [memory["answer"] for memory in json.loads(b"".join(pieces))["results"]] == [ANSWER] * 12
    assert max(map(len, pieces)) < 2 * len(json.dumps(ANSWER))


def test_long_pages_share_their_room_and_short_ones_and_exports_need_none(ada, monkeypatch):
    monkeypatch.setattr(held_text, "OWN_BYTES", 250_000)
    monkeypatch.setattr(held_text, "SHARED_BYTES", held_text.Holding._shared + 3_000_000)

    def status(path):
        with ada.request("GET", path) as response:
            return response.status_code

    (other := held_text.Holding()).add("page", *[ANSWER] * 12)
    paths = ("/api/memories", "/api/memories?limit=1", "/api/export")
    try:
        assert list(map(status, paths)) == [503, 200, 200]
    finally:
        other.release()
    # A conversation holds each answer as HTML too. Refused or not, each gives its room back.
    paths = ("/api/memories", "/api/conversations/long", "/api/memories")
    assert list(map(status, paths)) == [200, 503, 200]

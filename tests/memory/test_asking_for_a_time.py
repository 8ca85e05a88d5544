"""Questions that name only a time, through the chat."""

from datetime import UTC, datetime

import pytest

from meno.learning.recalling import recall_for
from meno.ledger.records import Exchange

FRIDAY = datetime(2026, 12, 25, 18, tzinfo=UTC)
DAYS = ("12-25", "12-24", "12-23", "12-22", "12-20", "12-17", "12-11", "11-15", "07-28")
SUBJECTS = ("tuple", "socket", "decorator", "regex", "generator", "closure", "thread", "module", "float")


@pytest.fixture
def recalled(ada, service):
    def ask(question, in_view=()):
        choices = {"agent_type": "normal", "language": "python", "difficulty": "beginner"}
        draft = Exchange(id="new", question=question, answer="", created_at=FRIDAY, **choices)
        return sorted(
            a.found.exchange.id for a in recall_for(service.memory, ada.id, draft, [], in_view, FRIDAY)
        )

    ada.remember(
        *(
            {
                "id": day,
                "question": f"What is a {subject}?",
                "answer": "a",
                "created_at": f"2026-{day}T09:00:00Z",
            }
            for day, subject in zip(DAYS, SUBJECTS, strict=True)
        )
    )
    return ask


def test_each_time_gets_its_exchanges(recalled):
    right = {
        "What did we do last weekend?": ["12-20"],
        "What did we cover on Dec 17?": ["12-17"],
        "What did we cover since Tuesday?": ["12-22", "12-23", "12-24", "12-25"],
        "What did we do between December 10 and December 18?": ["12-11", "12-17"],
        "what did we do before december": ["07-28", "11-15"],
        "What was the first thing I ever asked you?": ["07-28"],
        "whats the first thing i asked u": ["07-28"],
        "what was my very first question": ["07-28"],
        "what did I ask you first this week?": ["12-22"],
    }
    assert {question: recalled(question) for question in right} == right
    assert recalled("What was the first thing I ever asked you?", in_view=["07-28"]) == []


def test_a_long_conversation_does_not_hide_the_rest_of_its_time(ada, recalled):
    ada.remember(
        *(
            {
                "question": f"My parser still fails on case {n}",
                "answer": "a",
                "conversation_id": "long",
                "created_at": f"2026-12-25T12:{n:02}:00Z",
            }
            for n in range(35)
        )
    )
    assert {"12-22", "12-23", "12-24", "12-25"} < set(recalled("What did we cover since Tuesday?"))

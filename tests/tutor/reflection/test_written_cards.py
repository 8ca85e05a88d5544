"""The card that reflection writes."""

from datetime import timedelta

import pytest

from meno.core.fields import now
from meno.tutor.reflection.checking import summary_from
from meno.tutor.reflection.proposal import proposal_in
from tests.learning.test_cards import BUG, CURRICULUM, RIGHT, WORKS, WRONG, solved
from tests.tutor.reflection.reflecting import reflect, says, solve

CARD = {"question": "Why does this loop run past the end?", "answer": "Positions in a list start at zero."}
SOLUTION = "```python\nfor mark in marks:\n    total = total + mark\n    print(mark)\n```"


def test_it_is_shown_over_the_real_code_travels_in_an_export_and_goes_with_its_sources(
    ada, outsider, service, llm
):
    def shown(learner):
        return service.reviewing.due(learner.id, now() + timedelta(days=2))[1]

    solve(ada)
    reflect(service, llm, says(**CARD))
    outsider.post("/api/import", **ada.get("/api/export"))
    for [face] in (shown(ada), shown(outsider)):
        assert face.front.startswith(f"{CARD['question']}\n\n```python\nxs = [1, 2]")
        assert face.back == CARD["answer"]
    ada.post(f"/api/cards/{face.card.id}/review", rating="good")
    ada.delete(f"/api/memories/{ada.exchanges()[1]['id']}")
    assert CARD["answer"] not in f"{ada.get('/api/export')} {service.reviewing.face(ada.id, face.card.id)}"


@pytest.mark.parametrize(
    ("change", "turns", "tutor"),
    [
        ({"question": "The loop"}, [WORKS], "normal"),
        ({"question": "My exam is on Jan 12. What is an index?"}, [WORKS], "normal"),
        ({"answer": "Well done!"}, [WORKS], "normal"),
        ({"answer": "Which position does a list start at?"}, [WORKS], "normal"),
        ({"answer": WRONG}, [("that didnt work", RIGHT), WORKS], "normal"),
        ({"answer": SOLUTION}, [WORKS], "strict"),
        ({}, [], "normal"),
    ],
    ids=["no-question", "remark", "praise", "question", "retracted", "solution", "unsolved"],
)
def test_a_bad_side_takes_the_whole_card_with_it_and_leaves_the_summary(change, turns, tutor):
    problem, members = solved((BUG, WRONG), *turns, tutor=tutor)
    summary = summary_from(proposal_in(says(**CARD | change)), problem, members, CURRICULUM)
    assert "title" in summary and not summary.keys() & CARD.keys()

import pytest

from tests.support.scripted_llm import Reply

SORT = "How do I sort a list of tuples?"


def titles(learner, query=""):
    return [found["title"] for found in learner.get(f"/api/conversations?{query}")["conversations"]]


def transcript(learner, conversation):
    return [
        (e["question"], e["answer"]) for e in learner.get(f"/api/conversations/{conversation}")["exchanges"]
    ]


def test_conversations_are_listed_searched_renamed_and_deleted(ada):
    first, second = ada.chat(SORT)["conversation_id"], ada.chat("What is a socket?")["conversation_id"]
    ada.chat("Remember that I'm on Windows", conversation_id=first)
    assert titles(ada) == [SORT, "What is a socket?"]
    assert titles(ada, f"cursor={ada.get('/api/conversations?limit=1')['next']}") == ["What is a socket?"]
    ada.patch(f"/api/conversations/{second}", title="Week 3: 100%")
    assert titles(ada, "q=%25") == titles(ada, "q=network sockets") == ["Week 3: 100%"]
    ada.delete(f"/api/conversations/{first}")
    assert (titles(ada), len(ada.exchanges()), ada.get("/api/notes")["notes"]) == (["Week 3: 100%"], 1, [])


def test_a_regenerated_answer_replaces_the_old_one_everywhere(ada, llm):
    llm.script("Use bubble sort.", "Use sorted().")
    old = ada.chat(SORT)
    ada.patch(f"/api/memories/{old['id']}", pinned=True)
    new = ada.chat(SORT, replaces=old["id"], request_id="again")
    assert ada.chat(SORT, replaces=old["id"], request_id="again")["id"] == new["id"]
    assert "bubble" not in str(llm.requests[-1]) + str(ada.get("/api/export"))
    assert transcript(ada, old["conversation_id"]) == [(SORT, "Use sorted().")]
    assert [(m["id"], m["pinned"]) for m in ada.search("bubble sort")] == [(new["id"], True)]


def test_an_edit_sees_only_earlier_turns_and_keeps_later_ones(ada, llm):
    llm.script("A", "B", "C")
    first = ada.chat("What is a socket?")
    ada.chat(SORT, conversation_id=first["conversation_id"])
    ada.chat("What is a port?", replaces=first["id"])
    assert [message["content"] for message in llm.requests[-1]["messages"][1:]] == ["What is a port?"]
    assert transcript(ada, first["conversation_id"]) == [("What is a port?", "C"), (SORT, "B")]
    assert titles(ada) == ["What is a port?"]


def test_a_failed_regeneration_keeps_the_old_answer(ada, llm):
    llm.script("Use sorted().", Reply(status=401))
    old = ada.chat(SORT)
    ada.chat(SORT, 502, replaces=old["id"])
    assert transcript(ada, old["conversation_id"]) == [(SORT, "Use sorted().")]


def test_a_conversation_deleted_during_a_reply_does_not_come_back(ada, llm):
    conversation = ada.chat(SORT)["conversation_id"]
    llm.default = lambda _: ada.delete(f"/api/conversations/{conversation}") or "Too late."
    ada.chat("And backwards?", 404, conversation_id=conversation)
    assert ada.exchanges() == titles(ada) == []


@pytest.mark.parametrize("helpful", [True, False])
def test_feedback_moves_a_memory_in_recall(ada, helpful):
    ada.remember(*({"id": n, "question": f"{SORT} ({n})", "answer": "Use sorted()."} for n in (1, 2)))
    best, other = ada.finds(SORT)
    ada.request("PUT", f"/api/memories/{other if helpful else best}/feedback", json={"helpful": helpful})
    assert ada.finds(SORT) == [other, best]


def test_incognito_neither_recalls_nor_stores(ada, llm):
    ada.chat(f"Remember that I'm on Windows. {SORT}")
    before = ada.get("/api/export") | {"exported_at": 0}
    history = [{"question": "What is a key?", "answer": "A function."}]
    reply = ada.chat(f"Remember that I use vim. {SORT}", incognito=True, history=history)
    assert (reply["id"], reply["conversation_id"], reply["recalled"], reply["notes"]) == (None, None, [], [])
    assert "Windows" not in str(llm.requests[-1]) and "A function." in str(llm.requests[-1])
    assert ada.get("/api/export") | {"exported_at": 0} == before


def test_regenerating_keeps_what_the_learner_did_with_the_exchange_and_its_notes(ada):
    ada.remember({"id": "source", "question": "How do I list files?", "answer": "Use os.listdir."})
    message = "Remember that I'm on Windows. I use Python 3.9. How do I list files?"
    said = ada.chat(message)
    windows, python = said["noted"]
    ada.delete(f"/api/notes/{windows['id']}")
    ada.patch(f"/api/memories/{said['id']}", importance=9)
    again = ada.chat(message, replaces=said["id"])
    assert ada.get("/api/notes")["notes"] == [python | {"source_id": again["id"]}]
    assert ada.get(f"/api/memories/{again['id']}")["tier"] == "long_term"
    assert ada.get("/api/memories/source")["recall_count"] == 1


def test_an_edit_keeps_what_the_learner_set_and_rereads_the_rest(ada):
    old = ada.chat("Why do I get IndexError and KeyError?", language="rust", difficulty="advanced")
    ada.chat("And in Java?", conversation_id=old["conversation_id"], language="java", difficulty="beginner")
    ada.patch(f"/api/memories/{old['id']}", tags=["indexerror", "exam"], importance=2, pinned=True)
    ada.patch(f"/api/cards/{old['id']}", back="Count from zero.")
    ada.post(f"/api/cards/{old['id']}/review", rating="good")
    new = ada.chat("Why do I get KeyError and TypeError?", replaces=old["id"])
    kept = ada.get(f"/api/memories/{new['id']}")
    assert (kept["tags"], kept["importance"], kept["pinned"]) == (["exam", "typeerror"], 2, True)
    assert (kept["language"], kept["difficulty"]) == ("rust", "advanced")
    [card] = ada.get("/api/export")["cards"]
    assert (card["id"], card["back"], len(card["reviews"])) == (new["id"], "Count from zero.", 1)


def test_an_importance_that_the_learner_left_alone_follows_the_new_wording(ada):
    new = ada.chat(f"This is important. {SORT}", replaces=ada.chat(SORT)["id"])
    assert ada.get(f"/api/memories/{new['id']}")["importance"] == 8


def test_what_a_request_stored_is_found_by_its_id(ada, outsider):
    ada.chat("What is a socket?")
    said = ada.chat(SORT, request_id="r1")
    assert [memory["id"] for memory in ada.get("/api/memories?request_id=r1")["results"]] == [said["id"]]
    assert outsider.get("/api/memories?request_id=r1")["results"] == []
    assert ada.get(f"/api/conversations/{said['conversation_id']}")["exchanges"][0]["request_id"] == "r1"

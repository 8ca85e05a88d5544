"""Tiers, traits, notes, editing and forgetting, through the API."""

from datetime import UTC, datetime, timedelta

import pytest

from meno.memory.forgetting import apply_retention


def days_ago(days):
    return (datetime.now(UTC) - timedelta(days=days)).isoformat()


def record(name, question="How do I sort a list?", **more):
    return {"id": name, "question": question, "answer": f"See {name}.", **more}


def memory(learner, memory_id):
    return learner.get(f"/api/memories/{memory_id}")


def listed(learner, query=""):
    return [found["id"] for found in learner.get(f"/api/memories?{query}")["results"]]


def notes_of(learner):
    return [note["text"] for note in learner.get("/api/notes")["notes"]]


@pytest.mark.parametrize(
    ("message", "kind", "mood", "tier"),
    [
        ("What is a tuple?", "question", "neutral", "conversation"),
        ("I don't understand this KeyError", "error", "confused", "conversation"),
        ("Ugh, I've tried everything and it still fails", "error", "frustrated", "long_term"),
        ("Oh, now I understand: slices copy the list", "insight", "pleased", "long_term"),
        ("This is important for my exam: what is a closure?", "question", "neutral", "long_term"),
        ("thanks!", "small_talk", "pleased", "conversation"),
    ],
)
def test_an_exchange_is_read_for_its_kind_mood_and_tier(ada, message, kind, mood, tier):
    stored = memory(ada, ada.chat(message)["id"])
    assert (stored["kind"], stored["mood"], stored["tier"]) == (kind, mood, tier)


def test_frustration_changes_what_the_model_is_told(ada, llm):
    ada.chat("Ugh, nothing works")
    assert "Be kind" in llm.requests[-1]["messages"][-1]["content"]


def test_exchanges_move_through_the_tiers(ada):
    ada.remember(*(record(f"e{n}", created_at=days_ago(70 - n), conversation_id="c") for n in range(60)))
    ada.patch("/api/memories/e0", pinned=True)
    tiers = ada.get("/api/memories/summary")["by_tier"]
    assert tiers == {"conversation": 10, "short_term": 40, "long_term": 1, "archive": 9}
    assert listed(ada, "tier=archive") == [f"e{n}" for n in range(9, 0, -1)]


def test_importance_fades_and_five_recalls_consolidate(ada):
    ada.remember(record("old", "What is a metaclass?", created_at=days_ago(90)))
    assert memory(ada, "old")["current_importance"] == 2
    for turn in range(5):
        assert memory(ada, "old")["tier"] != "long_term"
        reply = ada.chat(f"Remind me what a metaclass is, part {turn}")
        ada.delete(f"/api/memories/{reply['id']}")
    used = memory(ada, "old")
    assert (used["recall_count"], used["current_importance"], used["tier"]) == (5, 6, "long_term")


def test_related_memories_are_linked(ada):
    ada.remember(record("a"), record("b", "Sort a list in reverse"), record("c", "What is a socket?"))
    assert [found["id"] for found in memory(ada, "a")["related"]] == ["b"]


@pytest.mark.parametrize(
    "chosen",
    [
        {"tag": "Éxam%"},
        {"topic": "recursion"},
        {"difficulty": "advanced"},
        {"tier": "long_term"},
        {"min_importance": 7},
        {"since": "2025-02-01", "until": "2025-02-03"},
    ],
)
def test_each_filter_narrows_search_and_lists(ada, chosen):
    traits = {
        "tags": ["éxam%"],
        "difficulty": "advanced",
        "importance": 9,
        "created_at": "2025-02-03T18:00:00Z",
    }
    ada.remember(record("wanted", "What is recursion?", **traits), record("other", tags=["éxam%s"]))
    assert ada.finds("sort a list", **chosen) == ["wanted"]
    assert [m["id"] for m in ada.request("GET", "/api/memories", query_string=chosen).json["results"]] == [
        "wanted"
    ]


def test_the_list_is_paged(ada):
    ada.remember(*(record(f"e{n}") for n in range(5)))
    first = ada.get("/api/memories/recent?limit=3")
    assert [m["id"] for m in first["results"]] + listed(ada, f"cursor={first['next']}") == [
        "e4",
        "e3",
        "e2",
        "e1",
        "e0",
    ]


def test_a_stored_memory_can_be_reworded_and_is_then_found_by_its_new_words(ada, outsider):
    ada.post("/api/memories", 201, **record("m", conversation_id="c"))
    ada.post("/api/memories", 409, **record("m"))
    outsider.patch("/api/memories/m", 404, pinned=True)
    assert ada.finds("sort a list", floor=True) == ["m"]
    ada.patch("/api/memories/m", question="What is a socket?", tags=["Net"])
    assert ada.finds("sort a list", floor=True) == []
    assert ada.finds("network sockets", floor=True, tag="net") == ["m"]
    assert ada.get("/api/conversations/c")["title"] == "What is a socket?"


def test_a_note_is_taken_linked_and_seen_by_both_tutors_in_every_language(ada, outsider, llm):
    said = ada.chat("Remember that I'm on Windows")
    assert [(note["text"], note["source_id"]) for note in said["noted"]] == [("I'm on Windows.", said["id"])]
    reply = ada.chat("How do I set a path?", agent_type="strict", language="rust")
    assert (reply["notes"], reply["recalled"]) == (said["noted"], [])
    assert "> I'm on Windows" in llm.requests[-1]["messages"][0]["content"]
    assert outsider.chat("How do I set a path?")["notes"] == []
    ada.delete(f"/api/memories/{said['id']}")
    assert notes_of(ada) == []


def test_a_newer_note_replaces_one_that_it_repeats_or_contradicts(ada):
    for message in ["I use Python 3.9", *["Remember that I'm on Windows"] * 5, "I moved to 3.13"]:
        ada.chat(message)
    windows, python = notes_of(ada)
    assert (windows, "3.13" in python) == ("I'm on Windows.", True)


@pytest.mark.parametrize(
    ("message", "gone"),
    [
        ("Forget that I'm on Windows.", ["I'm on Windows."]),
        ("Ok, can you please forget I use Python?", ["I use Python 3.9."]),
        ("please forget my name", ["My name is Sam."]),
        ("Forget that I'm on Windows and I use Python 3.9", ["I'm on Windows.", "I use Python 3.9."]),
        ("Forget that I'm on Linux.", []),
        ("Forget I asked.", []),
        ("I always forget my name.", []),
        ('Why does print("Forget my name") fail?', []),
    ],
)
def test_asking_to_forget_a_fact_removes_its_note_and_no_other(ada, message, gone):
    facts = ["I'm on Windows.", "I use Python 3.9.", "My name is Sam."]
    ada.chat(" ".join(facts))
    ada.chat(message)
    assert notes_of(ada) == [fact for fact in facts if fact not in gone]


def test_the_models_claims_make_no_note(ada, llm):
    llm.script("Saved! I'll remember that I'm on Linux. Your score is 10/10.")
    assert ada.chat("What is a list?")["noted"] == notes_of(ada) == []


def test_notes_are_added_corrected_exported_and_deleted(ada, outsider):
    note = ada.post("/api/notes", 201, text="I like diagrams")
    path = f"/api/notes/{note['id']}"
    outsider.patch(path, 404, text="x"), outsider.delete(path, 404)
    ada.patch(path, text="I like analogies")
    for _ in range(2):
        outsider.post("/api/import", **ada.get("/api/export"))
    assert outsider.get("/api/notes") == ada.get("/api/notes")
    ada.delete(path)
    assert (notes_of(ada), notes_of(outsider)) == ([], ["I like analogies"])


@pytest.fixture
def aged(ada, outsider):
    old = {"created_at": days_ago(400)}
    ada.remember(
        record("dull", **old), record("pinned", pinned=True, **old), record("vital", importance=9, **old)
    )
    ada.remember(record("fresh"))
    outsider.remember(record("theirs", **old))
    return ada


def test_forgetting_shows_a_preview_and_spares_what_matters(aged):
    preview = aged.post("/api/memories/forget")
    assert ([m["id"] for m in preview["examples"]], len(listed(aged))) == (["dull"], 4)
    assert aged.post("/api/memories/forget", preview=False)["count"] == preview["count"] == 1
    assert sorted(listed(aged)) == ["fresh", "pinned", "vital"]


def test_retention_forgets_nothing_by_default_and_never_the_pinned(aged, outsider, service):
    def forgotten(operator_days):
        return sum(apply_retention(service.ledger, operator_days, datetime.now(UTC)))

    assert forgotten(None) == 0
    aged.request("PUT", "/api/me/retention", json={"days": 30})
    assert (forgotten(1000), sorted(listed(aged)), listed(outsider)) == (2, ["fresh", "pinned"], ["theirs"])
    assert (forgotten(365), listed(outsider)) == (1, [])


def test_words_edited_out_of_a_question_leave_no_tag(ada):
    said = ada.post("/api/memories", 201, **record("m", "I get a SecretProjectError"))
    ada.patch("/api/memories/m", tags=[*said["tags"], "mine"])
    assert ada.patch("/api/memories/m", question="I get a KeyError")["tags"] == ["mine", "keyerror"]
    assert ada.get("/api/memories/summary")["tags"] == {"mine": 1, "keyerror": 1}


def test_a_note_dated_in_the_future_can_still_be_replaced(ada):
    ada.post("/api/memories", 201, **record("m", "I use Python 3.9", created_at="2099-01-01"))
    ada.chat("I moved to Python 3.13")
    assert notes_of(ada) == ["I moved to Python 3.13."]


def test_asking_what_went_wrong_is_no_recap(ada):
    assert memory(ada, ada.chat("What did I do wrong?")["id"])["kind"] == "question"

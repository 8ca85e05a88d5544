"""What a request costs, in counts: the texts that it embeds, and what it does while other writers wait."""

import sys
import threading
from contextlib import contextmanager

import pytest
from sqlalchemy import Engine, event

from meno.core.vocabulary import MAX_ANSWER_CHARS, MAX_MESSAGE_CHARS, MAX_NOTE_CHARS, MAX_NOTES
from meno.search.once import once, reusing_results
from meno.search.pieces import MOST_PIECES, pieces
from tests.support.scripted_llm import Reply

TASK = "def count_vowels(text):\n    for ch in text:\n        return 1\nwhy does this give 1 for avocado?"
# Whatever parses, compares or embeds text is in one of these.
SLOW = (
    "meno/search/embedding",
    "meno/search/parts",
    "meno/search/pieces",
    "meno/search/terms",
    "meno/memory/wording/",
    "meno/memory/notes/claims",
    "meno/memory/notes/extraction",
    "meno/learning/cards/",
    "meno/learning/schedule",
    "meno/learning/summaries",
)


class Listing:
    def __init__(self, embedder):
        self.model, self._embedder, self.texts = embedder.model, embedder, []

    def embed(self, texts):
        self.texts += texts
        return self._embedder.embed(texts)


@pytest.fixture
def listing(embedder):
    return Listing(embedder)


@pytest.fixture
def service(open_service, listing):
    return open_service(listing)


@pytest.fixture
def slow_in_writes(service, monkeypatch):
    """The functions that read text and were called inside a write transaction of this thread."""
    called, write, thread = set(), service.ledger.write, threading.current_thread()

    def note(frame, happening, _):
        if happening == "call" and any(part in frame.f_code.co_filename for part in SLOW):
            called.add(frame.f_code.co_qualname.partition(".")[0])

    @contextmanager
    def watched(*arguments, **named):
        with write(*arguments, **named) as connection:
            sys.setprofile(note if threading.current_thread() is thread else None)
            try:
                yield connection
            finally:
                sys.setprofile(None)

    monkeypatch.setattr(service.ledger, "write", watched)
    # These two only copy fields.
    return lambda: called - {"overlaid", "is_reflected"}


def embedded(listing, request):
    listing.texts.clear()
    return request(), listing.texts.copy()


def test_no_turn_embeds_a_text_twice(ada, listing):
    ada.chat("closures")
    first = ada.chat(TASK, agent_type="strict")
    for message, choices in (
        ("what is recursion", {"conversation_id": first["conversation_id"]}),
        ("what is recursion", {"agent_type": "strict"}),
        (TASK, {"agent_type": "strict"}),
    ):
        _, texts = embedded(listing, lambda: ada.chat(message, **choices))  # noqa: B023
        assert 2 <= len(texts) == len(set(texts)) <= 4


def test_a_follow_up_that_can_recall_nothing_embeds_only_what_is_stored(ada, listing):
    ada.chat("How do I sort a dictionary by its values?")
    conversation = ada.chat(TASK)["conversation_id"]
    said = "so the return inside of the for loop gives 1 for any text, also for avocado"
    reply, texts = embedded(listing, lambda: ada.chat(said, conversation_id=conversation))
    assert texts == [f"{said}\n{reply['reply']}"]


def test_a_follow_up_keeps_what_was_recalled_by_the_stored_vector_of_its_task(ada, listing):
    earlier = ada.chat("def count_vowels(word):\n    return 0\nhow do I count the vowels of a word?")
    first = ada.chat(TASK)
    said = "so the return inside of the for loop gives 1 for any text, also for avocado"
    reply, texts = embedded(listing, lambda: ada.chat(said, conversation_id=first["conversation_id"]))
    assert [[found["id"] for found in turn["recalled"]] for turn in (first, reply)] == [[earlier["id"]]] * 2
    assert texts == [f"{said}\n{reply['reply']}"]


def test_a_follow_up_with_a_new_name_embeds_its_own_words_and_not_its_task(ada, listing):
    earlier = ada.chat("def strip_accents(word):\n    return word\nwhy are the accents still there?")
    conversation = ada.chat(TASK)["conversation_id"]
    said = "so should the for loop in count_vowels call strip_accents on the text?"
    reply, texts = embedded(listing, lambda: ada.chat(said, conversation_id=conversation))
    assert earlier["id"] in [found["id"] for found in reply["recalled"]]
    assert texts[0] == said
    assert not any("avocado" in text for text in texts)


@pytest.mark.parametrize("between", ["\n\n", "\n", " ", ""])
@pytest.mark.parametrize("count", [5, 27, 29, 40, 90])
def test_each_part_of_an_answer_is_in_one_piece(between, count):
    answer = between.join(f"Sentence-{n:03}-says-a-little-on-loops." for n in range(count))
    gist, *passages = pieces("Why?", answer)
    assert gist.text + "".join(f"Why?\n{answer}"[p.start : p.end] for p in passages) == f"Why?\n{answer}"
    assert min(len(answer), 450) <= len(gist.text) <= 1001


def test_a_search_embeds_its_query_once(ada, listing):
    ada.chat("closures")
    assert embedded(listing, lambda: ada.search("what are closures", floor=True))[1] == ["what are closures"]


def test_a_turn_keeps_to_a_budget_of_statements(ada):
    conversation, statements, thread = ada.chat(TASK)["conversation_id"], [], threading.current_thread()

    def count(connection, cursor, statement, *_):
        if threading.current_thread() is thread and not statement.startswith(("BEGIN", "PRAGMA")):
            statements.append(statement)

    event.listen(Engine, "before_cursor_execute", count)
    try:
        ada.chat("so the return is inside of the for loop?", conversation_id=conversation)
    finally:
        event.remove(Engine, "before_cursor_execute", count)
    assert 0 < len(statements) <= 70


def test_results_are_reused_only_within_one_piece_of_work_on_one_thread():
    calls = []
    read = once(calls.append)
    with reusing_results():
        read("a"), read("a")
        with reusing_results():
            read("a")
        (other := threading.Thread(target=read, args=["a"])).start()
        other.join()
    read("a")
    assert calls == ["a"] * 3


def test_the_longest_memory_has_few_vectors_and_all_of_its_keywords(ada, listing):
    def program(prefix, chars):
        return "".join(f"def {prefix}_{n}(x):\n    return x + {n}\n\n" for n in range(chars // 20))[:chars]

    ada.chat("closures")
    question, answer = program("asked", MAX_MESSAGE_CHARS), program("answered", MAX_ANSWER_CHARS)
    answer = answer.replace("answered_3001(", "zeppelin_3001(")
    stored, texts = embedded(
        listing, lambda: ada.post("/api/memories", 201, question=question, answer=answer)
    )
    assert len(texts) == MOST_PIECES
    [found] = ada.search("zeppelin_3001", limit=1)
    assert (found["id"], "name" in found["reasons"]) == (stored["id"], True)


@pytest.mark.parametrize("functions", [10, 70, 200, 450])
def test_the_pieces_of_a_long_paste_leave_none_of_it_out(functions):
    body = "    values.append(len(values))\n" * 3
    paste = "".join(f"def step_{n}(values):\n{body}\n" for n in range(functions))
    _, *passages = pieces(paste, "Fine.")
    assert len(passages) < MOST_PIECES
    assert "".join(paste[piece.start : piece.end] for piece in passages) == paste


def test_a_full_notebook_of_long_notes_is_compared_while_others_can_write(ada, slow_in_writes):
    def long_note(number):
        return " ".join(f"My cousin{number}x{n} is a painter." for n in range(100))[:MAX_NOTE_CHARS]

    texts = [*map(long_note, range(MAX_NOTES - 1)), "I use Python 3.9."]
    ada.post("/api/import", exchanges=[], notes=[{"text": text} for text in texts])
    reply = ada.chat("I moved to 3.13. What is new in it?")
    assert [note["text"] for note in reply["replaced_notes"]] == ["I use Python 3.9."]
    assert slow_in_writes() == set()


def test_no_text_is_read_or_embedded_inside_a_write(ada, llm, slow_in_writes):
    for number in range(10):
        ada.post("/api/notes", 201, text=f"I like topic{number}. My cousin{number} is a painter.")
    llm.default = Reply("Move the return out of the loop:\n\n```python\nreturn count\n```")
    said = ada.chat(f"I'm on Windows. I use Python 3.9. My name is Al.\n{TASK}")
    choices = {"conversation_id": said["conversation_id"]}
    moved = ada.chat("thanks, that fixed it. I moved to 3.13. Forget that I'm on Windows.", **choices)
    assert (len(said["noted"]), len(moved["replaced_notes"])) == (3, 1)
    ada.post(f"/api/notes/former/{moved['replaced_notes'][0]['id']}/restore", 201)
    ada.patch(f"/api/notes/{said['noted'][2]['id']}", text="My name is Bo")
    ada.delete(f"/api/notes/{moved['noted'][0]['id']}")
    ada.post(f"/api/notes/from/{said['id']}", 201, part="answer")
    edited = ada.chat("thanks, that fixed it. I use VS Code.", replaces=moved["id"])
    ada.patch(f"/api/memories/{edited['id']}", question="thanks, that fixed it. I use Thonny.")
    ada.patch(f"/api/cards/{said['id']}", front="Where does the return go?")
    ada.post(f"/api/cards/{said['id']}/review", rating="good")
    ada.post("/api/memories", 201, question="I am learning Rust. What is a trait?", answer="An interface.")
    imported = [{"question": f"I use Python 3.{n}. What is a set?", "answer": "A bag."} for n in (7, 8)]
    assert ada.post("/api/import", exchanges=imported)["imported"] == 2
    assert slow_in_writes() == set()

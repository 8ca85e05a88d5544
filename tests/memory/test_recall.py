from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from meno.ledger.queries import exchanges, learners
from meno.memory.recall.catalogue import Catalogues
from tests.support.learner import Learner

BACKGROUND = [
    {"id": name, "question": question, "answer": answer}
    for name, question, answer in [
        (
            "sort",
            "How do I sort a list of tuples by the second item?",
            "sorted(rows, key=lambda row: row[1])",
        ),
        (
            "file",
            "How do I read a text file line by line?",
            "Open it in a with block and loop over the file.",
        ),
        (
            "default",
            "Why does my function remember the list from the last call?",
            "A default is made only once.",
        ),
        (
            "venv",
            "What is a virtual environment for?",
            "It keeps one project's packages apart from the rest.",
        ),
        (
            "recursion",
            "What is a base case in recursion?",
            "The input that is answered without another call.",
        ),
        ("json", "How can I turn a dict into text for an API?", "Use json.dumps, or orjson for speed."),
    ]
]
HELPERS = "".join(
    f"def report_{n}(rows):\n    for row in rows:\n"
    f"        print(row.name, row.score + {n})\n    return len(rows)\n\n"
    for n in range(60)
)
LEAP = "def chk_yr(year):\n    if year % 400 == 0:\n        return True\n"
LEAP += "    leap = year % 4 == 0 and year % 100 != 0\n    return leap\n\n"


@pytest.fixture
def ada(ada):
    ada.remember(*BACKGROUND)
    return ada


def days_ago(days):
    return (datetime.now(UTC) - timedelta(days=days)).isoformat()


def last_prompt(llm):
    return llm.requests[-1]["messages"][-1]["content"]


def test_a_memory_is_found_by_meaning_or_by_a_word_of_its_answer(ada):
    assert ada.finds("order pairs by their last element")[0] == "sort"
    assert ada.finds("orjson")[0] == "json"


@pytest.mark.parametrize("query", ["what was wrong with chk_yr?", "the function that tests for a leap year"])
def test_a_function_deep_in_a_paste_is_found_and_is_what_the_model_sees(ada, llm, query):
    paste = f"Can you review this?\n```python\n{HELPERS}{LEAP}{HELPERS}```"
    ada.remember({"id": "paste", "question": paste, "answer": "It looks fine."})
    assert ada.recalls(query)[0] == "paste"
    assert "def chk_yr(year):" in last_prompt(llm)


def test_a_passage_deep_in_a_long_answer_is_found_and_is_what_the_model_sees(ada, llm):
    filler = (
        "Keep functions short and give variables clear names, so that the next reader is not lost.\n\n" * 60
    )
    answer = (
        f"{filler}Threads share the global interpreter lock, so use processes for CPU-bound work.\n\n{filler}"
    )
    ada.remember({"id": "tips", "question": "Any general tips?", "answer": answer})
    assert ada.recalls("Why don't threads speed up my CPU-heavy code?")[0] == "tips"
    assert "global interpreter lock" in last_prompt(llm)


def test_a_question_after_a_long_paste_is_what_gets_searched(ada):
    assert ada.recalls(f"{HELPERS}How do I read a file one line at a time?")[0] == "file"


def test_a_follow_up_is_searched_with_its_conversation(ada):
    conversation = ada.chat("My recursive function never stops")["conversation_id"]
    assert ada.recalls("why?", conversation_id=conversation) == ["recursion"]
    assert "venv" in ada.recalls("What is a virtualenv?", conversation_id=conversation)


def test_a_question_about_a_time_recalls_that_time(app):
    ada, weekday = Learner(app), datetime.now(UTC).weekday()
    ages = [1, weekday + 4, 40]
    ada.remember(*(e | {"created_at": days_ago(age)} for e, age in zip(BACKGROUND, ages, strict=False)))
    assert ada.finds("Hi, what did we do last time?", floor=True) == ["sort"]
    assert ada.recalls("What did we do yesterday?") == ["sort"]
    assert set(ada.recalls("What did we cover last week?")) == ({"file"} if weekday else {"file", "sort"})
    assert "sort" not in ada.recalls("How do I get yesterday's date?")


@pytest.mark.parametrize(
    "message", ["hi", "Thanks so much!", "good morning :)", "how are you?", "👍", "heyyy", "merci", "спасибо"]
)
def test_small_talk_recalls_nothing_and_is_not_recalled(ada, llm, message):
    llm.script("Hello! Ask me how to sort a list of tuples.")
    greeting = ada.chat(message)
    assert greeting["recalled"] == []
    assert ada.recalls("Hello, how do I sort a list of tuples?") == ["sort"]


def test_an_unrelated_question_recalls_nothing_in_chat_but_search_has_no_floor(ada):
    assert ada.recalls("How does TCP congestion control work?") == []
    assert len(ada.search("How does TCP congestion control work?")) == 5


def test_the_same_question_five_times_takes_one_slot(ada):
    wordings = ["How do I reverse a list?", "how do i reverse a list", "How can I reverse lists?"] * 2
    ada.remember(*({"id": f"r{n}", "question": q, "answer": f"Way {n}."} for n, q in enumerate(wordings)))
    assert sum(found[1].isdigit() for found in ada.finds("reverse a list")) == 1
    assert sum(found[1].isdigit() for found in ada.finds("reverse a list", distinct=False)) == 5


@pytest.mark.parametrize(
    "pair",
    [
        ("Help with exercise 3", "Help with exercise 4"),
        ("Convert an int to a string", "Convert a string to an int"),
        ("What is items[-1] for?", "What is items[1] for?"),
        ("What is a / b in division?", "What is a // b in division?"),
    ],
)
def test_questions_that_differ_in_order_number_or_operator_are_not_merged(ada, pair):
    ada.remember(*({"id": f"q{n}", "question": question, "answer": "So."} for n, question in enumerate(pair)))
    assert set(ada.finds(pair[0])[:2]) == {"q0", "q1"}


@pytest.mark.parametrize(
    ("wanted", "other", "query"),
    [
        ("¿Cómo invierto una cadena?", "¿Cómo abro un archivo?", "como invertir cadenas"),
        ("Как отсортировать словарь по значению?", "Как открыть файл?", "отсортировал словари неправильно"),
        ("辞書を値で並べ替える方法", "ファイルを開く方法", "辞書の並べ替えについて"),
    ],
)
def test_a_question_in_another_language_finds_the_earlier_one(ada, wanted, other, query):
    ada.remember({"id": "wanted", "question": wanted, "answer": "..."}, {"question": other, "answer": "..."})
    assert ada.recalls(query)[0] == "wanted"


def test_all_three_filters_give_exactly_the_matching_rows(app, service):
    scopes = [(agent, language) for agent in ("normal", "strict") for language in ("python", "go")]
    learners = [Learner(app), Learner(app)]
    for who, learner in enumerate(learners):
        for agent, language in scopes:
            scope = {"agent_type": agent, "language": language}
            learner.remember(*(e | scope | {"id": f"{who}{agent}{language}{e['id']}"} for e in BACKGROUND))
    service.memory.catch_up()
    found = learners[1].finds("lists", agent_type="strict", language="Golang", limit=100)
    assert sorted(found) == sorted(f"1strictgo{e['id']}" for e in BACKGROUND)
    assert len(learners[0].finds("lists", language="go", limit=100)) == 2 * len(BACKGROUND)


def test_a_similarity_threshold_keeps_the_closest_and_similarity_is_the_cosine(ada, embedder):
    query, memory = "sort tuples by an item", BACKGROUND[0]
    [found] = ada.search(query, min_similarity=0.5)
    vectors = embedder.embed([query, f"{memory['question']}\n{memory['answer']}"])
    assert (found["id"], found["similarity"]) == ("sort", pytest.approx(vectors[0] @ vectors[1], abs=1e-5))


def test_age_and_importance_only_break_ties(ada):
    question = "How do I remove duplicates from a list?"
    ada.remember(
        {
            "id": "old",
            "question": question,
            "answer": "Use a set.",
            "created_at": days_ago(2000),
            "importance": 0,
        },
        {
            "id": "near",
            "question": "How do I remove an item from a list?",
            "answer": "Use pop.",
            "pinned": True,
        },
    )
    assert ada.finds(question)[0] == "old"
    ada.remember({"id": "new", "question": question, "answer": "Use a set.", "created_at": days_ago(1)})
    assert ada.finds(question)[0] == "new"


def test_more_rows_than_chroma_takes_in_a_batch_are_deleted_at_once(ada, outsider, service):
    outsider.remember(*BACKGROUND)
    stored = service.memory.store.get(ada.id, "sort")
    encoding = service.memory.store.encode(stored)
    with service.ledger.write() as connection:
        exchanges.add(connection, ada.id, [(replace(stored, id=str(n)), encoding) for n in range(6000)])
    ada.delete("/api/me")
    service.memory.catch_up()
    assert service.statistics.summary()["memory_store"] == {"total_memories": 6, "status": "operational"}
    assert outsider.finds("order tuples")[0] == "sort"


def test_the_keyword_cache_is_bounded(app, service):
    cache, people = (
        Catalogues(service.memory.embedder.model, capacity=20_000),
        [Learner(app) for _ in range(30)],
    )
    with service.ledger.read() as connection:
        for learner in people:
            cache.current(connection, learner.id, learners.state(connection, learner.id))
    assert 0 < cache.nbytes <= 20_000


def test_yesterdays_lessons_are_recalled_however_the_learner_asks_and_a_recap_is_not(app):
    ada, tasks = Learner(app), {"palindromes", "fizzbuzz"}
    ada.remember(
        *({"id": t, "question": "Give me an exercise", "answer": t, "created_at": days_ago(1)} for t in tasks)
    )
    for question in (
        "What did you teach me yesterday?",
        "what did we do yesterday in python? I forgot",
        "let's continue where we left off",
        "What was the last thing we did?",
        "Which material did we tackle yesterday?",
    ):
        assert set(ada.recalls(question)) == tasks, question

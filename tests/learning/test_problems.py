"""Exchanges are filed under problems, whose summaries follow every change."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import delete

from meno.core.fields import now
from meno.learning import filing
from meno.learning.steps import done_in
from meno.learning.summaries import extract
from meno.ledger import tables
from meno.ledger.learner_data.problems import Correction
from meno.ledger.records import Exchange
from meno.memory.curriculum import Curriculum
from meno.memory.wording.outcomes import outcome_in
from meno.memory.wording.traits import with_traits
from meno.search.parts import parts_of, without_code

CURRICULUM = Curriculum.load()
BUG = """my loop crashes
marks=[70,55,81]
for i in range(1,len(marks)+1):
    print(marks[i])
IndexError: list index out of range"""
FIX = "Positions start at zero.\n\n```python\nfor i in range(len(marks)):\n    print(marks[i])\n```"


def scratchpad(code):
    return (
        f"I ran this Python code in the scratchpad:\n\n```python\n{code}\n```\n\n"
        "This is what really happened: it printed nothing.\n\nIt ran to the end. Help me understand the result."
    )


def program(name, thing, lines=24):
    return f"def {name}({thing}):\n" + "\n".join(
        f"    {thing}_{n} = {thing}.count({n}) + {n} * len({thing})" for n in range(lines)
    )


def converse(learner, *messages, **choices):
    replies = [learner.chat(messages[0], **choices)]
    return replies + [
        learner.chat(text, conversation_id=replies[0]["conversation_id"]) for text in messages[1:]
    ]


def problems_of(learner):
    return learner.get("/api/problems")["problems"]


@pytest.mark.sqlite_only
def test_a_reply_continues_its_problem_in_any_language(ada, llm):
    llm.default = "How many times does the loop run?"
    replies = [
        "zero",
        "the first one",
        "100 times",
        "1?",
        "idk",
        "whats an index",
        "la primera, creo",
        "不知道",
        "три раза",
    ]
    tried = ">>> len(marks)\n3\n>>> marks[2]\n81"
    first, *_ = converse(ada, BUG, *replies, tried, BUG.replace("1,len", "len"), agent_type="strict")
    assert {exchange["problem_id"] for exchange in ada.exchanges()[1:]} == {first["id"]}


@pytest.mark.sqlite_only
def test_a_new_task_or_program_opens_a_problem_and_an_earlier_one_can_be_taken_up_again(ada):
    votes, songs = scratchpad(program("tally_votes", "ballots")), scratchpad(program("mix_playlist", "songs"))
    first, second, *_ = converse(ada, votes, songs, "How do I open a socket?", votes.replace("+ 3", "- 3"))
    assert [exchange["problem_id"] for exchange in ada.exchanges()] == [None, None, None, first["id"]]
    assert [problem["title"] for problem in problems_of(ada)] == [
        "Working on tally_votes()",
        "How do I open a socket?",
        "Working on mix_playlist()",
    ]
    ada.delete(f"/api/memories/{second['id']}")
    assert ada.recalls(songs) == []


@pytest.mark.parametrize(
    ("said", "outcome"),
    [
        ("Thanks, but I don't see what you mean", "open"),
        ("thanks. it works but not for 0", "open"),
        ("it doesnt work, thanks anyway", "open"),
        ("ok thanks ill try", "open"),
        ("How do I check for a perfect number?", None),
        ("can you explain how it works", None),
        ("thx. and what about tuples?", None),
        ("I installed it with pip and now it runs", "solved"),
        ("Thanks, the IndexError is gone now!", "solved"),
        ("no. ok made it one shorter, passes", "solved"),
        ("ya funciona, gracias", "solved"),
        ("the print works now", "solved"),
        ("great, the indexerror went away", "solved"),
        ("yay no more errors", "solved"),
        ("it was not working before but now it works", "solved"),
        ("its working now, dont know why", "solved"),
        ("it worked but now it crashes", "open"),
        ("it works but now it doesnt pass", "open"),
        ("thanks anyway", "open"),
        ("ugh, nothing works", "open"),
        ("none of them worked", "open"),
    ],
)
def test_what_a_message_says_of_its_problem(said, outcome):
    assert outcome_in(said) == outcome


def test_a_step_is_done_whatever_its_words_end_in():
    assert done_in("the print receipt part is done") == ["the print receipt part is done"]
    assert done_in("the receipt isnt done") == []


@pytest.mark.sqlite_only
def test_a_question_in_common_words_names_its_problem(ada, llm):
    llm.default = "Loop over the file object."
    converse(ada, "how do i read a file line by line", "and skip the frist?")
    assert [problem["title"] for problem in problems_of(ada)] == ["how do i read a file line by line"]


@pytest.mark.sqlite_only
def test_a_problem_is_not_named_after_the_learners_introduction(ada, llm):
    llm.default = "What are you working on? Show me your code."
    converse(ada, "im in CS101. our prof doesnt let us use list comprehensions", BUG)
    problem = problems_of(ada)[0]
    assert (problem["title"], problem["turns"]) == ("my loop crashes", 2)
    assert "python-comprehensions" not in problem["concepts"]


@pytest.mark.sqlite_only
def test_an_error_is_recalled_however_its_name_is_typed(ada):
    fixed = ada.chat("KeyError: 'the'\ncounts={}\nfor w in words:\n    counts[w]+=1")
    assert ada.recalls("how did i fix that keyerror") == [fixed["id"]]
    assert ada.chat("getting a key error again")["reminder"]["times"] == 1


@pytest.mark.sqlite_only
@pytest.mark.parametrize("said", ["idk", "Estoy atascado, dame otra pista"])
def test_a_stuck_learner_gets_the_next_hint(ada, said):
    assert [reply["hint_level"] for reply in converse(ada, BUG, said, agent_type="strict")] == [1, 2]


def test_a_solved_problem_has_its_summary_and_a_reminder_opens_the_fix(ada, llm):
    llm.script(FIX)
    fixed, thanks = converse(ada, BUG, "Thanks, the IndexError is gone now!")
    [problem] = problems_of(ada)
    assert (problem["title"], problem["outcome"], problem["mistake"]) == (
        "my loop crashes",
        "solved",
        "IndexError",
    )
    assert (problem["cause"], problem["fix"]) == ("Positions start at zero.", parts_of(FIX).code)
    assert "marks=[70,55,81]" in problem["task"] and "indexing" in problem["concepts"]
    assert thanks["reminder"] is None
    reminder = ada.chat("names[5] gives IndexError", agent_type="strict")["reminder"]
    assert (reminder["exchange_id"], reminder["solved"]) == (fixed["id"], True)


def test_the_learners_corrections_outlast_later_turns_and_travel_in_an_export(ada, outsider):
    first = ada.chat(BUG)
    path = f"/api/problems/{first['id']}"
    changes = {
        "title": "Marks",
        "cause": "",
        "concepts": ["loops"],
        "outcome": "solved",
        "to_do": ["Tidy up"],
    }
    ada.patch(path, **changes)
    assert ada.patch(path, 400, concepts=["no-such"])["field"] == "concepts"
    ada.chat("why?", conversation_id=first["conversation_id"])
    outsider.post("/api/import", **ada.get("/api/export"))
    for learner in (ada, outsider):
        assert learner.get(path).items() >= changes.items()
        assert learner.get(f"/api/conversations/{first['conversation_id']}")["title"] == "Marks"
    ada.patch(path, outcome="open")
    ada.chat("fixed it", conversation_id=first["conversation_id"])
    assert ada.get(path)["outcome"] == "solved"


def test_a_conversation_that_the_learner_named_keeps_its_name(ada):
    first = ada.chat("hi")
    path = f"/api/conversations/{first['conversation_id']}"
    ada.chat(BUG, conversation_id=first["conversation_id"])
    assert ada.get(path)["title"] == "my loop crashes"
    ada.patch(path, title="Monday")
    ada.patch(f"/api/problems/{problems_of(ada)[0]['id']}", title="Marks")
    assert ada.get(path)["title"] == "Monday"


@pytest.mark.parametrize("how", ["delete", "reword", "ask again"])
def test_no_summary_keeps_words_that_are_gone(ada, llm, service, how):
    llm.script(FIX.replace("zero", "zebraquux"))
    first, second, _ = converse(ada, f"hi, the zebraquux {BUG}", "why though?", "ok works")
    if how == "delete":
        ada.delete(f"/api/memories/{first['id']}")
    elif how == "reword":
        ada.patch(f"/api/memories/{first['id']}", question=BUG, answer=FIX)
    else:
        first = ada.chat(BUG, replaces=first["id"])
    # Before anything has filed the problem again.
    with service.ledger.read() as connection:
        for table in (tables.problems, tables.conversations):
            assert "zebraquux" not in str(connection.execute(table.select()).all())
    [problem] = problems_of(ada)
    opener = second if how == "delete" else first
    assert (problem["id"], problem["outcome"]) == (opener["id"], "solved")
    assert [exchange["problem_id"] for exchange in ada.exchanges()][:2] == [None, opener["id"]]


def test_deleting_a_problem_deletes_its_exchanges_alone(ada):
    first, _, other = converse(ada, BUG, "why?", "What is a socket?")
    ada.delete(f"/api/problems/{first['id']}")
    assert [exchange["id"] for exchange in ada.exchanges()] == [other["id"]]


def test_problems_are_searched_filtered_and_paged(ada):
    ada.remember(
        *(
            {"id": word, "question": f"What is a {word}?", "answer": "So."}
            for word in ("tuple", "socket", "loop")
        )
    )
    ada.patch("/api/problems/socket", outcome="solved")

    def listed(query):
        page = ada.get(f"/api/problems?{query}")
        return [problem["id"] for problem in page["problems"]], page["next"]

    assert [listed(q)[0] for q in ("q=SOCK", "outcome=solved", "concept=loops")] == [
        ["socket"],
        ["socket"],
        ["loop"],
    ]
    first, cursor = listed("limit=2")
    assert sorted(first + listed(f"cursor={cursor}")[0]) == ["loop", "socket", "tuple"]


def test_an_import_whose_problems_name_each_other_or_nothing_is_filed(ada):
    links = {"a": "b", "b": "a", "c": "c", "d": "missing", "e": "d"}
    ada.remember(
        *({"id": one, "problem_id": other, "question": BUG, "answer": "So."} for one, other in links.items())
    )
    assert sorted(problem["turns"] for problem in problems_of(ada)) == [1, 2, 2]
    openers = {exchange["id"] for exchange in ada.exchanges() if exchange["problem_id"] is None}
    assert openers == {problem["id"] for problem in problems_of(ada)}


def test_the_job_files_an_earlier_history_a_batch_at_a_time_and_resumes(ada, service, monkeypatch):
    said = [BUG, "zero", "the first one", "ok works", "What is a socket?"]
    ada.remember(
        *(
            {"conversation_id": "c", "question": q, "answer": "Which?", "created_at": 1e9 + n}
            for n, q in enumerate(said)
        )
    )
    expected = problems_of(ada)
    # As the migration leaves a history in which every reply had been taken for a problem.
    with service.ledger.write() as connection:
        connection.execute(delete(tables.problems))
        connection.execute(tables.exchanges.update().values(problem_id=None))
        connection.exec_driver_sql('INSERT INTO unfiled SELECT "key", learner_id, false FROM exchanges')
    monkeypatch.setattr(filing, "BATCH", 2)
    assert [filing.FilingJob(service.memory).step() for _ in range(4)] == [True, True, True, False]
    assert problems_of(ada) == expected and len(expected) == 2


LINES = [
    "why",
    "```",
    "```text",
    "~~~",
    "a.py:",
    "x = 1",
    "    y(2)",
    "KeyError: 'a'",
    "",
    "`b[0]`",
    "so c == d?",
]


@given(st.lists(st.sampled_from(LINES)).map("\n".join))
def test_every_line_of_a_message_is_in_one_part_and_no_code_outlasts_its_removal(message):
    parts = parts_of(message)
    assert "\n".join((parts.prose, parts.code, parts.output)).count("why") == message.count("why")
    assert not set("=[(") & set(without_code(message))


SCRAPS = [
    *LINES,
    "def f(",
    "def é(x):",
    "works",
    "next: ",
    "1. ",
    "- ",
    "project",
    "due x",
    "ugh",
    ".",
    ":",
    "語？",
    "x" * 90,
]
texts = st.lists(
    st.tuples(st.sampled_from(SCRAPS), st.sampled_from(["\n", " ", ""])).map("".join), max_size=8
).map("".join)


@given(
    st.lists(
        st.tuples(texts.filter(str.strip), texts, st.sampled_from([None, True, False])),
        min_size=1,
        max_size=4,
    ),
    st.booleans(),
)
@settings(max_examples=150)
def test_any_exchanges_have_a_summary_that_the_learner_could_have_written(turns, strict):
    shared = {"agent_type": "strict" if strict else "normal", "language": "python", "difficulty": "beginner"}
    members = [
        with_traits(
            Exchange(
                id=str(n), question=question, answer=answer, helpful=helpful, created_at=now(), **shared
            ),
            small_talk=n > 0 and question.startswith("why"),
        )
        for n, (question, answer, helpful) in enumerate(turns)
    ]
    problem = extract(members, CURRICULUM)
    assert Correction.model_validate(vars(problem)).title == problem.title
    assert problem.fix_id in (None, *(exchange.id for exchange in members))


def test_a_problem_that_cannot_be_summarised_keeps_its_question_as_a_title_and_stops_no_chat(
    ada, monkeypatch, caplog
):
    monkeypatch.setattr(filing, "extract", lambda *_: 1 / 0)
    converse(ada, "What is a tuple?", "why?")
    assert [problem["title"] for problem in problems_of(ada)] == ["What is a tuple?"]
    assert "could not be summarised" in caplog.text

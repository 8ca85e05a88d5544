"""`meno import-chroma`, on collections that real Chroma wrote."""

import csv
import hashlib
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import timedelta

import chromadb
import pytest
from chromadb.utils import embedding_functions
from sqlalchemy import delete, select

from meno.core.fields import now
from meno.ledger import tables
from meno.ops.adopting import accounts
from meno.ops.adopting.password_sheet import add_row
from meno.ops.adopting.taken import KEPT
from meno.ops.adopting.texts import question_and_answer
from meno.web.app import create_app
from tests.support.learner import Learner
from tests.support.server import clean_environment, eventually

USUAL = {"agent_type": "normal", "programming_language": "Python", "difficulty": "beginner"}
TWO_USERS = {
    "a1": (
        "Question: Why does my recursion never stop?\nAnswer: It has no base case.",
        USUAL | {"user_id": "ada", "timestamp": "2025-03-01T10:00:00", "session_id": "s"},
    ),
    "a2": (
        "What is a promise?",
        {"userId": "ada", "response": "A later value.", "agent_type": "STRICT"}
        | {"language": "js", "difficulty": "hard", "timestamp": 1740909600000},
    ),
    "b1": (
        "User: My recursion overflows the stack\nAssistant: Use a loop.",
        USUAL | {"user_id": "bob", "timestamp": 1740823200.0, "session_id": "s"},
    ),
}


def write(directory, records, name="conversation_memories", embedding_function=None):
    """In squared L2, with the vectors of some other model."""
    with closing(chromadb.PersistentClient(directory)) as client:
        collection = client.get_or_create_collection(name, embedding_function=embedding_function)
        documents, metadatas = zip(*records.values(), strict=True)
        vectors = [[float(number), 1.0, 2.0] for number in range(len(records))]
        collection.add(list(records), vectors, list(metadatas), list(documents))


def checksums(directory):
    return {
        path: (path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest(), path.stat().st_mtime_ns)
        for path in (directory, *directory.rglob("*"))
    }


def many(count, users):
    return {
        f"r{n}": (f"Q: What is {n} squared?\nA: {n * n}", {"user_id": f"u{n % users}"}) for n in range(count)
    }


@pytest.fixture
def source(tmp_path):
    return tmp_path / "old"


@pytest.fixture
def run(tmp_path, source, monkeypatch, embedder, command):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("meno.ops.adopting.adoption.open_embedder", lambda _: embedder)

    def run(*options, status=0, source=source):
        done = command("import-chroma", source, *options)
        assert done.exit_code == status, done.output
        return done.output

    return run


@pytest.fixture
def sheet(tmp_path):
    def rows():
        with (tmp_path / "meno-passwords.csv").open(encoding="utf-8-sig", newline="") as file:
            return {row["source_user"]: row for row in csv.DictReader(file)}

    return rows


def signed_in(target, row):
    session = Learner(target, "").post("/api/account/sign-in", name=row["name"], password=row["password"])
    return Learner(target, session["token"])


def questions(learner):
    return [exchange["question"] for exchange in learner.exchanges()]


def test_each_user_signs_in_to_their_own_exchanges_and_the_source_is_untouched(
    run, source, sheet, open_service, tmp_path
):
    write(source, TWO_USERS)
    before = checksums(source)
    assert "3 imported, 0 already here, 0 left out" in run()
    assert checksums(source) == before
    assert (tmp_path / "meno-passwords.csv").stat().st_mode & 0o777 == 0o600
    app = create_app(open_service())
    ada, bob = (signed_in(app, sheet()[user]) for user in ("ada", "bob"))
    names = ("question", "answer", "agent_type", "language", "difficulty")
    assert [[*(e[name] for name in names), e["created_at"][:13]] for e in ada.exchanges()] == [
        [
            "Why does my recursion never stop?",
            "It has no base case.",
            "normal",
            "python",
            "beginner",
            "2025-03-01T10",
        ],
        ["What is a promise?", "A later value.", "strict", "javascript", "advanced", "2025-03-02T10"],
    ]
    assert bob.recalls("Why does recursion overflow my stack?") == [bob.exchanges()[0]["id"]]
    assert len(ada.get("/api/conversations")["conversations"]) == 1
    recovery = {"name": "bob", "recovery_code": sheet()["bob"]["recovery_code"], "password": "a new password"}
    assert Learner(app, "").post("/api/account/recover", **recovery)["token"]


def test_a_dry_run_reads_every_page_and_writes_nothing(run, source, tmp_path):
    write(source, many(2100, users=2))
    before = checksums(tmp_path)
    output = run("--dry-run")
    assert "u1: 1,050, such as" in output
    assert "Question: 'What is 0 squared?'" in output
    assert "2,100 to take, 0 left out" in output
    assert checksums(tmp_path) == before


def test_options_map_other_keys_and_words(run, source, sheet, app):
    metadata = {"who": 7, "in": "What is a trait?", "out": "An interface.", "style": "Socratic"}
    write(source, {"x": ("a summary", metadata | {"language": "en", "code": "rs"})}, "chats")
    keys = "--user-key who --question-key in --answer-key out --tutor-key style --language-key code"
    output = run("--collection", "chats", *keys.split(), "--read-as", "socratic=strict")
    assert "Keys not imported: language" in output
    (found,) = signed_in(app, sheet()["'7"]).exchanges()
    assert [found[name] for name in ("question", "answer", "agent_type", "language")] == [
        *("What is a trait?", "An interface.", "strict", "rust")
    ]


def test_no_user_lands_in_an_account_that_only_shares_their_name(run, source, sheet, app, ada, tmp_path):
    ada.post("/api/account", 201, name="Ada", password="her own password")
    write(source, {"1": ("lower", {"user_id": "ada"}), "2": ("upper", {"user_id": "ADA"})})
    assert "ada signs in as ada-3" in run()
    assert [questions(signed_in(app, sheet()[user])) for user in ("ada", "ADA")] == [["lower"], ["upper"]]
    write(tmp_path / "another app", {"1": ("elsewhere", {"user_id": "ada"})})
    run(source=tmp_path / "another app")
    assert questions(signed_in(app, sheet()["ada"])) == ["elsewhere"]
    assert questions(signed_in(app, {"name": "Ada", "password": "her own password"})) == []


def test_records_with_no_user_need_a_choice(run, source, sheet, open_service, tmp_path):
    write(source, {"1": ("hers", {"user_id": "ada"}), "2": ("whose?", None), "3": ("too", {"user_id": " "})})
    assert "Records that name no user: 2" in run(status=1)
    assert not (tmp_path / "chroma_memory").exists()
    assert "2 left out, no user: 2, 3" in run("--skip-unowned")
    assert "2 imported, 1 already here" in run("--unowned", "ada")
    assert sorted(questions(signed_in(create_app(open_service()), sheet()[""]))) == ["too", "whose?"]


def test_what_is_left_out_or_made_up_is_named_with_its_cause(run, source):
    ada = {"user_id": "ada"}
    records = {
        "blank": (" ", ada),
        "huge": ("x" * 50_001, ada),
        "reply": ("Use a loop.", ada | {"role": "assistant"}),
        "shared": ("Ours", {"user_id": ["ada", "bob"]}),
        "odd\x1b": ("Kept", ada | {"timestamp": "01/02/2025", "agent_type": "pirate"}),
    }
    write(source, records)
    output = run()
    for line in (
        "1 left out, question: there is none in the document or the metadata: blank",
        "at most 50000 characters: huge",
        "did not write: reply",
        "neither text nor a number: shared",
        "1 with unreadable or ambiguous time; taken as the time of the import ('odd\\x1b')",
        "1 with unknown tutor 'pirate'; taken as normal",
        "1 with no answer",
        "1 imported, 0 already here, 4 left out",
    ):
        assert line in output


def test_running_again_from_a_moved_source_adds_only_what_is_new(run, source, sheet, tmp_path):
    write(source, TWO_USERS)
    run()
    passwords, moved = sheet(), shutil.move(source, tmp_path / "moved")
    write(moved, {"b2": ("And generators?", {"user_id": "bob"})})
    output = run(source=moved)
    assert "1 imported, 3 already here" in output
    assert "0 new, 2 from an earlier run" in output
    assert sheet() == passwords
    assert "1 already here with other text, which was kept: a2" in run("--answer-key", "", source=moved)


def test_an_erased_learner_comes_back_only_when_asked_for(run, source, sheet, app, command):
    write(source, TWO_USERS)
    run()
    assert command("erase", "bob", "--yes").exit_code == 0
    assert "1 left out, their account was erased" in run()
    run("--include-erased")
    assert len(signed_in(app, sheet()["bob"]).exchanges()) == 1


def test_a_deleted_memory_comes_back_only_when_asked_for(run, source, sheet, app):
    write(source, TWO_USERS)
    run()
    ada = signed_in(app, sheet()["ada"])
    ada.delete(f"/api/memories/{ada.exchanges()[0]['id']}")
    write(source, {"a3": ("An old one, found later", {"user_id": "ada", "timestamp": "2020-01-01"})})
    output = run("--include-erased")
    assert "1 left out, deleted since an earlier import (see --include-deleted): a1" in output
    assert questions(ada) == ["An old one, found later", "What is a promise?"]
    assert "1 imported, 3 already here" in run("--include-deleted")


def test_what_is_kept_of_a_deleted_memory_cannot_be_guessed_and_goes_with_the_account(
    run, source, sheet, app, service, tmp_path
):
    def marks():
        with service.ledger.read() as connection:
            return set(connection.scalars(select(tables.adoptions.c.mark))) - {KEPT}

    # The same record, whose id is its words, leaves another mark when it comes from another collection.
    for place in (source, tmp_path / "twin"):
        write(place, {"my secret": ("my secret", {"user_id": "ada"})})
        run(source=place)
    assert len(marks()) == 2
    signed_in(app, sheet()["ada"]).delete("/api/me")
    assert len(marks()) == 1


def test_what_was_deleted_after_an_import_by_the_first_release_stays_deleted(
    run, source, sheet, app, service
):
    write(source, TWO_USERS)
    run()
    with service.ledger.write() as connection:
        connection.execute(delete(tables.adoptions))
    ada = signed_in(app, sheet()["ada"])
    ada.delete(f"/api/memories/{ada.exchanges()[1]['id']}")
    later = (now() + timedelta(seconds=1)).isoformat()
    write(source, {"a3": ("Asked since", {"user_id": "ada", "timestamp": later})})
    assert "1 imported, 2 already here, 1 left out" in run()
    ada.delete(f"/api/memories/{ada.exchanges()[0]['id']}")
    assert "0 imported, 2 already here, 2 left out" in run()
    assert questions(ada) == ["Asked since"]


def test_a_crash_while_making_an_account_locks_nobody_out(run, source, sheet, app, monkeypatch):
    def write_and_die(*row):
        add_row(*row)
        raise KeyboardInterrupt

    write(source, TWO_USERS)
    with monkeypatch.context() as patch:
        patch.setattr(accounts, "add_row", write_and_die)
        run(status=1)
    run()
    assert sheet()["ada"]["name"] == "ada"
    assert len(signed_in(app, sheet()["ada"]).exchanges()) == 2


def test_killed_beside_a_running_server_it_resumes_with_no_duplicates(run, source, sheet, start_server):
    def stored():
        with closing(sqlite3.connect(server.data_dir / "ledger.sqlite3")) as ledger:
            return ledger.execute("SELECT count(*) FROM exchanges").fetchone()[0]

    write(source, many(400, users=8))
    server = start_server()
    command = [sys.executable, "-m", "meno", "import-chroma", source]
    with subprocess.Popen(command, env=clean_environment(**server.env)) as importing:
        eventually(stored, 180)
        importing.kill()
    done = stored()
    assert f"{400 - done} imported, {done} already here" in run()
    learner = signed_in(server.url, sheet()["u7"])
    assert (stored(), len(learner.exchanges())) == (400, 50)
    assert learner.search("What is 399 squared?")[0]["question"] == "What is 399 squared?"


def test_the_embedding_function_that_a_collection_names_is_never_built(run, source, monkeypatch):
    built = []

    class Named(chromadb.EmbeddingFunction):
        def __init__(self):
            built.append(self)

        def __call__(self, input):
            return [[1.0, 2.0, 3.0] for _ in input]

        name = staticmethod(lambda: "named")
        build_from_config = staticmethod(lambda _: Named())

        def get_config(self):
            return {}

    monkeypatch.setitem(embedding_functions.known_embedding_functions, "named", Named)
    write(source, TWO_USERS, embedding_function=Named())
    assert b'"named"' in (source / "chroma.sqlite3").read_bytes()
    built.clear()
    assert "3 imported" in run()
    assert built == []


def test_the_sheet_holds_no_formula_and_every_name_on_it_signs_in(run, source, sheet, app):
    users = ["=1+1", "@x", "007", "a;=1+1", "\tb\n-2", "Zoë", "n" * 200]
    write(source, {str(n): (f"Question {n}", {"user_id": user}) for n, user in enumerate(users)})
    run()
    assert set(sheet()) == {"'=1+1", "'@x", "'007", "a;'=1+1", "'\tb\n'-2", "Zoë", "n" * 200}
    assert all(row["name"][0].isalpha() for row in sheet().values())
    assert [len(signed_in(app, row).exchanges()) for row in sheet().values()] == [1] * len(users)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--collection", "chats"], "Found: conversation_memories"),
        (["--user-key", "who"], "no record has the key 'who'"),
        (["--passwords", "old/passwords.csv"], "outside the source"),
        (["--passwords", "chroma_memory/passwords.csv"], "outside the source"),
        (["--passwords", "grades.csv"], "already holds something else"),
        (["--passwords", "missing/passwords.csv"], "cannot write"),
    ],
)
def test_a_wrong_option_is_named_and_makes_no_account(run, source, tmp_path, options, message):
    write(source, TWO_USERS)
    (tmp_path / "grades.csv").write_text("ada,10")
    assert message in run(*options, status=1)
    assert (tmp_path / "grades.csv").read_text() == "ada,10"
    assert "2 new" in run()


def test_a_source_that_cannot_be_used_is_refused_and_untouched(run, source, tmp_path):
    write(tmp_path / "chroma_memory", TWO_USERS)
    source.mkdir()
    before = checksums(tmp_path)
    assert "Move the source elsewhere" in run(source=tmp_path / "chroma_memory", status=1)
    assert checksums(tmp_path) == before
    assert "holds no chroma.sqlite3" in run(status=1)
    (source / "chroma.sqlite3").write_text("not a database" * 100)
    assert "Chroma cannot read" in run(status=1)
    (source / "ledger.sqlite3").touch()
    assert "Meno's own data" in run(status=1)


@pytest.mark.parametrize(
    ("document", "question", "answer", "expected"),
    [
        ("Human: Why?\r\n\r\nAI: Because.", "", "", ("Why?", "Because.")),
        ("User: Why? | Assistant: Because.", "", "", ("Why?", "Because.")),
        ("**User:** Why?\n\n**Tutor:** Because.", "", "", ("Why?", "Because.")),
        ("user: Why?\nassistant: Because.", "", "", ("Why?", "Because.")),
        ("Language: c\nUser Question: Why?\nAI Response: Because.", "", "", ("Why?", "Because.")),
        (
            "User: Fix\nresponse: R = f()\nA: 1\nTutor: Done.",
            "",
            "",
            ("Fix\nresponse: R = f()\nA: 1", "Done."),
        ),
        ("Q: Why is it so?\nA: Because it is.", "Why is", "Because...", ("Why is it so?", "Because it is.")),
        ("Q: Why?\nA: Because.\nLanguage: c", "Why?", "Because.", ("Why?", "Because.")),
        ("Q: 1+1?\nA: 3\nIs my quiz right?", "", "No.", ("Q: 1+1?\nA: 3\nIs my quiz right?", "No.")),
        ("Query: is slow. Why?", "", "No index.", ("Query: is slow. Why?", "No index.")),
        ("Because.", "Why?", "", ("Why?", "Because.")),
        ("Why?\nBecause.", "Why?", "", ("Why?", "Because.")),
        ("Why? Because.", "Why?", "Because.", ("Why?", "Because.")),
        ("Why is it so?", "Why is...", "Because.", ("Why is it so?", "Because.")),
        ("", "Why?", "Because.", ("Why?", "Because.")),
    ],
)
def test_the_two_sides_are_found_however_they_were_stored(document, question, answer, expected):
    assert question_and_answer(document, question, answer) == expected

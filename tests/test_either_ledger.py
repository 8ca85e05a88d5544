"""Where SQLite and PostgreSQL would differ if left to themselves. `--ledger=both` runs these on each."""

import json
from urllib.parse import quote

import pytest

from meno.ops.maintenance import Maintenance
from tests.support.server import free_port

NAMES = ["a", "B", "_c", "Z", "é", "a b", "a-c", "10", "9"]


def one(name, **more):
    return {"id": name, "question": f"What is {name}?", "answer": f"All about {name}.", **more}


@pytest.mark.parametrize("odd", ["\0", "a\0b", "\1\1", "x" * 400, "%_\\"])
def test_an_odd_id_or_search_word_finds_nothing(ada, odd):
    ada.remember(one("tuples", conversation_id="talk"))
    for path in ("/api/memories/", "/api/conversations/"):
        ada.get(path + quote(odd), 404)
        ada.delete(path + quote(odd), 404)
    ada.delete(f"/api/notes/{quote(odd)}", 404)
    for path in ("/api/conversations?q=", "/api/conversations?cursor=1_", "/api/memories?tag="):
        assert ada.request("GET", path + quote(odd)).status_code in (200, 400)


def test_nul_and_lone_surrogates_are_cleaned_wherever_they_arrive(ada, llm):
    said = ada.chat("What is\0 a \ud800 tuple?")
    ada.patch(f"/api/conversations/{said['conversation_id']}", title="a\0b\udfff")
    assert ada.exchanges()[0]["question"] == "What is a \ufffd tuple?"
    assert ada.finds("tuple\0\ud800") == [said["id"]]


def test_conversations_of_one_moment_are_paged_by_code_point(ada):
    ada.remember(*(one(name, conversation_id=name, created_at="2024-01-01") for name in NAMES))
    seen, cursor = [], ""
    while cursor is not None:
        page = ada.get("/api/conversations?limit=2" + (f"&cursor={quote(cursor)}" if cursor else ""))
        seen += [conversation["id"] for conversation in page["conversations"]]
        cursor = page["next"]
    assert seen == sorted(NAMES, reverse=True)


def test_a_title_is_found_in_any_case_of_its_ascii_letters(ada):
    ada.patch(f"/api/conversations/{ada.chat('What is a tuple?')['conversation_id']}", title="Homework 100%")
    assert [
        len(ada.get(f"/api/conversations?q={q}")["conversations"]) for q in ("hOMEW", "0%25", "H%25")
    ] == [1, 1, 0]


def test_numbers_at_their_limits_come_back_exactly(ada, service):
    given = {"importance": 0.1 + 0.2, "recall_count": 10**9}
    ada.remember(one("tuples", created_at="1970-01-02", **given))
    assert given.items() <= ada.exchanges()[0].items()
    assert ada.get(f"/api/memories?cursor={'9' * 18}_{'9' * 18}")["results"][0]["id"] == "tuples"
    assert service.statistics.full()["memory_store"]["by_agent_type"]["normal"] == 1


def test_an_operator_exports_erases_and_compacts(ada, outsider, service, command):
    ada.remember(one("tuples")), outsider.remember(one("sockets"))
    assert json.loads(command("export", ada.id).stdout)["exchanges"] == ada.exchanges()
    assert "1 exchanges" in command("erase", ada.id, "--yes").stdout
    ada.get("/api/me", 401)
    Maintenance(service.settings, service.ledger).full_pass()
    service.close()
    assert [command(name).exit_code for name in ("compact", "reindex")] == [0, 0]
    assert json.loads(command("export", outsider.id).stdout)["exchanges"][0]["id"] == "sockets"


def test_the_doctor_checks_the_servers_too(ada, command, llm):
    def doctor(**env):
        result = command("doctor", MENO_LLM_BASE_URL=llm.base_url, MENO_LLM_MODEL="scripted", **env)
        return result.exit_code, {line.split()[1]: line for line in result.stdout.splitlines()}

    ada.remember(one("tuples"))
    status, found = doctor()
    assert (status, found["index"][:2], "1 exchanges" in found["ledger"]) == (0, "ok", True)
    nowhere = f"127.0.0.1:{free_port()}"
    status, found = doctor(
        MENO_DATABASE_URL=f"postgresql://meno:sesame@{nowhere}/meno",
        MENO_REDIS_URL=f"redis://:sesame@{nowhere}",
        MENO_MIRROR="chroma",
        MENO_MIRROR_URL=f"http://{nowhere}",
    )
    assert status == 1 and "sesame" not in str(found)
    for subject, setting in (("ledger", "DATABASE"), ("redis", "REDIS"), ("mirror", "MIRROR")):
        assert found[subject].startswith("problem") and f"MENO_{setting}_URL" in found[subject]

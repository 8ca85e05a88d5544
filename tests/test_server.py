import shutil
import sqlite3
from contextlib import closing

import chromadb
import psutil
import pytest

from tests.support.learner import Learner
from tests.support.server import Server, eventually

BUG = "Why does my loop raise IndexError on range(len(items) + 1)?"


def contents(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def refusal(server):
    assert server.launch().wait(120) != 0
    assert "Traceback" not in server.log
    return server.log


@pytest.mark.parametrize("end", [Server.stop, Server.kill])
def test_an_exchange_is_recalled_after_a_restart(start_server, end):
    server = start_server()
    ada = Learner(server.url)
    first = ada.chat(BUG)
    end(server)
    server.start()
    assert ada.recalls("IndexError in my loop again") == [first["id"]]
    eventually(lambda: server.stats()["memory_store"]["status"] == "operational")
    assert server.stats()["memory_store"]["total_memories"] == 2
    assert "IndexError" not in server.log


def test_deleting_the_directory_gives_a_fresh_start(start_server):
    server = start_server()
    ada = Learner(server.url)
    ada.chat(BUG)
    server.stop()
    shutil.rmtree(server.data_dir)
    server.start()
    ada.chat(BUG, 401)
    assert Learner(server.url).recalls(BUG) == []


def test_one_worker_owns_the_directory(start_server, tmp_path, llm):
    server = start_server(WEB_CONCURRENCY=4)
    assert len(psutil.Process(server.process.pid).children()) == 1
    assert "already using" in refusal(Server(tmp_path, llm))
    assert server.answers()


def test_chroma_data_without_a_ledger_is_refused_and_untouched(tmp_path, llm):
    server = Server(tmp_path, llm)
    client = chromadb.PersistentClient(server.data_dir)
    client.create_collection("conversation_memories").add(["a"], [[1.0, 0.0]])
    client.close()
    before = contents(server.data_dir)
    assert "no ledger" in refusal(server)
    assert contents(server.data_dir) == before


def test_a_newer_format_is_refused_and_untouched(open_service, tmp_path, llm):
    open_service().close()
    server = Server(tmp_path, llm)
    with closing(sqlite3.connect(server.data_dir / "ledger.sqlite3")) as database, database:
        database.execute("UPDATE alembic_version SET version_num = '9999'")
    before = contents(server.data_dir)
    assert "newer Meno" in refusal(server)
    assert contents(server.data_dir) == before


def test_bad_settings_are_named_at_start_also_from_a_windows_env_file(tmp_path, llm):
    (tmp_path / ".env").write_bytes(b"\xef\xbb\xbfMENO_CHAT_RATE=often\r\nMENO_INDEX=other\r\n")
    log = refusal(Server(tmp_path, llm, PORT="eighty", MENO_DATABASE_URL="mysql://elsewhere"))
    assert all(f"{name}: " in log for name in ("PORT", "MENO_CHAT_RATE", "MENO_INDEX", "MENO_DATABASE_URL"))

"""What an operator must fix is a `SetupError`. An outage is anything else, and no error holds a secret."""

import logging
import signal
import socket
import traceback
from dataclasses import replace

import psycopg
import pytest

from meno.core.errors import SetupError
from meno.indexes.choose import build_index
from meno.indexes.protocol import IndexBusyError
from meno.indexes.remote import IndexServerError
from meno.settings.stores import IndexChoice
from tests.support.daemons import ChromaServer, Postgres
from tests.support.indexes import entries, found, hurry, nearest, only
from tests.support.json_server import JsonServer

SECRET = "hunter2hunter2"
OVER_HTTP = ("chroma", "chroma-cloud", "qdrant", "dashvector")
OUTAGE = (IndexServerError, psycopg.OperationalError)


@pytest.fixture
def failure(tmp_path, caplog):
    """What opening an index at a loopback port raises, checked for secrets."""
    caplog.set_level(logging.INFO)

    def fail(kind, port, expected, timeout=20):
        scheme, path, key = ("postgresql", "/meno", None) if kind == "pgvector" else ("http", "", SECRET)
        url = f"{scheme}://meno:{SECRET}@127.0.0.1:{port}{path}"
        index = build_index(IndexChoice(kind=kind, directory=tmp_path, url=url, key=key, timeout=timeout))
        with pytest.raises(expected) as raised:
            index.open()
        index.close()
        told = [index.place, repr(raised.value), caplog.text, *traceback.format_exception(raised.value)]
        assert SECRET not in "".join(told)
        return str(raised.value)

    return fail


@pytest.fixture
def port():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield bound


@pytest.mark.parametrize("kind", [*OVER_HTTP, "pgvector"])
def test_a_server_that_is_down_or_hung_is_an_outage(kind, port, failure):
    assert "refused" in failure(kind, port.getsockname()[1], OUTAGE)
    port.listen()
    words = failure(kind, port.getsockname()[1], OUTAGE, timeout=0.1)
    assert "no answer within 0.1 s" in words or "timeout expired" in words


@pytest.mark.parametrize("kind", OVER_HTTP)
def test_a_failing_server_is_an_outage_and_a_strange_one_is_a_mistake(kind, failure):
    with JsonServer((503, {"message": f"no backend for {SECRET}"})) as server:
        assert "503" in failure(kind, server.port, IndexServerError)
        server.instead = 429, {}
        assert "fewer requests" in failure(kind, server.port, IndexBusyError)
        for server.instead in ((200, b"<html>Welcome</html>"), (404, {"detail": "Not found"}), (200, [])):
            assert "MENO_INDEX_URL" in failure(kind, server.port, SetupError)
        server.trickling = True
        assert "no answer within" in failure(kind, server.port, IndexServerError, timeout=0.1)


def test_a_web_server_is_not_taken_for_postgresql(chroma_server, failure):
    assert "does not answer as PostgreSQL" in failure("pgvector", chroma_server.port, SetupError)


@only("chroma-cloud", "qdrant-server", "dashvector")
def test_a_wrong_key_names_its_setting(open_index):
    with pytest.raises(SetupError, match="MENO_MIRROR_KEY") as refusal:
        open_index(key=SECRET, setting="MENO_MIRROR")
    assert SECRET not in repr(refusal.value)


@only("qdrant-server")
def test_qdrants_own_client_gives_up_too(open_index, qdrant_front, monkeypatch):
    index = open_index(timeout=2)
    monkeypatch.setattr(qdrant_front, "answer", lambda _: (qdrant_front.closing.wait(), (500, {}))[1])
    with pytest.raises(IndexServerError, match="Timeout"):
        found(index)


@pytest.mark.parametrize("daemon", [ChromaServer, Postgres])
def test_every_call_gives_up_on_a_frozen_server_and_works_after_its_restart(daemon, tmp_path):
    with daemon() as server:
        kind, url = (
            ("pgvector", server.new_database(pgvector=True)) if daemon is Postgres else ("chroma", server.url)
        )
        choice = IndexChoice(kind=kind, directory=tmp_path, url=url, timeout=20)
        index = build_index(choice)
        index.open()
        index.upsert(1, rows := entries(3))
        for call in (found, lambda one: one.check(), lambda one: one.upsert(1, rows)):
            hasty = build_index(its_own := replace(choice))
            hasty.open()
            hurry(its_own)
            server.signal(signal.SIGSTOP)
            with pytest.raises(OUTAGE, match="no answer within"):
                call(hasty)
            server.signal(signal.SIGCONT)
            hasty.close()
        server.kill()
        server.start()
        assert found(index) == nearest(rows, 3)
        index.close()

"""HTTP as a real server speaks it. `benchmarks/faults/slow_clients.py` has the stalls by the hundred."""

import asyncio
import json
import socket
from contextlib import ExitStack
from http.client import HTTPResponse

import psutil
import pytest
import requests
from werkzeug.exceptions import ServiceUnavailable

from meno.web.app import PAGES
from meno.web.front.lanes import Lane, open_lanes
from meno.web.front.worker import _SPARE_CONNECTIONS
from tests.support.daemons import Postgres
from tests.support.learner import Learner
from tests.support.scripted_llm import Reply
from tests.support.server import Server, eventually

JSON = "Content-Type: application/json"


@pytest.fixture(scope="module")
def server(tmp_path_factory, llm_server):
    """It has room for 16 connections beside those of its two replies."""
    few = "from meno.web.front import worker; worker._SPARE_CONNECTIONS = 16"
    settings = {"MENO_CLIENT_TIMEOUT": 1, "MENO_MAX_STREAMS": 2}
    server = Server(tmp_path_factory.mktemp("front"), llm_server, prelude=few, **settings).start()
    yield server
    server.stop()
    assert "Traceback" not in server.log and '"trace"' not in server.log


@pytest.fixture
def send(server):
    """Opens a connection and sends some text."""
    with ExitStack() as opened:

        def connect(text):
            client = opened.enter_context(socket.create_connection(("127.0.0.1", server.port), 30))
            client.sendall(text.encode())
            return client

        yield connect


@pytest.fixture
def credential(server):
    return f"Authorization: Bearer {Learner(server.url).token}"


def head(request, *headers):
    return "\r\n".join([f"{request} HTTP/1.1", "Host: meno", *headers, "", ""])


def answer(client):
    response = HTTPResponse(client)
    response.begin()
    return response


def first_status(client):
    return int(client.recv(12, socket.MSG_PEEK | socket.MSG_WAITALL)[9:])


def test_a_body_is_asked_for_only_if_it_will_be_taken(send, credential, llm):
    body = json.dumps({"message": "Why? " * 10, "padding": "x" * 100_000})
    expecting, length = "Expect: 100-continue", f"Content-Length: {len(body)}"
    for framing in (length, "Transfer-Encoding: chunked"):
        assert first_status(send(head("POST /api/chat", JSON, expecting, framing))) == 401
    assert first_status(send(head("POST /api/session", JSON, expecting, length))) == 413
    assert first_status(send(head("POST /api/nothing", JSON, expecting, length))) == 404
    too_long = "Content-Length: 99999999999"
    assert first_status(send(head("POST /api/import", JSON, expecting, credential, too_long))) == 413
    client = send(head("POST /api/chat", JSON, expecting, credential, length))
    assert first_status(client) == 100
    client.sendall(body.encode())
    assert json.load(answer(client))["reply"]


def test_a_stalled_body_is_told_why_and_a_stalled_head_is_closed(send):
    in_body = send(head("POST /api/session", JSON, "Content-Length: 9") + "{")
    in_second_head = send(head("GET /healthz"))
    answer(in_second_head).read()
    in_second_head.sendall(b"GET /hea")
    refusal = answer(in_body)
    assert refusal.status == 408 and "too slowly" in json.load(refusal)["detail"]
    assert in_body.recv(1) == in_second_head.recv(1) == b""


def test_a_malformed_chunk_after_a_refusal_only_closes_the_connection(send):
    client = send(head("POST /api/chat", JSON, "Transfer-Encoding: chunked"))
    assert json.load(answer(client))["status"] == 401
    client.sendall(b"many\r\n")
    assert client.recv(1) == b""


def test_head_sends_no_body_and_keeps_the_connection(send, credential):
    paths = ("/", "/healthz", "/api/export", "/api/nothing")
    heads = "".join(head(f"HEAD {path}", credential) for path in paths)
    text = send(heads + head("HEAD /healthz", "Connection: close")).makefile("rb").read()
    statuses = [part[:12] for part in text.removesuffix(b"\r\n\r\n").split(b"\r\n\r\n")]
    assert statuses == [b"HTTP/1.1 %d" % status for status in (200, 200, 200, 404, 200)]


def test_a_chunked_import_comes_back_whole_in_an_export(server):
    ada = Learner(server.url)
    records = [
        {"id": str(n), "question": "Why?", "answer": f"{n} " * 50_000, "stopped": True} for n in range(15)
    ]
    lines = (json.dumps(record).encode() + b"\n" for record in records)
    assert ada.request("POST", "/api/import", data=lines).json()["imported"] == len(records)
    exported = {exchange["id"]: exchange["answer"].strip() for exchange in ada.exchanges()}
    assert exported == {record["id"]: record["answer"].strip() for record in records}


@pytest.mark.parametrize(("accept", "kept"), [("text/event-stream", [True]), ("application/json", [])])
def test_hanging_up_ends_the_reply_and_keeps_only_what_was_seen(server, send, llm, accept, kept):
    llm.script(Reply("Never quite finished", hang_after=1))
    ada, body = Learner(server.url), '{"message": "Why?"}'
    headers = f"Authorization: Bearer {ada.token}", f"Accept: {accept}", f"Content-Length: {len(body)}"
    client = send(head("POST /api/chat", JSON, *headers) + body)
    eventually(lambda: llm.requests)
    eventually(lambda: not kept or b"event: delta" in client.recv(9999, socket.MSG_PEEK))
    client.close()
    eventually(lambda: not server.stats()["replies"]["in_progress"])
    assert [exchange["stopped"] for exchange in ada.exchanges()] == kept


def test_a_silent_model_and_a_pause_between_requests_are_not_the_clients_delay(server, send, credential, llm):
    llm.script(Reply("Take time", delay=1.2))
    idle, body = send(head("GET /healthz")), '{"message": "Why?"}'
    answer(idle).read()
    asking = send(head("POST /api/chat", JSON, credential, f"Content-Length: {len(body)}") + body)
    assert json.load(answer(asking))["reply"] == "Take time"
    idle.sendall(head("GET /healthz").encode())
    assert answer(idle).status == 200


@pytest.mark.parametrize(
    ("text", "status"),
    [
        (head("GET /healthz", "Cookie: " + "a" * 30_000), 200),
        (head("GET /healthz", "Cookie: " + "a" * 34_000)[:-4], 431),
        (head("GET /healthz", *["A: b"] * 101), 431),
        (head("GET http://meno/healthz"), 200),
        (head("GET http://[/healthz"), 400),
        (head("GET /%ff%00"), 404),
        (head("POST /api/session", "Content-Length: 5", "Transfer-Encoding: chunked") + "0\r\n\r\n", 400),
        (head("POST /api/session", "Transfer-Encoding: chunked") + "many\r\n", 400),
        (
            head("POST /api/session", JSON, "Connection: Upgrade", "Upgrade: h2c", "Content-Length: 2")
            + "{}",
            200,
        ),
        ("GET /healthz HTTP/1.0\r\n\r\n", 200),
        ("nonsense\r\n\r\n", 400),
    ],
    ids=range(11),
)
def test_an_unusual_request_gets_its_status(send, text, status):
    assert first_status(send(text)) == status


def test_requests_that_are_sent_together_are_answered_in_order(send):
    client = send(head("GET /healthz") + head("GET /api/me", "Connection: close"))
    text = client.makefile("rb").read()
    assert text.index(b"HTTP/1.1 200") < text.index(b"HTTP/1.1 401")


def test_a_proxy_on_this_machine_is_believed_about_https_but_no_header_with_underscores(send):
    for name, secure in (("X-Forwarded-Proto", True), ("X_Forwarded_Proto", False)):
        cookie = answer(send(head("POST /api/session", f"{name}: https"))).headers["Set-Cookie"]
        assert ("Secure" in cookie) == secure


def test_a_file_is_sent_whole_or_in_part(server):
    file = max((PAGES / "static").rglob("*.js"), key=lambda path: path.stat().st_size)
    address = f"{server.url}/{file.relative_to(PAGES)}"
    assert requests.get(address, timeout=30).content == file.read_bytes()
    assert (
        requests.get(address, headers={"Range": "bytes=5-9"}, timeout=30).content == file.read_bytes()[5:10]
    )
    assert int(requests.head(address, timeout=30).headers["Content-Length"]) == file.stat().st_size


def test_a_full_server_drops_the_longest_silent_client_and_never_a_reply(server, send, llm):
    llm.script(Reply("Never finished", hang_after=1))
    ada = Learner(server.url)
    with ada.open_stream("Why?", stream=True, choices={"request_id": "kept"}) as reply:
        idle = []
        for _ in range(20):
            idle.append(send(head("GET /healthz")))
            assert answer(idle[-1]).read()
        assert idle[0].recv(1) == b""
        ada.post("/api/chat/stop", 204, request_id="kept")
        assert "event: done" in reply.text


def test_a_health_check_on_every_connection_fails_none():
    async def flood():
        lane = open_lanes(streams := 2000)["health"]

        async def check():
            place = await lane.enter()
            await asyncio.sleep(0)
            place.leave()
            return True

        return await asyncio.gather(*(check() for _ in range(streams + _SPARE_CONNECTIONS)))

    assert all(asyncio.run(flood()))


def test_a_lane_queues_a_few_refuses_the_rest_and_loses_no_place():
    async def crowd():
        lane = Lane(at_once=1, most=3, wait_seconds=0.05)
        first = await lane.enter()
        first.step_aside()
        second = await lane.enter()
        too_late, too_many = asyncio.create_task(lane.enter()), asyncio.create_task(lane.enter())
        for refused in asyncio.as_completed([too_late, too_many]):
            with pytest.raises(ServiceUnavailable):
                await refused
        first.leave()
        with pytest.raises(ServiceUnavailable):
            await lane.enter()
        second.leave()
        for _ in range(3):
            (await lane.enter()).step_aside()

    asyncio.run(crowd())


def test_a_paced_lane_starts_four_and_more_only_when_those_take_long():
    async def crowd():
        lane = Lane(at_once=6, most=9, wait_seconds=30, paced=True)
        entering = [asyncio.create_task(lane.enter()) for _ in range(7)]
        await asyncio.sleep(0)
        assert [one.done() for one in entering] == [True] * 4 + [False] * 3
        await entering[5]
        assert not entering[6].done()
        entering[0].result().leave()
        await entering[6]

    asyncio.run(crowd())


def test_a_worker_that_starts_while_postgresql_is_down_waits_for_it(start_server, tmp_path, llm):
    with Postgres() as postgres:
        settings = {"MENO_DATABASE_URL": postgres.new_database(pgvector=True), "MENO_INDEX": "pgvector"}
        server = start_server(**settings)
        ada = Learner(server.url)
        postgres.kill()
        psutil.Process(server.process.pid).children()[0].kill()
        eventually(lambda: "until this worker can start" in server.log)
        refused = requests.get(f"{server.url}/healthz", timeout=30)
        assert refused.status_code == 503 and refused.headers["Retry-After"]

        first_start = Server(tmp_path, llm, **settings)
        assert first_start.launch().wait(60) != 0 and "PostgreSQL is running" in first_start.log

        postgres.start()
        eventually(server.answers)
        assert ada.chat("Why?")["reply"]

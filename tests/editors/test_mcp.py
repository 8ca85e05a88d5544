"""The MCP server, through the official client on both transports and through raw calls."""

import asyncio
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from meno.web.app import create_app
from meno.web.cookies import SESSION
from tests.support.learner import Learner, document
from tests.support.server import clean_environment
from tests.support.tokens import new_account, with_scopes

pytestmark = pytest.mark.sqlite_only

EXCHANGE = {
    "question": "Why does the borrow checker reject größe?",
    "answer": "It moved.",
    "language": "Rust",
}


@asynccontextmanager
async def over_http(learner, mode="auto"):
    # As a proxy passes a request on.
    headers = {"Authorization": f"Bearer {learner.token}", "Host": "meno.example.org"}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=60) as http,
        Client(streamable_http_client(f"{learner.target}/mcp", http_client=http), mode=mode) as client,
    ):
        yield client


async def use_every_tool(client, account):
    tools = {tool.name: tool.annotations.read_only_hint for tool in (await client.list_tools()).tools}
    assert tools == {"search_memories": True, "read_brief": True, "store_exchange": False, "add_note": False}

    async def call(name, **arguments):
        result = await client.call_tool(name, arguments)
        assert not result.is_error, result.content
        assert json.loads(result.content[0].text) == result.structured_content
        return result.structured_content

    stored = await call("store_exchange", **EXCHANGE)
    assert account.get(f"/api/memories/{stored['id']}")["language"] == "rust"
    [found] = (await call("search_memories", query="ownership error"))["memories"]
    assert (found["id"], found["question"]) == (stored["id"], EXCHANGE["question"])
    assert await call("search_memories", query="ownership error", language="go") == {"memories": []}
    await call("add_note", text="My name is Al")
    assert (await call("add_note", text="My name is Bo"))["replaced"] == ["My name is Al"]
    assert "My name is Bo" in (await call("read_brief", language="rust"))["brief"]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_official_client_uses_every_tool_over_http_and_an_outsider_sees_nothing(live_server, mode):
    account = new_account(live_server.url)

    async def session():
        async with over_http(with_scopes(account, "write"), mode) as client:
            await use_every_tool(client, account)
            account.delete(f"/api/account/tokens/{account.get('/api/account/tokens')['tokens'][0]['id']}")
            with pytest.raises(MCPError, match="revoked"):
                await client.call_tool("read_brief")
        async with over_http(Learner(live_server.url), mode) as outsider:
            found = await outsider.call_tool("search_memories", {"query": EXCHANGE["question"]})
            assert found.structured_content == {"memories": []}
            assert "Bo" not in (await outsider.call_tool("read_brief")).structured_content["brief"]

    asyncio.run(session())


def test_the_command_serves_stdio_from_a_folder_that_is_not_menos(live_server, tmp_path):
    account = new_account(live_server.url)
    (tmp_path / ".env").write_text("PORT=not a number\n")
    heavy = {"sqlalchemy", "chromadb", "onnxruntime", "flask", "numpy"}
    # An import of any of these then fails.
    program = f"import sys; sys.modules.update(dict.fromkeys({heavy})); from meno.cli import main; main()"
    env = clean_environment(MENO_URL=f"{live_server.url}/mcp", MENO_TOKEN=with_scopes(account, "write").token)
    command = StdioServerParameters(
        command=sys.executable, args=["-c", program, "mcp"], env=env, cwd=tmp_path
    )
    stray = []

    async def note_stray(message):
        stray.append(message)

    async def session():
        async with Client(command, message_handler=note_stray) as client:
            await use_every_tool(client, account)
            account.delete(f"/api/account/tokens/{account.get('/api/account/tokens')['tokens'][0]['id']}")
            refused = await client.call_tool("read_brief")
            assert refused.is_error and "revoked" in refused.content[0].text

    asyncio.run(session())
    assert (stray, [path.name for path in tmp_path.iterdir()]) == ([], [".env"])


@pytest.mark.parametrize(
    ("env", "named"),
    [
        ({"MENO_TOKEN": "t"}, "MENO_URL"),
        ({"MENO_URL": "https://meno.invalid"}, "MENO_TOKEN"),
        ({"MENO_URL": "meno.invalid", "MENO_TOKEN": "t"}, "address must look like"),
        ({"MENO_URL": "https://meno.invalid", "MENO_TOKEN": "“t”"}, "not a Meno token"),
    ],
)
def test_the_command_says_what_it_lacks(command, env, named):
    result = command("mcp", **env)
    assert (result.exit_code, result.stdout) == (2, "") and named in result.stderr


def message(name, **arguments):
    return {
        "jsonrpc": "2.0",
        "id": 7,
        "method": "tools/call",
        "params": {"name": name, "arguments": arguments},
    }


def raw_call(learner, name, **arguments):
    """As a client of 2025 makes it, with no handshake and no version."""
    headers = {"Accept": "application/json, text/event-stream"}
    return document(learner.request("POST", "/mcp", headers, json=message(name, **arguments)))["result"]


def fault(learner, name, **arguments):
    result = raw_call(learner, name, **arguments)
    assert result["isError"]
    return result["content"][0]["text"]


def test_only_a_bearer_token_gets_in(app, ada):
    browser = app.test_client()
    browser.set_cookie(SESSION, ada.token)
    for client, headers in (
        (app.test_client(), {}),
        (browser, {}),
        (browser, {"Authorization": "Bearer no"}),
    ):
        response = client.post("/mcp", json=message("read_brief"), headers=headers)
        assert (response.status_code, response.headers["WWW-Authenticate"]) == (401, "Bearer")
        assert "account page" in response.json["error"]["message"]
    elsewhere = {"Origin": "https://elsewhere.example"}
    assert ada.request("POST", "/mcp", elsewhere, json=message("read_brief")).status_code == 403
    assert [ada.request(method, "/mcp").status_code for method in ("GET", "DELETE")] == [405, 405]


def test_a_read_only_token_reads_and_is_told_why_it_cannot_write(app):
    account = new_account(app)
    reader = with_scopes(account, "read")
    account.post("/api/memories", 201, **EXCHANGE | {"answer": "It moved. " * 1000})
    [found] = raw_call(reader, "search_memories", query="borrowing")["structuredContent"]["memories"]
    assert found["answer"].endswith("… [7,000 more characters]")
    assert "scope “write”" in fault(reader, "store_exchange", **EXCHANGE)
    assert "scope “write”" in fault(reader, "add_note", text="I use vim")
    assert (len(account.exchanges()), account.get("/api/notes")["notes"]) == (1, [])


def test_bad_input_is_named_and_nothing_is_stored(ada):
    assert fault(ada, "store_exchange", question="Why?").startswith("answer: ")
    assert fault(ada, "add_note", text="x" * 501).startswith("text: ")
    assert fault(ada, "search_memories", query="q", learner_id="x").startswith("learner_id: ")
    assert "search_memories" in ada.post("/mcp", **message("erase"))["error"]["message"]
    for body, status in (
        ("{", 400),
        ("[]", 400),
        ("[" + "{}," * 30_000 + "{}]", 400),
        (" " * (5 << 20), 413),
    ):
        refusal = ada.request("POST", "/mcp", data=body, content_type="application/json")
        assert document(refusal, status)["error"]["message"]
    assert not ada.get("/api/me")["has_history"]


def test_blank_arguments_and_half_an_emoji_are_taken_as_meant(ada):
    raw_call(ada, "store_exchange", question="Why is \ud83d cut off?", answer="UTF-16.", language="")
    found = raw_call(ada, "search_memories", query="cut off", language="", limit=None)["structuredContent"]
    assert [memory["question"] for memory in found["memories"]] == ["Why is \ufffd cut off?"]


def test_a_call_counts_once_toward_the_learners_rate(open_service):
    app = create_app(open_service(rate_limits=True, learner_rate="3/hour"))
    ada = Learner(app)
    assert not any(raw_call(ada, "read_brief")["isError"] for _ in range(3))
    refused = ada.request("POST", "/mcp", json=message("read_brief"))
    assert "Too many requests" in document(refused, 429)["error"]["message"]
    assert int(refused.headers["Retry-After"]) > 0
    ada.get("/api/notes", 429)
    assert not raw_call(Learner(app), "read_brief")["isError"]


def test_quotas_hold_and_a_learner_whose_storage_is_full_can_still_search(open_service):
    service = open_service(rate_limits=True, learner_storage_mb=1, learner_daily_passages=50)
    ada = Learner(create_app(service))
    raw_call(ada, "store_exchange", **EXCHANGE)
    assert ada.get("/api/me/quotas")["embedding"]["used"] > 0
    ada.remember(*({"question": f"Why {n}?", "answer": " " * 190_000} for n in range(6)))
    assert fault(ada, "add_note", text="I use vim") == ada.post("/api/notes", 429, text="I use vim")["detail"]
    assert raw_call(ada, "search_memories", query="borrowing")["structuredContent"]["memories"]
    service.learner_quotas.charge(ada.id, "embedding", 50)
    assert (
        fault(ada, "search_memories", query="x") == ada.post("/api/memories/search", 429, query="x")["detail"]
    )


def test_more_calls_than_a_lane_has_threads_each_get_their_own_learners_answer(live_server):
    learners = {name: Learner(live_server.url) for name in ("Ada", "Grace")}
    for name, learner in learners.items():
        raw_call(learner, "add_note", text=f"My name is {name}")

    def names_in_brief(name):
        brief = raw_call(learners[name], "read_brief")["structuredContent"]["brief"]
        return [one for one in learners if one in brief]

    with ThreadPoolExecutor(24) as threads:
        assert list(threads.map(names_in_brief, [*learners] * 12)) == [["Ada"], ["Grace"]] * 12


def test_the_server_does_not_load_the_sdk_until_it_is_used():
    check = "import sys, meno.cli, meno.web.app, meno.web.front.bridge; sys.exit('mcp' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], env=clean_environment()).returncode == 0

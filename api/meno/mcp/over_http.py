"""Answers one request of MCP's streamable HTTP on the calling thread, for a WSGI app.

The SDK speaks only ASGI. No state outlives a request, so each gets an event loop and a server of its own,
and nothing has to be started, shared between learners or stopped.
"""

import asyncio
from collections.abc import Iterable
from contextlib import closing
from contextvars import Context
from wsgiref.types import WSGIApplication

import httpx2
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from meno.api_client import ApiClient, Document
from meno.mcp.server import Ask, server_for

# Neither transport here opens a connection, so this name is never looked up.
_IN_PROCESS = "http://meno.invalid"
_PASSED_ON = ("accept", "content-type", "mcp-")


async def _answer(ask: Ask, headers: list[tuple[bytes, bytes]], body: bytes) -> httpx2.Response:
    # With no `security_settings` any Host is served. Meno has checked the origin and the token already.
    manager = StreamableHTTPSessionManager(server_for(ask), json_response=True, stateless=True)
    async with manager.run():
        request = httpx2.Request("POST", _IN_PROCESS, headers=headers, content=body)
        # HTTP's meaning of no such header, which the SDK would refuse.
        request.headers.setdefault("Accept", "*/*")
        response = await httpx2.ASGITransport(manager.handle_request).handle_async_request(request)
        await response.aread()
    return response


def answer(
    app: WSGIApplication, token: str, headers: Iterable[tuple[str, str]], body: bytes
) -> httpx2.Response:
    """A tool calls `app` directly, on this thread, so it never waits for a place that its caller holds."""
    passed = [
        (name.encode(), value.encode("latin-1"))
        for name, value in headers
        if name.lower().startswith(_PASSED_ON)
    ]
    with closing(ApiClient(_IN_PROCESS, token, httpx2.WSGITransport(app))) as api:

        async def ask(method: str, path: str, fields: Document) -> Document:
            # In an empty context, or the app would take it for part of the request that is under way.
            return Context().run(api.request, method, path, fields)

        return asyncio.run(_answer(ask, passed, body))

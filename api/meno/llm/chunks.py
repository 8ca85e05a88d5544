"""Reads the chunks of a reply in OpenAI's format.

The SDK's own stream ends alike whether or not `[DONE]` came, so its HTTP library reads the events instead.
"""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import suppress
from typing import Any

import httpx2

# A connection is used again only if its body was read to the end, but some servers never end theirs.
_END_OF_BODY_SECONDS = 0.1


async def _terminated(response: httpx2.Response) -> AsyncGenerator[bytes]:
    """An event with no blank line after it would be dropped, and some servers end on one."""
    async for data in response.aiter_bytes():
        yield data
    yield b"\n\n"


def _error_of(event: httpx2.ServerSentEvent) -> object:
    with suppress(ValueError):
        return event.json() or event.event
    return event.data or event.event


async def read_chunks(response: httpx2.Response) -> AsyncGenerator[Any]:
    """Ends with None if the server said that it was done."""
    if response.headers.get("content-type", "").startswith("application/json"):
        # Under HTTP 200, some servers send an error, or the whole reply, as one JSON object.
        await response.aread()
        with suppress(ValueError):
            yield response.json()
            yield None
            return
    # Whatever type the server has given them, these are events.
    headers = {"Content-Type": "text/event-stream"}
    retyped = httpx2.Response(200, headers=headers, content=_terminated(response), request=response.request)
    # One iterator to the end: one that is dropped closes the body under whoever still reads it.
    events = aiter(httpx2.EventSource(retyped))
    async for event in events:
        if event.data.startswith("[DONE]"):
            yield None
            break
        if event.event == "error":
            yield {"error": _error_of(event)}
        elif event.data.strip() and event.event != "ping":
            yield event.json()
    with suppress(TimeoutError, httpx2.RequestError):
        async with asyncio.timeout(_END_OF_BODY_SECONDS):
            async for _ in events:
                pass

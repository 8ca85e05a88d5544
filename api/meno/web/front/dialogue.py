"""Reads a request's body from a client, and writes the server's own refusals, in ASGI's terms."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from werkzeug.exceptions import ClientDisconnected, RequestTimeout

from meno.web.failures import failure_for
from meno.web.front.spool import Spool

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
Headers = list[tuple[bytes, bytes]]

# A tenth of the slowest mobile connection.
_LEAST_BYTES_A_SECOND = 1024
# A refused client that has been silent this long is not still sending.
_LINGER_SECONDS = 2


class Dialogue:
    """One request and its response."""

    def __init__(self, scope: Message, receive: Receive, send: Send, timeout: float) -> None:
        self._receive, self._send, self._timeout = receive, send, timeout
        headers = dict(scope["headers"])
        # None for a chunked body.
        self.length = None if b"transfer-encoding" in headers else int(headers.get(b"content-length", 0))
        self.has_unread_body = self.length != 0
        self.has_started = False

    async def read_body(self, spool: Spool, most: int) -> int:
        """Returns how much was read, which is more than `most` if it stopped there."""
        size = due = 0
        try:
            async with asyncio.timeout(None) as deadline:
                while self.has_unread_body and size <= most:
                    # A head start earns no credit: each stretch has the same time.
                    if size >= due:
                        due = size + int(_LEAST_BYTES_A_SECOND * self._timeout)
                        deadline.reschedule(asyncio.get_running_loop().time() + self._timeout)
                    message = await self._receive()
                    if message["type"] == "http.disconnect":
                        raise ClientDisconnected
                    self.has_unread_body = message["more_body"]
                    size += len(message["body"])
                    spool.put(message.pop("body"))
        except TimeoutError:
            self._timeout = 0
            raise RequestTimeout("body: it came too slowly, at under 1 KiB a second.") from None
        return size

    async def until_client_leaves(self) -> None:
        while (await self._receive())["type"] != "http.disconnect":
            pass

    async def start(self, status: int, headers: Headers, *, close: bool = False) -> None:
        self.has_started = True
        closing = [(b"Connection", b"close")] if close or self.has_unread_body else []
        await self._send({"type": "http.response.start", "status": status, "headers": headers + closing})

    async def write(self, data: bytes) -> None:
        """Waits while the client has not taken the piece before."""
        await self._send({"type": "http.response.body", "body": data, "more_body": True})

    async def finish(self) -> None:
        # Closing on a client that is still sending would reset the connection before it read the refusal.
        with suppress(TimeoutError):
            async with asyncio.timeout(self._timeout):
                while self.has_unread_body:
                    async with asyncio.timeout(_LINGER_SECONDS):
                        self.has_unread_body = (await self._receive()).get("more_body", False)
        await self._send({"type": "http.response.body"})

    async def refuse(self, error: Exception, *, close: bool = False) -> None:
        failure = failure_for(error)
        body = json.dumps(failure).encode()
        headers = {
            "Content-Type": "application/problem+json",
            "Content-Length": len(body),
            "Cache-Control": "no-store",
            "X-Content-Type-Options": "nosniff",
            **({"Retry-After": failure["retry_after"]} if "retry_after" in failure else {}),
        }
        encoded = [(name.encode(), str(value).encode()) for name, value in headers.items()]
        await self.start(failure["status"], encoded, close=close)
        await self.write(body)
        await self.finish()

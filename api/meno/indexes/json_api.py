"""JSON over HTTP, with a time limit on every call and no retries."""

import json
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import httpx

from meno.indexes.protocol import IndexBusyError
from meno.indexes.remote import Address, IndexServerError

_LONGEST_MESSAGE = 200


@dataclass(frozen=True)
class Reply:
    status: int
    # None if it was not JSON.
    body: Any

    def field(self, name: str) -> Any:
        return self.body.get(name) if isinstance(self.body, dict) else None


class JsonApi:
    def __init__(self, address: Address, key_header: str, key: str | None) -> None:
        self._address = address
        self._headers = {"content-type": "application/json"} | ({key_header: key} if key else {})
        self._secrets = [secret for secret in (key, *(address.login or ())[1:]) if secret]
        self._client: httpx.Client | None = None

    def open(self) -> None:
        self._client = self._client or httpx.Client(headers=self._headers, auth=self._address.login)

    def close(self) -> None:
        client, self._client = self._client, None
        if client:
            client.close()

    def failure(self, problem: object) -> IndexServerError:
        """A server may quote the key that it was sent."""
        words = str(problem)
        for secret in self._secrets:
            words = words.replace(secret, "***")
        return IndexServerError(f"{self._address.place}: {words[:_LONGEST_MESSAGE]}")

    def call(self, method: str, path: str, body: Mapping[str, Any] | None, timeout: float) -> Reply:
        """Raises for trouble that may pass. Any other status is for the caller to read."""
        if (client := self._client) is None:
            raise self.failure("the index is closed")
        content = None if body is None else json.dumps(body, separators=(",", ":"))
        deadline, received = time.monotonic() + timeout, bytearray()
        try:
            url = self._address.origin + path
            with client.stream(method, url, content=content, timeout=timeout) as response:
                for piece in response.iter_bytes():
                    received += piece
                    # The library's own limit starts again with each piece.
                    if time.monotonic() > deadline:
                        raise httpx.ReadTimeout("")
        except httpx.TimeoutException:
            raise self.failure(f"no answer within {timeout:g} s") from None
        except httpx.HTTPError as error:
            raise self.failure(f"{type(error).__name__}: {error}") from None
        reply = Reply(response.status_code, None)
        with suppress(ValueError):
            reply = Reply(response.status_code, json.loads(received))
        if reply.status == 429:
            raise IndexBusyError(f"{self._address.place} asks for fewer requests")
        if reply.status == 408 or reply.status >= 500:
            raise self.failure(f"status {reply.status}: {reply.field('message') or 'no reason given'}")
        return reply

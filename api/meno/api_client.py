"""A small client of Meno's HTTP API, for one learner. The MCP tools and the LangGraph store are built on it."""

import json
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

import httpx2

Document = dict[str, Any]

# A request may wait 30 s for its turn on a busy server.
TIMEOUT_SECONDS = 60


class ApiError(Exception):
    """Meno refused a request, or gave no answer to it. The message says why."""

    def __init__(self, message: str, status: int | None = None, retry_after: int | None = None) -> None:
        super().__init__(message)
        # The HTTP status of Meno's refusal. None if no Meno answered.
        self.status = status
        # Seconds until a rate limit or a quota lets the request through.
        self.retry_after = retry_after


def _checked_address(url: str) -> str:
    """People also paste the address that they gave their editor, which ends in /mcp."""
    address = url.strip().rstrip("/").removesuffix("/mcp")
    parts = urlsplit(address)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.query or parts.fragment:
        raise ValueError("Meno's address must look like https://meno.example.org.")
    return address


def _checked_token(token: str) -> str:
    token = token.strip().removeprefix("Bearer ")
    if not (token and token.isascii() and token.isprintable()):
        raise ValueError("That is not a Meno token. Make one on the account page.")
    return token


class ApiClient:
    """Threads may share one."""

    def __init__(self, url: str, token: str, transport: httpx2.BaseTransport | None = None) -> None:
        headers = {"Authorization": f"Bearer {_checked_token(token)}", "Content-Type": "application/json"}
        try:
            self._http = httpx2.Client(
                base_url=_checked_address(url), headers=headers, timeout=TIMEOUT_SECONDS, transport=transport
            )
        except httpx2.InvalidURL as error:
            raise ValueError(f"Meno's address is malformed: {error}") from None
        self._host = self._http.base_url.netloc.decode()

    def request(self, method: str, path: str, fields: Mapping[str, Any] | None = None) -> Document:
        """`fields` are the query of a GET, and otherwise the body. Those that are None are left out."""
        given = {name: value for name, value in (fields or {}).items() if value is not None}
        try:
            if method == "GET":
                response = self._http.get(path, params=given)
            else:
                response = self._http.request(method, path, content=json.dumps(given) if given else None)
        except httpx2.HTTPError as error:
            raise ApiError(f"Meno at {self._host} did not answer: {error}") from error
        return self._document(response)

    def _document(self, response: httpx2.Response) -> Document:
        status, kind = response.status_code, response.headers.get("Content-Type", "").partition(";")[0]
        if status == 204:
            return {}
        if kind == "application/problem+json":
            failure = response.json()
            reason = "Meno does not know this token. It may have been revoked." if status == 401 else None
            raise ApiError(reason or failure["detail"], status, failure.get("retry_after"))
        if response.is_success and kind == "application/json":
            return dict(response.json())
        moved = f", which points to {response.headers['Location']}" if response.has_redirect_location else ""
        raise ApiError(f"{self._host} gave HTTP {status}{moved}, and no answer of Meno's. Check the address.")

    def close(self) -> None:
        self._http.close()

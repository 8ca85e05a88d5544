"""One database of a Chroma server, through its REST API.

Chroma's own HTTP client has no timeouts, reads `.env`, shares state within a process, and builds whatever
embedding function a stored collection names.
"""

import base64
from collections.abc import Iterator
from itertools import count
from typing import Any
from urllib.parse import quote

from meno.core.errors import SetupError
from meno.indexes import remote
from meno.indexes.json_api import JsonApi
from meno.indexes.protocol import IndexDamagedError
from meno.ledger.records import Vectors
from meno.settings.stores import IndexChoice

_ROOT = "/api/v2"
_COLLECTIONS_PER_PAGE = 100


class ChromaApi:
    def __init__(self, choice: IndexChoice, url: str, example: str) -> None:
        address = remote.address_of(choice, url, example)
        self._names = address.path.removeprefix(_ROOT).split("/")[1:]
        if len(self._names) not in (0, 2):
            raise remote.malformed_url(choice, example)
        self.place = address.place
        self._choice = choice
        self._http = JsonApi(address, "x-chroma-token", choice.key)
        self._database = ""
        self._takes_base64 = False
        self.batch_size = 1

    def _introduce(self, path: str, expected: str) -> Any:
        reply = self._http.call("GET", _ROOT + path, None, self._choice.timeout)
        if reply.status in (401, 403):
            raise remote.refused_key(self._choice, self.place)
        if reply.field("error") == "NotFoundError":
            raise SetupError(
                f"{self._choice.setting}_URL: {self.place} has no such tenant or database. "
                "Create it, or correct the URL's /TENANT/DATABASE."
            )
        if reply.field(expected) is None:
            raise remote.another_kind_of_server(self._choice, self.place, "Chroma 1.x")
        return reply.body

    def _names_from_key(self) -> list[str]:
        identity = self._introduce("/auth/identity", "tenant")
        names = [identity["tenant"], *set(identity.get("databases") or ())]
        if len(names) != 2 or "*" in names:
            raise SetupError(
                f"{self._choice.setting}_URL: the key is not for one database alone. "
                f"Name one: {self.place}/TENANT/DATABASE"
            )
        return [quote(name, safe="") for name in names]

    def open(self) -> None:
        self._http.open()
        limits = self._introduce("/pre-flight-checks", "max_batch_size")
        self.batch_size = limits["max_batch_size"]
        self._takes_base64 = bool(limits.get("supports_base64_encoding"))
        tenant, database = self._names or self._names_from_key()
        self._database = f"/tenants/{tenant}/databases/{database}"
        self._introduce(self._database, "name")

    def close(self) -> None:
        self._http.close()

    def call(self, method: str, path: str, body: dict[str, Any] | None = None, *, quick: bool = False) -> Any:
        timeout = self._choice.timeout if quick else self._choice.write_timeout
        reply = self._http.call(method, _ROOT + self._database + path, body, timeout)
        if reply.status < 300 and reply.body is not None:
            return reply.body
        message = str(reply.field("message"))
        if reply.field("error") == "NotFoundError":
            raise remote.NotThereError(f"{self.place}: a collection is gone")
        if path.endswith("/add") and "expecting embedding with dimension" in message:
            raise IndexDamagedError("it holds vectors of another size than the model makes")
        raise self._http.failure(f"status {reply.status}: {message}")

    def collections(self) -> Iterator[dict[str, Any]]:
        for offset in count(0, _COLLECTIONS_PER_PAGE):
            page = self.call("GET", f"/collections?limit={_COLLECTIONS_PER_PAGE}&offset={offset}")
            yield from page
            if len(page) < _COLLECTIONS_PER_PAGE:
                return

    def packed(self, vector: Vectors) -> Any:
        """For a write. Base64 is a quarter of the size of decimals."""
        if self._takes_base64:
            return base64.b64encode(vector.astype("<f4").tobytes()).decode()
        return vector.tolist()

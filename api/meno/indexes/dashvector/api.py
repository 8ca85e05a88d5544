"""DashVector's REST API. A failure may be in the status, in the envelope, or in one document."""

import time
from collections.abc import Callable
from typing import Any

from meno.core.errors import SetupError
from meno.indexes import remote
from meno.indexes.json_api import JsonApi, Reply
from meno.indexes.protocol import IndexBusyError, IndexDamagedError
from meno.settings.stores import IndexChoice

_NO_COLLECTION, _NOT_READY, _RATE_LIMIT, _OTHER_SIZE, _BAD_ENDPOINT = -2021, -2030, -2034, -2019, -2952
_PASSING = (408, -998, -999, _NOT_READY, _RATE_LIMIT)
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.02, 0.5


class DashVectorApi:
    def __init__(self, choice: IndexChoice) -> None:
        # The console shows an endpoint without a scheme.
        url = choice.url if "://" in (choice.url or "") else f"https://{choice.url}"
        self._address = remote.address_of(choice, url or "", "https://ENDPOINT")
        self.place = self._address.place
        self._choice = choice
        self._http = JsonApi(self._address, "dashvector-auth-token", choice.key)

    def _send(self, method: str, path: str, body: dict[str, Any] | None, *, quick: bool) -> Reply:
        timeout = self._choice.timeout if quick else self._choice.write_timeout
        return self._http.call(method, f"{self._address.path}/v1/collections{path}", body, timeout)

    def _error(self, code: object, message: object) -> Exception:
        if code == _NO_COLLECTION:
            return remote.NotThereError(f"{self.place}: the collection is gone")
        if code in (_NOT_READY, _RATE_LIMIT):
            return IndexBusyError(f"{self.place} is not ready, or asks for fewer requests")
        if code == _OTHER_SIZE:
            return IndexDamagedError("it holds vectors of another size than the model makes")
        return self._http.failure(f"code {code}: {message}")

    def open(self) -> None:
        self._http.open()
        reply = self._send("GET", "", None, quick=True)
        code = reply.field("code")
        if reply.status in (401, 403):
            raise remote.refused_key(self._choice, self.place)
        if not isinstance(code, int) or code == _BAD_ENDPOINT:
            raise remote.another_kind_of_server(self._choice, self.place, "DashVector")
        if code in _PASSING:
            raise self._error(code, reply.field("message"))
        # The code for a wrong key is not documented, and this request has nothing else to get wrong.
        if code:
            refusal = self._error(code, reply.field("message"))
            raise SetupError(
                f"{self._choice.setting}_KEY: {refusal}. Check the key, and that it is this cluster's."
            )

    def close(self) -> None:
        self._http.close()

    def call(self, method: str, path: str, body: dict[str, Any] | None = None, *, quick: bool = False) -> Any:
        reply = self._send(method, path, body, quick=quick)
        if reply.status != 200 or reply.field("code") != 0:
            raise self._error(reply.field("code") or reply.status, reply.field("message"))
        return reply.field("output")

    def write(self, method: str, path: str, body: dict[str, Any]) -> None:
        for outcome in self.call(method, path, body) or ():
            if outcome["code"]:
                raise self._error(outcome["code"], outcome.get("message"))

    def wait_until(self, shown: Callable[[], object]) -> None:
        deadline, pause = time.monotonic() + self._choice.write_timeout, _FIRST_PAUSE_SECONDS
        while not shown():
            if time.monotonic() > deadline:
                raise IndexBusyError(
                    f"{self.place} does not show a change after {self._choice.write_timeout:g} s"
                )
            time.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)

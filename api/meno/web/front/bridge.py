"""The Flask app as an ASGI app.

The usual bridges (asgiref's, a2wsgi's) let the app's thread wait for the client. Here a request gets a thread
only when all of it has come, and gives it back without waiting for the response to be read.
"""

import asyncio
import logging
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from contextvars import Context
from io import BufferedReader
from typing import TypeVar
from wsgiref.types import WSGIEnvironment

from flask import Flask
from werkzeug.exceptions import ClientDisconnected, HTTPException, ServiceUnavailable

from meno.core.errors import StorageError
from meno.llm.protocol import ModelError
from meno.settings import Settings
from meno.web.admission import SMALL_BODY_BYTES, Allowance, allowance_for
from meno.web.context import require_learner
from meno.web.front.app_call import AppCall
from meno.web.front.dialogue import Dialogue, Message, Receive, Send
from meno.web.front.environ import environ_of
from meno.web.front.lanes import Lane, busy, open_lanes
from meno.web.front.spool import Room, Spool
from meno.web.protection import refuse_cross_site

log = logging.getLogger(__name__)

Result = TypeVar("Result")

# Of the larger JSON bodies whose requests are in the app. Parsed, each may take four times its size.
_PARSED_BYTES = 12 << 20
# At each of its steps the loop waits one switch interval for a busy thread, so a short one helps it. But every
# thread that waits also wakes that often: 500 of them at 1 ms left no CPU for work.
_FEW_THREADS, _SHORT_SWITCH_SECONDS, _LONG_SWITCH_SECONDS = 32, 0.0005, 0.005


class Bridge:
    def __init__(self, settings: Settings) -> None:
        # Until it is set, every request gets a 503.
        self.app: Flask | None = None
        self._settings = settings
        self._lanes = open_lanes(settings.max_streams)
        self._credential_checks = Lane(4, 512, 30)
        self._room = Room(max(settings.max_spool_mb, 2 * settings.max_import_mb) << 20)
        self._parsed_bytes = self._on_threads = 0
        # The lanes are the limit. A thread is started only when none is idle.
        most = sum(lane.most for lane in (*self._lanes.values(), self._credential_checks))
        self._threads = ThreadPoolExecutor(most, "request")

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        dialogue = Dialogue(scope, receive, send, self._settings.client_timeout)
        try:
            environ = environ_of(scope)
        except HTTPException as error:
            await dialogue.refuse(error, close=True)
            return
        try:
            with Spool(self._room) as response:
                call, running = await self._start(dialogue, environ, response)
                await call.relay(running, dialogue)
            # The thread may outlast its client, and a server that is stopping waits only for these calls.
            await asyncio.wait([running])
        except ClientDisconnected:
            return
        except (HTTPException, ModelError, StorageError) as error:
            log.info("%s: %s", "Cut off" if dialogue.has_started else "Refused", error)
            # Uvicorn closes the connection of a response that is left unfinished.
            if not dialogue.has_started:
                await dialogue.refuse(error)

    async def _start(
        self, dialogue: Dialogue, environ: WSGIEnvironment, response: Spool
    ) -> tuple[AppCall, "asyncio.Future[None]"]:
        if (app := self.app) is None:
            raise ServiceUnavailable("The server is waiting for its database. Try again shortly.")
        allowance = allowance_for(_endpoint(app, environ), self._settings)
        with ExitStack() as held:
            body = held.enter_context(Spool(self._room, is_body=True))
            parsed = 0
            if await self._wants_body(app, environ, dialogue.length, allowance):
                size = await dialogue.read_body(body, allowance.body_bytes)
                environ.pop("HTTP_TRANSFER_ENCODING", None)
                environ |= {"CONTENT_LENGTH": str(size), "wsgi.input": BufferedReader(body)}
                parsed = 0 if allowance.is_upload or size > allowance.body_bytes else size
            place = await self._lanes[allowance.lane].enter()
            held.callback(place.leave)
            held.enter_context(self._parsing(parsed))
            self._count_threads(1)
            held.callback(self._count_threads, -1)
            body.in_use = True
            call = AppCall(response, place.step_aside)
            running = self._on_thread(call.run, app, environ)
            until_done = held.pop_all()
            running.add_done_callback(lambda _: until_done.close())
            return call, running

    async def _wants_body(
        self, app: Flask, environ: WSGIEnvironment, length: int | None, allowance: Allowance
    ) -> bool:
        """If not, the app refuses the request from its headers, in its own words."""
        if (length or 0) > allowance.body_bytes:
            return False
        if (allowance.body_bytes if length is None else length) <= SMALL_BODY_BYTES:
            return True
        place = await self._credential_checks.enter()
        try:
            return await self._on_thread(_is_from_a_learner, app, environ)
        finally:
            place.leave()

    @contextmanager
    def _parsing(self, size: int) -> Iterator[None]:
        size = size if size > SMALL_BODY_BYTES else 0
        # Half of what is free, so that a few of the largest leave room for many of the usual.
        if size > (_PARSED_BYTES - self._parsed_bytes) / 2:
            raise busy()
        self._parsed_bytes += size
        try:
            yield
        finally:
            self._parsed_bytes -= size

    def _count_threads(self, change: int) -> None:
        self._on_threads += change
        are_few = self._on_threads <= _FEW_THREADS
        sys.setswitchinterval(_SHORT_SWITCH_SECONDS if are_few else _LONG_SWITCH_SECONDS)

    def _on_thread(
        self, work: Callable[[Flask, WSGIEnvironment], Result], app: Flask, environ: WSGIEnvironment
    ) -> "asyncio.Future[Result]":
        # A context of its own, so that no request's id is left on the thread for the next.
        return asyncio.get_running_loop().run_in_executor(self._threads, Context().run, work, app, environ)


def _endpoint(app: Flask, environ: WSGIEnvironment) -> str | None:
    with suppress(HTTPException):
        return str(app.url_map.bind_to_environ(environ).match()[0])
    return None


def _is_from_a_learner(app: Flask, environ: WSGIEnvironment) -> bool:
    with suppress(HTTPException), app.request_context(dict(environ)):
        refuse_cross_site()
        require_learner()
        return True
    return False

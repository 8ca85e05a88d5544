"""A gunicorn worker that serves an ASGI app with uvicorn.

Gunicorn's threaded worker reads and writes on the request's thread, and its ASGI worker has no deadline for
a head or for a response. Uvicorn lets a protocol be put around its own.
"""

import asyncio
import os
import resource
import signal
import socket
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any, cast

import uvicorn
import uvloop
from gunicorn.workers.base import Worker

from meno.settings import Settings
from meno.web.front.connection import MAX_HEAD_BYTES, PIECE_BYTES, Connections

# Longer than a proxy keeps an idle connection, so that the proxy is the one to close it.
_IDLE_SECONDS = 75
# Beyond one for each reply.
_SPARE_CONNECTIONS = 1000
# After draining, for stopped replies to be stored. A client that stalls is not waited for any longer.
_STOPPING_SECONDS = 3


@dataclass(frozen=True)
class Served:
    """What gunicorn's `load` gives this worker."""

    app: Callable[..., Any]
    settings: Settings
    # Called when the time for draining is up.
    stop_replies: Callable[[], None]


class _Uvicorn(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, worker: "FrontWorker") -> None:
        super().__init__(config)
        self._worker = worker

    def capture_signals(self) -> AbstractContextManager[None]:  # type: ignore[override]
        """The worker's own handlers stay."""
        return nullcontext()

    async def on_tick(self, counter: int) -> bool:
        self._worker.notify()
        return await super().on_tick(counter) or not self._worker.alive or self._worker.ppid != os.getppid()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        served: Served = self._worker.wsgi
        asyncio.get_running_loop().call_later(served.settings.drain_seconds, served.stop_replies)
        await super().shutdown(sockets)


class FrontWorker(Worker):  # type: ignore[misc]
    def run(self) -> None:
        served: Served = self.wsgi
        settings = served.settings
        # A connection may need a second descriptor, for its spool or for the model.
        files = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
        connections = Connections(
            min(settings.max_streams + _SPARE_CONNECTIONS, files // 2), settings.client_timeout
        )
        config = uvicorn.Config(
            served.app,
            interface="asgi3",
            http=cast(type[asyncio.Protocol], connections),
            ws="none",
            lifespan="off",
            log_config=None,
            # Its warnings are about clients' mistakes.
            log_level="error",
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=_IDLE_SECONDS,
            timeout_graceful_shutdown=settings.drain_seconds + _STOPPING_SECONDS,
            # `Connection` refuses a long head first.
            h11_max_incomplete_event_size=2 * MAX_HEAD_BYTES,
        )
        server = _Uvicorn(config, self)

        def quit_now(*_: object) -> None:
            server.should_exit = server.force_exit = True

        for number in (signal.SIGINT, signal.SIGQUIT):
            signal.signal(number, quit_now)
        listeners = [listener.sock for listener in self.sockets]
        for listener in listeners:
            # Connections inherit it. By default the kernel holds megabytes for each client that does not read.
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NOTSENT_LOWAT, PIECE_BYTES)
        uvloop.run(server.serve(listeners))

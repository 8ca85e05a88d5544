"""One call of the WSGI app. Its thread writes the response to a spool, and the event loop sends it on."""

import asyncio
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from typing import IO
from wsgiref.types import WSGIApplication, WSGIEnvironment

from werkzeug.wsgi import ClosingIterator, FileWrapper

from meno.web.client import ENVIRON_KEY, Client
from meno.web.front.connection import PIECE_BYTES
from meno.web.front.dialogue import Dialogue, Headers
from meno.web.front.spool import Spool


class AppCall:
    def __init__(self, spool: Spool, step_aside: Callable[[], None]) -> None:
        self._spool = spool
        self._loop = asyncio.get_running_loop()
        self._client = Client(lambda: self._on_loop(step_aside))
        self._status = 0
        self._headers: Headers = []
        self._is_stream = self._is_file = False
        # A file is its own spool: the event loop reads it as the client takes it.
        self._file: ClosingIterator | None = None
        self._news = asyncio.Event()

    def _on_loop(self, action: Callable[[], None]) -> None:
        # The loop is closed if the server has given up waiting for this thread.
        with suppress(RuntimeError):
            self._loop.call_soon_threadsafe(action)

    def _start_response(
        self, status: str, headers: list[tuple[str, str]], *_: object
    ) -> Callable[[bytes], None]:
        self._status = int(status.split()[0])
        # Uvicorn adds the date.
        self._headers = [
            (name.encode(), value.encode("latin-1")) for name, value in headers if name != "Date"
        ]
        self._is_stream = all(name.lower() != "content-length" for name, _ in headers)
        return self._write

    def _wrap_file(self, file: IO[bytes], block_size: int = 0) -> Iterable[bytes]:
        self._is_file = True
        return FileWrapper(file, PIECE_BYTES)

    def _write(self, data: bytes) -> None:
        self._spool.put(data)
        # Anything else goes when the thread has left its lane, so that the client's next request finds room.
        # News that is set is cleared before the spool is next read, so it covers this piece too.
        if self._is_stream and not self._news.is_set():
            self._on_loop(self._news.set)

    def run(self, app: WSGIApplication, environ: WSGIEnvironment) -> None:
        """On a thread, which never waits for the client."""
        environ |= {ENVIRON_KEY: self._client, "wsgi.file_wrapper": self._wrap_file}
        pieces = ClosingIterator(app(environ, self._start_response))
        if self._is_file:
            self._file = pieces
            return
        with closing(pieces):
            for piece in pieces:
                if self._client.left.is_set():
                    return
                self._write(piece)

    def _leave(self, *_: object) -> None:
        self._client.left.set()
        self._news.set()

    def _next_piece(self) -> bytes:
        return next(self._file, b"") if self._file else self._spool.take(PIECE_BYTES)

    def _close(self, running: "asyncio.Future[None]") -> None:
        # Marks a failure as seen. With the client gone, it is only that of writing to a closed spool.
        running.exception()
        if self._file:
            self._file.close()

    async def relay(self, running: "asyncio.Future[None]", dialogue: Dialogue) -> None:
        """If the app fails midway, so does this, and the client sees a response that was cut off."""
        running.add_done_callback(lambda _: self._news.set())
        # Listening would ask for a body that has been refused.
        watching = None if dialogue.has_unread_body else asyncio.create_task(dialogue.until_client_leaves())
        if watching:
            watching.add_done_callback(self._leave)
        try:
            await self._news.wait()
            if running.done() and not self._is_stream:
                running.result()
            if not self._client.left.is_set():
                await dialogue.start(self._status, self._headers)
                await self._send_body(running, dialogue)
        finally:
            self._leave()
            if watching:
                watching.cancel()
            running.add_done_callback(self._close)

    async def _send_body(self, running: "asyncio.Future[None]", dialogue: Dialogue) -> None:
        while not self._client.left.is_set():
            self._news.clear()
            if piece := self._next_piece():
                await dialogue.write(piece)
                if len(piece) == PIECE_BYTES:
                    # A fast reader of something large must not have the loop to itself.
                    await asyncio.sleep(0)
            elif running.done():
                running.result()
                await dialogue.finish()
                return
            else:
                await self._news.wait()

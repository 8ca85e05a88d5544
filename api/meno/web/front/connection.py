"""Deadlines and limits around uvicorn's HTTP/1.1, which itself times only the pause between requests."""

import asyncio
import socket
import struct
from typing import Any, cast

import h11
from uvicorn.protocols.http.h11_impl import H11Protocol

# nginx's own limits, so that nothing which it lets through is refused here.
MAX_HEAD_BYTES = 32 << 10
MAX_HEADERS = 100
# The most that is read or sent at once. Each piece sent must be taken within the client's timeout.
PIECE_BYTES = 32 << 10
# A head is read in small pieces, because thousands of tiny headers would take megabytes once parsed.
_HEAD_PIECE_BYTES = 2 << 10
# Of further requests that are sent before the answer to the first.
_PIPELINED_BYTES = 8 << 10
_RESET_ON_CLOSE = struct.pack("ii", 1, 0)
_HEAD_TOO_LARGE = (
    b"HTTP/1.1 431 Request Header Fields Too Large\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"
)


class Connections:
    """Uvicorn calls it for each new connection's protocol."""

    def __init__(self, most: int, timeout: float) -> None:
        self.timeout = timeout
        # Shared, since each read is copied out before the next.
        self.buffer = memoryview(bytearray(PIECE_BYTES))
        self._most = most
        # In the order in which they were last heard from.
        self._open: dict[Connection, None] = {}

    def __call__(self, **arguments: Any) -> "Connection":
        return Connection(H11Protocol(**arguments), self)

    def add(self, connection: "Connection") -> None:
        """When full, the longest silent of those that keep the server waiting makes room."""
        self._open[connection] = None
        if len(self._open) > self._most:
            next(one for one in self._open if one.is_awaited).drop()

    def heard_from(self, connection: "Connection") -> None:
        self.remove(connection)
        self._open[connection] = None

    def remove(self, connection: "Connection") -> None:
        self._open.pop(connection, None)


class Connection(asyncio.BufferedProtocol):
    def __init__(self, http: H11Protocol, connections: Connections) -> None:
        self._http, self._connections = http, connections
        self._head_bytes = self._head_lines = 0
        self._deadlines: dict[str, asyncio.TimerHandle] = {}

    @property
    def _awaits_head(self) -> bool:
        return self._http.conn.their_state is h11.IDLE

    @property
    def is_awaited(self) -> bool:
        """It is the client's turn, to send or to read."""
        return self._http.conn.their_state in (h11.IDLE, h11.SEND_BODY) or "send" in self._deadlines

    def _start_deadline(self, name: str) -> None:
        if name not in self._deadlines:
            self._deadlines[name] = self._http.loop.call_later(self._connections.timeout, self.drop)

    def _end_deadline(self, name: str) -> None:
        if timer := self._deadlines.pop(name, None):
            timer.cancel()

    def drop(self) -> None:
        self._connections.remove(self)
        if "send" in self._deadlines:
            # Otherwise the kernel would go on holding what is unsent.
            self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, _RESET_ON_CLOSE)
        self._http.transport.abort()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        transport = cast(asyncio.Transport, transport)
        self._socket = transport.get_extra_info("socket")
        # Any byte that the kernel has not taken starts the deadline for sending.
        transport.set_write_buffer_limits(0)
        self._http.connection_made(transport)
        self._start_deadline("head")
        self._connections.add(self)

    def get_buffer(self, sizehint: int) -> memoryview:
        in_body = self._http.conn.their_state is h11.SEND_BODY
        return self._connections.buffer[: PIECE_BYTES if in_body else _HEAD_PIECE_BYTES]

    def buffer_updated(self, nbytes: int) -> None:
        data = bytes(self._connections.buffer[:nbytes])
        self._connections.heard_from(self)
        try:
            self._http.data_received(data)
        except h11.LocalProtocolError:
            # Uvicorn would answer a malformed body with a 400, but the response has begun.
            self.drop()
            return
        if self._awaits_head:
            self._limit_head(data)
            return
        self._end_deadline("head")
        self._head_bytes = self._head_lines = 0
        if len(self._http.conn.trailing_data[0]) > _PIPELINED_BYTES:
            self.drop()

    def _limit_head(self, data: bytes) -> None:
        self._start_deadline("head")
        self._head_bytes += len(data)
        self._head_lines += data.count(b"\n")
        if self._head_bytes > MAX_HEAD_BYTES or self._head_lines > MAX_HEADERS + 1:
            self._http.transport.write(_HEAD_TOO_LARGE)
            self._http.transport.close()

    def pause_writing(self) -> None:
        self._start_deadline("send")
        self._http.pause_writing()

    def resume_writing(self) -> None:
        self._end_deadline("send")
        self._http.resume_writing()

    def connection_lost(self, exc: Exception | None) -> None:
        self._connections.remove(self)
        for name in list(self._deadlines):
            self._end_deadline(name)
        self._http.connection_lost(exc)

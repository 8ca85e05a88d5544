"""A real HTTP server that streams scripted replies in OpenAI's and Anthropic's formats."""

import base64
import json
import re
import select
import socket
import threading
import time
from collections import deque
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

DEFAULT_REPLY = "Look at the line that the error names."
KEPT_REQUESTS = 1000


@dataclass(frozen=True)
class Reply:
    text: str = ""
    # The pieces to send; by default `text`, a word at a time.
    chunks: list | None = None
    # Seconds between chunks.
    delay: float = 0.0
    # Any other status sends `error` instead of a stream.
    status: int = 200
    headers: dict | None = None
    # After this many chunks: say nothing more until the client hangs up.
    hang_after: int | None = None
    # After this many chunks: send `error` inside the stream.
    fail_after: int | None = None
    # After this many chunks: end the stream as if it were complete, but with no finish reason.
    end_after: int | None = None
    # After this many chunks: break the connection.
    drop_after: int | None = None
    error: dict | None = None
    # Sent before the text, in `reasoning_content` or in a thinking block.
    reasoning: str = ""
    # By default `stop` or `end_turn`.
    finish: str | None = None
    # Raw OpenAI chunks to send first.
    prelude: tuple = ()
    # Sent with `status` in place of a stream, as a web page at a mistaken address would be.
    body: str | None = None
    # Further fields of the usage, in the format's own names.
    usage: dict | None = None

    def pieces(self):
        return list(self.chunks) if self.chunks is not None else re.findall(r"\S+\s*|\s+", self.text)

    def fault(self):
        return self.error or {"type": "api_error", "message": "scripted provider text"}


class ScriptedLLM:
    def __init__(self):
        self._lock = threading.Lock()
        self._queue = deque()
        self._stopping = threading.Event()
        self._server = None
        self.requests = deque(maxlen=KEPT_REQUESTS)
        # The headers of each request, with names in lower case.
        self.request_headers = deque(maxlen=KEPT_REQUESTS)
        # The pictures of each request, in either format, as (media type, bytes).
        self.pictures = deque(maxlen=KEPT_REQUESTS)
        # Each request as it came. In `requests`, a message's content is always its text alone.
        self.raw_requests = deque(maxlen=KEPT_REQUESTS)
        self.default = DEFAULT_REPLY
        self.cancelled = 0
        self.active = 0

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    def start(self):
        self._stopping.clear()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.llm = self
        self.origin = f"http://127.0.0.1:{self._server.server_port}"
        self.base_url = f"{self.origin}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def stop(self):
        self._stopping.set()
        if self._server:
            self._server.shutdown()
            self._server.server_close()
            self._server = None

    def script(self, *replies):
        with self._lock:
            self._queue.extend(replies)

    def reset(self):
        with self._lock:
            self._queue.clear()
            self.requests.clear()
            self.request_headers.clear()
            self.pictures.clear()
            self.raw_requests.clear()
            self.default = DEFAULT_REPLY
            self.cancelled = 0

    def _reply_to(self, raw, headers):
        body = _as_text(raw)
        with self._lock:
            self.raw_requests.append(raw)
            self.pictures.append(list(_pictures_in(raw)))
            self.requests.append(body)
            self.request_headers.append(headers)
            reply = self._queue.popleft() if self._queue else self.default
        reply = reply(body) if callable(reply) else reply
        return Reply(reply) if isinstance(reply, str) else reply


def _as_text(body):
    def text(content):
        return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)

    plain = body | {"messages": [turn | {"content": text(turn["content"])} for turn in body["messages"]]}
    return plain | {"system": text(body["system"])} if "system" in body else plain


def _pictures_in(body):
    for turn in body["messages"]:
        for part in turn["content"] if isinstance(turn["content"], list) else ():
            if part["type"] == "image":
                yield part["source"]["media_type"], base64.b64decode(part["source"]["data"], validate=True)
            elif part["type"] == "image_url":
                media_type, data = part["image_url"]["url"].removeprefix("data:").split(";base64,")
                yield media_type, base64.b64decode(data, validate=True)


class _OpenAIFormat:
    def opening(self, reply):
        yield from map(self._data, reply.prelude)
        yield self._delta({"role": "assistant", "content": ""})
        if reply.reasoning:
            yield self._delta({"reasoning_content": reply.reasoning})

    def piece(self, reply, text):
        return self._delta({"content": text})

    def failure(self, reply):
        return self._data({"error": reply.fault()})

    def closing(self, reply):
        yield self._delta({}, reply.finish or "stop")
        count = len(reply.pieces())
        usage = {"prompt_tokens": 10, "completion_tokens": count, "total_tokens": 10 + count}
        yield self._chunk(choices=[], usage=usage | (reply.usage or {}))
        yield "data: [DONE]\n\n"

    def _delta(self, delta, finish=None):
        return self._chunk(choices=[{"index": 0, "delta": delta, "finish_reason": finish}])

    def _chunk(self, **fields):
        head = {"id": "scripted", "object": "chat.completion.chunk", "created": 0, "model": "scripted"}
        return self._data(head | fields)

    def _data(self, value):
        return f"data: {value if isinstance(value, str) else json.dumps(value)}\n\n"


class _AnthropicFormat:
    def opening(self, reply):
        usage = {"input_tokens": 10, "output_tokens": 1} | (reply.usage or {})
        message = {"id": "scripted", "type": "message", "role": "assistant", "model": "scripted"}
        yield self._event("message_start", message=message | {"content": [], "usage": usage})
        yield self._event("ping")
        if reply.reasoning:
            block = {"type": "thinking", "thinking": "", "signature": ""}
            yield self._event("content_block_start", index=0, content_block=block)
            delta = {"type": "thinking_delta", "thinking": reply.reasoning}
            yield self._event("content_block_delta", index=0, delta=delta)
            yield self._event("content_block_stop", index=0)
        block = {"type": "text", "text": ""}
        yield self._event("content_block_start", index=self._index(reply), content_block=block)

    def piece(self, reply, text):
        delta = {"type": "text_delta", "text": text}
        return self._event("content_block_delta", index=self._index(reply), delta=delta)

    def failure(self, reply):
        return self._event("error", error=reply.fault())

    def closing(self, reply):
        yield self._event("content_block_stop", index=self._index(reply))
        delta = {"stop_reason": reply.finish or "end_turn", "stop_sequence": None}
        yield self._event("message_delta", delta=delta, usage={"output_tokens": len(reply.pieces())})
        yield self._event("message_stop")

    def _index(self, reply):
        return 1 if reply.reasoning else 0

    def _event(self, name, **fields):
        return f"event: {name}\ndata: {json.dumps({'type': name} | fields)}\n\n"


_FORMATS = {"/v1/chat/completions": _OpenAIFormat(), "/v1/messages": _AnthropicFormat()}


class _Server(ThreadingHTTPServer):
    request_queue_size = 1024


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        try:
            super().handle()
        except ConnectionError:
            self.close_connection = True

    def do_POST(self):
        llm = self.server.llm
        data = self.rfile.read(length := int(self.headers["Content-Length"]))
        if len(data) < length:
            # Its client was killed.
            return
        body = json.loads(data)
        wire = _FORMATS.get(self.path.partition("?")[0])
        if wire is None:
            self._send_whole(Reply(status=404))
            return
        reply = llm._reply_to(body, {name.lower(): value for name, value in self.headers.items()})
        if reply.status != 200 or reply.body is not None:
            self._send_whole(reply)
            return
        with llm._lock:
            llm.active += 1
        hung_up = False
        try:
            self._stream(reply, wire)
        except OSError:
            hung_up = self.close_connection = True
        finally:
            with llm._lock:
                llm.active -= 1
                llm.cancelled += hung_up

    def _send_whole(self, reply):
        is_page = reply.body is not None
        payload = (reply.body if is_page else json.dumps({"type": "error", "error": reply.fault()})).encode()
        kind = "text/html" if is_page else "application/json"
        self._send_head(reply, {"Content-Type": kind, "Content-Length": len(payload)})
        self.wfile.write(payload)

    def _send_head(self, reply, headers):
        self.send_response(reply.status)
        for name, value in (headers | (reply.headers or {})).items():
            self.send_header(name, str(value))
        self.end_headers()

    def _stream(self, reply, wire):
        self._send_head(reply, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"})
        self._write("".join(wire.opening(reply)))
        pieces = reply.pieces()
        last = "".join(wire.closing(reply))
        for sent in range(len(pieces) + 1):
            if sent == reply.hang_after:
                self._pause(float("inf"))
            if sent == reply.drop_after:
                self.close_connection = True
                return
            if sent in (reply.fail_after, reply.end_after):
                last = wire.failure(reply) if sent == reply.fail_after else ": end\n\n"
                break
            if sent < len(pieces):
                if sent and reply.delay:
                    self._pause(reply.delay)
                self._write(wire.piece(reply, pieces[sent]))
        # One write, so that a client that leaves at the finish reason is not counted as cancelling.
        self._write(last, b"0\r\n\r\n")

    def _write(self, text, tail=b""):
        data = text.encode()
        self.wfile.write(b"%x\r\n%b\r\n%b" % (len(data), data, tail))

    def _pause(self, seconds):
        """Sleep, but notice at once when the client hangs up."""
        deadline = time.monotonic() + seconds
        # Unlike select(), poll() takes descriptors above 1023.
        watch = select.poll()
        watch.register(self.connection, select.POLLIN)
        while (left := deadline - time.monotonic()) > 0:
            readable = watch.poll(min(left, 0.1) * 1000)
            if self.server.llm._stopping.is_set() or (
                readable and not self.connection.recv(1, socket.MSG_PEEK)
            ):
                raise ConnectionResetError

"""A loopback HTTP server for doubles and proxies, which can be told to misbehave."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    headers: object
    content: bytes

    @property
    def body(self):
        return json.loads(self.content) if self.content else {}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def respond(self):
        owner = self.server.owner
        content = self.rfile.read(int(self.headers.get("content-length", 0)))
        request = Request(self.command, self.path, self.headers, content)
        status, body = owner.instead or owner.answer(request)
        encoded = body if isinstance(body, bytes) else json.dumps(body).encode()
        with suppress(OSError):
            self.send_response(status)
            self.send_header("content-type", "application/json")
            self.send_header("content-length", str(len(encoded) + (10**6 if owner.trickling else 0)))
            self.end_headers()
            while owner.trickling and not owner.closing.wait(0.02):
                self.wfile.write(b" ")
            self.wfile.write(encoded)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = respond

    def log_message(self, *_):
        pass


class JsonServer:
    """A context manager. `answer` gives a status and a body; `instead`, if set, is given for everything."""

    def __init__(self, instead=None):
        self.instead = instead
        self.trickling = False
        self.closing = threading.Event()

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.owner = self
        self.port = self._server.server_port
        self.url = f"http://127.0.0.1:{self.port}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def answer(self, request):
        raise NotImplementedError

"""Keeps pages of long exchanges within the server's memory: their text is counted, and their JSON is streamed."""

import json
import traceback
from collections.abc import Iterator
from typing import Any

from flask import Flask, Response, request
from flask.json.provider import DefaultJSONProvider
from werkzeug.exceptions import ServiceUnavailable

from meno.ledger.held_text import Holding, TooMuchTextError, current_holding
from meno.web.failures import respond_to

# These only read too. An export holds a few exchanges at a time, however many it reads.
_READING_POSTS = ("memories.search", "chat.check_language", "chat.find_program")
_EXPORT = "transfer.export"
# JSON spends up to six bytes on one of text, and a conversation repeats what its turns recalled.
_STREAMED_ABOVE_BYTES = 256 << 10
_PIECE_CHARS = 64 << 10


class _Json(DefaultJSONProvider):
    def _pieces(self, document: object) -> Iterator[str]:
        encoder = json.JSONEncoder(default=self.default, sort_keys=self.sort_keys, separators=(",", ":"))
        piece = ""
        for part in encoder.iterencode(document):
            piece += part
            if len(piece) >= _PIECE_CHARS:
                yield piece
                piece = ""
        yield piece + "\n"

    def response(self, *args: Any, **kwargs: Any) -> Any:
        if (holding := current_holding.get()) and holding.bytes > _STREAMED_ABOVE_BYTES:
            return Response(self._pieces(self._prepare_response_obj(args, kwargs)), mimetype=self.mimetype)
        return super().response(*args, **kwargs)


def _begin() -> None:
    only_reads = request.method in ("GET", "HEAD") or request.endpoint in _READING_POSTS
    current_holding.set(Holding() if only_reads and request.endpoint != _EXPORT else None)


def _finish(response: Response) -> Response:
    if holding := current_holding.get():
        current_holding.set(None)
        if response.is_streamed:
            response.call_on_close(holding.release)
        else:
            holding.release()
    return response


def _refuse(error: TooMuchTextError) -> Response:
    # They hold what was read, which must go before its room is given to another.
    traceback.clear_frames(error.__traceback__)
    if holding := current_holding.get():
        current_holding.set(None)
        holding.release()
    reason = "The server has no room for so many long exchanges now. Try again shortly, or ask for fewer."
    return respond_to(ServiceUnavailable(reason))


def bound_long_pages(app: Flask) -> None:
    app.json = _Json(app)
    app.before_request(_begin)
    app.after_request(_finish)
    app.register_error_handler(TooMuchTextError, _refuse)

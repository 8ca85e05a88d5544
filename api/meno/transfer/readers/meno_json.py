"""Reads an export, a list of exchanges, a single one, or JSON Lines with an exchange on each line."""

import codecs
import io
import json
import re
from collections.abc import Iterator
from typing import IO

from meno.core.errors import InvalidError
from meno.core.json_input import parse_json
from meno.core.records import MAX_RECORDS
from meno.transfer.checking import CheckedFile
from meno.transfer.readers import Field, Item
from meno.transfer.readers.json_stream import JsonStream, TooLargeError
from meno.transfer.spooling import CHUNK

# Files joined with `cat` have a byte order mark at each seam.
_AROUND_A_LINE = "\ufeff \t\r"
_BETWEEN_LINES = re.compile(f"[{_AROUND_A_LINE}\n]*")
# Windows's `copy` ends a file with it.
_END_MARK = "\x1a"


class _Text:
    """A file's text, which can be read from its start again and again."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._length, self._has_line_feeds, read = 0, False, 0
        for chunk in self._decoded():
            if kept := len(chunk.rstrip(_END_MARK)):
                self._length = read + kept
            read += len(chunk)
            self._has_line_feeds |= "\n" in chunk

    def _decoded(self) -> Iterator[str]:
        self._file.seek(0)
        data = self._file.read(CHUNK)
        decoder = codecs.getincrementaldecoder(json.detect_encoding(data))("surrogatepass")
        try:
            while data:
                yield decoder.decode(data)
                data = self._file.read(CHUNK)
            yield decoder.decode(b"", final=True)
        except UnicodeDecodeError as error:
            place = self._file.tell() - len(error.object) + error.start
            raise InvalidError("body", f"is not UTF-8 text (byte {place}); save it as UTF-8") from None

    def _chunks(self) -> Iterator[str]:
        left = self._length
        for chunk in self._decoded():
            kept = chunk[:left]
            left -= len(kept)
            yield kept if self._has_line_feeds else kept.replace("\r", "\n")

    def stream(self) -> JsonStream:
        return JsonStream(self._chunks())


def _is_one_record_a_line(stream: JsonStream) -> bool:
    try:
        first = parse_json(stream.rest_of_line("body")) if stream.peek() == "{" else None
    except InvalidError:
        return False
    return isinstance(first, dict) and bool(stream.peek())


def _lines(stream: JsonStream) -> Iterator[Item]:
    count = 0
    while stream.peek(_BETWEEN_LINES):
        if (count := count + 1) > MAX_RECORDS:
            raise InvalidError("body", f"holds more than {MAX_RECORDS:,} exchanges")
        place = f"line {stream.line}"
        try:
            value = parse_json(stream.rest_of_line(place).rstrip(_AROUND_A_LINE))
        except InvalidError as error:
            raise InvalidError(place, error.reason.replace("line 1 ", "")) from None
        yield Item(value, place)


def _is_one_exchange(stream: JsonStream) -> bool:
    try:
        document = stream.value("body")
    except TooLargeError:
        return False
    return isinstance(document, dict) and "question" in map(str.lower, document)


def _members(stream: JsonStream) -> Iterator[Field]:
    for key in stream.keys():  # noqa: SIM118
        if key.lower() == "question":
            raise TooLargeError("exchanges[0]")
        name = key[:60] if key[:60].isprintable() else "body"
        yield key, map(Item, stream.items(name, 1)) if stream.peek() == "[" else stream.value(name, 1)


def fields_in(file: IO[bytes]) -> Iterator[Field]:
    """The file may be in UTF-8, -16 or -32, with or without a byte order mark."""
    text = _Text(file)
    if _is_one_record_a_line(text.stream()):
        yield "exchanges", _lines(text.stream())
        return
    is_one_exchange, stream = _is_one_exchange(text.stream()), text.stream()
    if is_one_exchange:
        yield "exchanges", iter([Item(stream.value("body"))])
    elif stream.peek() == "[":
        yield "exchanges", map(Item, stream.items("exchanges"))
    elif stream.peek() == "{":
        yield from _members(stream)
    else:
        if stream.peek() != '"':
            stream.value("body")
            stream.require_end()
        raise InvalidError("body", "must be a JSON object")
    stream.require_end()


def read_import(file: IO[bytes] | bytes) -> CheckedFile:
    return CheckedFile(fields_in(io.BytesIO(file) if isinstance(file, bytes) else file))

"""Reads an export, a list of exchanges, a single one, or JSON Lines with an exchange on each line."""

import re
from collections.abc import Iterable, Iterator
from contextlib import closing

from meno.core.errors import InvalidError
from meno.core.json_input import parse_json
from meno.core.records import MAX_RECORDS
from meno.transfer.checking import CheckedFile
from meno.transfer.readers import Field, Item
from meno.transfer.readers.file_text import FileText, NotTextError
from meno.transfer.readers.json_stream import MAX_RECORD_CHARS, JsonStream, TooLargeError
from meno.transfer.records import ImportFile

# Files joined with `cat` have a byte order mark at each seam.
_AROUND_A_LINE = "\ufeff \t"
_BETWEEN_LINES = re.compile(f"[{_AROUND_A_LINE}\n]*")
# The largest record at four bytes a character, and blanks around it.
_FIRST_RECORD_BYTES = 5 * MAX_RECORD_CHARS


def _beginning(text: FileText) -> JsonStream:
    return JsonStream(text.beginning(_FIRST_RECORD_BYTES, TooLargeError("body")))


def _is_one_record_a_line(stream: JsonStream) -> bool:
    try:
        first = parse_json(stream.rest_of_line("body")) if stream.peek() == "{" else None
        return isinstance(first, dict) and bool(stream.peek())
    except InvalidError:
        return False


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
        document = stream.value("body") if stream.peek() == "{" else None
    except TooLargeError:
        return False
    return isinstance(document, dict) and "question" in map(str.lower, document)


def _members(stream: JsonStream) -> Iterator[Field]:
    for key in stream.keys():  # noqa: SIM118
        if key.lower() == "question":
            raise TooLargeError("exchanges[0]")
        name = key[:60] if key[:60].isprintable() else "body"
        yield key, map(Item, stream.items(name, 1)) if stream.peek() == "[" else stream.value(name, 1)


def _fields_in(text: FileText) -> Iterator[Field]:
    if _is_one_record_a_line(_beginning(text)):
        yield "exchanges", _lines(JsonStream(text.whole()))
        return
    is_one_exchange, stream = _is_one_exchange(_beginning(text)), JsonStream(text.whole())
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


def check_import(pieces: Iterable[bytes]) -> CheckedFile:
    """It reads the file once, and holds a record at a time."""
    try:
        return CheckedFile(_fields_in(FileText(pieces)))
    except NotTextError as error:
        raise InvalidError("body", str(error)) from None


def read_import(data: bytes) -> ImportFile:
    """For a file that fits in memory."""
    with closing(check_import([data])) as file:
        return file.whole()

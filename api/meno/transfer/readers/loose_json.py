"""Other programs' JSON, in which one record may be of any size. What is too much of it is left out."""

import json
import re
from collections.abc import Iterator
from typing import Any

from meno.core.errors import InvalidError
from meno.core.vocabulary import MAX_ANSWER_CHARS
from meno.transfer.readers.json_stream import JsonStream

# A value that lies within this many characters is decoded in one call, which is some 20 times faster.
WINDOW_CHARS = 1 << 19
# What one record may keep, with each value counted as its characters and `_VALUE_BYTES`.
MAX_KEPT_BYTES = 32 << 20
_VALUE_BYTES = 100
# Longer than any text that is stored, so that a cut one is still seen to be too long.
_TEXT_CHARS = 2 * MAX_ANSWER_CHARS
# No message's text lies deeper.
_DEPTH = 12
# A record's own short fields, such as its title, are kept even after its room is used up.
_OWN_FIELDS, _OWN_CHARS = 200, 1000

_DECODER = json.JSONDecoder(strict=False)
_TEXT_RUN = re.compile(r'(?:[^"\\]++|\\u[0-9a-fA-F]{4}|\\[^u])*+')
_STRUCTURE = re.compile(r'["\[\]{}]')
_LONGEST_ESCAPE = 6
_UNREAD = object()


class LooseJson(JsonStream):
    # Whether the last record had more than there was room for.
    is_cut = False
    _room = 0

    def record(self) -> Any:
        self.is_cut, self._room = False, MAX_KEPT_BYTES
        value, records = self._decoded(), self._entries
        if value is _UNREAD:
            value = self._in_parts(0)
        self._entries = records
        return value

    def records(self) -> Iterator[Any]:
        """Of a list, a single record, or several of either in a row."""
        while opening := self.peek():
            self._count_entry()
            for _ in self.entries() if opening == "[" else range(1):
                yield self.record()

    def entries(self) -> Iterator[int]:
        """Of the list that comes next. The caller reads each."""
        return self._each_entry("]")

    def skip(self) -> None:
        if self._decoded() is _UNREAD:
            self._in_parts(_DEPTH)

    def _decoded(self) -> Any:
        self.peek()
        if len(self._text) - self._at < WINDOW_CHARS:
            self._read_ahead(2 * WINDOW_CHARS)
        try:
            value, self._at = _DECODER.raw_decode(self._text, self._at)
        except (ValueError, RecursionError):
            return _UNREAD
        return value

    def _part(self, depth: int) -> Any:
        value = self._decoded()
        return self._in_parts(depth) if value is _UNREAD else self._lightened(value, depth)

    def _in_parts(self, depth: int) -> Any:
        """For a value that is too large to decode at once, or faulty."""
        opening = self.peek()
        if opening == '"':
            return self._lightened(self._long_text(), depth)
        if opening not in ("[", "{"):
            return self.value("body")
        if depth >= _DEPTH:
            return self._pass_brackets()
        kept: dict[object, Any] = {}
        for place in self.keys() if opening == "{" else self.entries():
            self._room -= _VALUE_BYTES + len(str(place))
            value = self._part(depth + 1)
            is_own = depth < 2 and len(kept) < _OWN_FIELDS and len(str(place)) < _OWN_CHARS
            if self._room > 0 or (isinstance(value, dict | list) and value) or is_own:
                kept[place] = value
        return kept if opening == "{" else list(kept.values())

    def _lightened(self, value: Any, depth: int) -> Any:
        """Without embedded files, and charged to the record's room."""
        if self._room <= 0:
            self.is_cut = True
            is_short = isinstance(value, int | float) or (isinstance(value, str) and len(value) < _OWN_CHARS)
            return value if is_short and depth <= 2 else None
        self._room -= _VALUE_BYTES
        if isinstance(value, str):
            value = "" if value.startswith("data:") and ";base64," in value[:100] else value[:_TEXT_CHARS]
            self._room -= len(value)
        elif depth >= _DEPTH:
            return None
        elif isinstance(value, dict):
            self._room -= sum(map(len, value))
            return {name: self._lightened(item, depth + 1) for name, item in value.items()}
        elif isinstance(value, list):
            return [self._lightened(item, depth + 1) for item in value]
        return value

    def _long_text(self) -> str:
        """Its beginning."""
        self._at += 1
        parts: list[str] = []
        size = 0
        while True:
            self._read_ahead(2 * _LONGEST_ESCAPE)
            run = _TEXT_RUN.match(self._text, self._at)
            end = run.end() if run else self._at
            if self._text.startswith('"', self._at):
                break
            if end == self._at:
                raise self._not_json("Unterminated string", self._at)
            if size < _LONGEST_ESCAPE * _TEXT_CHARS:
                parts.append(self._text[self._at : end])
            size, self._at = size + end - self._at, end
        self._at += 1
        try:
            return str(_DECODER.decode(f'"{"".join(parts)}"'))
        except json.JSONDecodeError as error:
            raise self._not_json(error.msg, self._at) from None

    def _pass_brackets(self) -> None:
        level = 0
        while self.peek():
            found = _STRUCTURE.search(self._text, self._at)
            self._at = found.start() if found else len(self._text)
            self._count_entry()
            if found and found[0] == '"':
                self._long_text()
            elif found:
                self._at += 1
                if not (level := level + (1 if found[0] in "[{" else -1)):
                    return
        raise InvalidError("body", "is not JSON: it ends in the middle of a record")

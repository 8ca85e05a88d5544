"""JSON text of any size, read a record at a time.

This walks the outer lists and objects, and finds where each record ends. The standard decoder reads the
record, so values and errors are those of every other JSON that Meno takes. ijson's C parser would not give
that: it rewrites lone surrogates, names no line, and holds a string of any size in memory.
"""

import json
import re
from collections.abc import Iterator

from meno.core.errors import InvalidError
from meno.core.json_input import MAX_DEPTH, parse_json

# Room for the longest question and answer, however they are escaped.
MAX_RECORD_CHARS = 4 << 20
# Its texts, brackets and commas. The fullest exchange has 3,000, and each can take 100 bytes once decoded.
MAX_RECORD_TOKENS = 50_000
# Items and fields of the outer lists and objects. The fullest file that can be imported has 822,000.
MAX_ENTRIES = 1_000_000

# Enough text to decode any number or keyword.
_AHEAD = 1 << 14
_BLANKS = re.compile(r"[ \t\r\n]*")
_TOKEN = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"?|[\[\]{},]', re.DOTALL)
_DEPTH_CHANGE = {"[": 1, "{": 1, "]": -1, "}": -1}
# The decoder places a fault at the start of a keyword or an escape that is cut short.
_LONGEST_CUT = 12
# `parse_json` refuses NaN and Infinity.
_DECODER = json.JSONDecoder(parse_constant=parse_json)


class TooLargeError(InvalidError):
    def __init__(self, name: str) -> None:
        limit = f"{MAX_RECORD_CHARS:,} characters and {MAX_RECORD_TOKENS:,} values"
        super().__init__(name, f"is too large for one record, which may hold {limit}")


class JsonStream:
    def __init__(self, chunks: Iterator[str]) -> None:
        self._chunks = chunks
        self._text, self._at = "", 0
        self._is_whole = False
        self._entries = 0
        # A place in the text that has been passed, with its line and column.
        self._mark, self._line, self._column = 0, 1, 1

    @property
    def line(self) -> int:
        self._move_mark(self._at)
        return self._line

    def peek(self, blanks: re.Pattern[str] = _BLANKS) -> str:
        """Skips blanks, and gives the next character. At the end, that is empty."""
        while True:
            self._read_ahead(_AHEAD)
            skipped = blanks.match(self._text, self._at)
            self._at = skipped.end() if skipped else self._at
            if self._at < len(self._text) or self._is_whole:
                return self._text[self._at : self._at + 1]

    def value(self, name: str, depth: int = 0) -> object:
        """The next value, whole. `name` is for errors, and `depth` lists and objects are open around it."""
        if self.peek() in ('"', "[", "{"):
            self._read_through_value(name, depth)
        else:
            self._read_ahead(_AHEAD)
        try:
            value, self._at = _DECODER.raw_decode(self._text, self._at)
        except json.JSONDecodeError as error:
            raise self._not_json(error.msg, error.pos) from None
        except ValueError:
            raise InvalidError("body", "holds a number with too many digits") from None
        return value

    def items(self, name: str, depth: int = 0) -> Iterator[object]:
        """Of the list that comes next."""
        for position in self._each_entry("]"):
            yield self.value(f"{name}[{position}]", depth + 1)

    def keys(self) -> Iterator[str]:
        """Of the object that comes next. The caller reads the value of each."""
        for _ in self._each_entry("}"):
            if self.peek() != '"':
                raise self._not_json("Expecting property name enclosed in double quotes", self._at)
            key = str(self.value("body"))
            self._pass(":")
            yield key

    def rest_of_line(self, name: str) -> str:
        """It is small enough to decode."""
        wanted = _AHEAD
        while (end := self._text.find("\n", self._at)) < 0 and not self._is_whole:
            if len(self._text) - self._at > MAX_RECORD_CHARS:
                raise TooLargeError(name)
            self._read_ahead(wanted := min(2 * wanted, MAX_RECORD_CHARS + 1))
        start, self._at = self._at, len(self._text) if end < 0 else end
        if self._at - start > MAX_RECORD_TOKENS:
            for count, _ in enumerate(_TOKEN.finditer(self._text, start, self._at)):
                if count >= MAX_RECORD_TOKENS:
                    raise TooLargeError(name)
        return self._text[start : self._at]

    def require_end(self) -> None:
        if self.peek():
            raise self._not_json("Extra data", self._at)

    def _each_entry(self, closing: str) -> Iterator[int]:
        self._at += 1
        position = 0
        while self.peek() != closing:
            if position:
                self._pass(",")
            self._count_entry()
            yield position
            position += 1
        self._at += 1

    def _count_entry(self) -> None:
        self._entries += 1
        if self._entries > MAX_ENTRIES:
            raise InvalidError("body", f"holds more than {MAX_ENTRIES:,} records and fields")

    def _pass(self, delimiter: str) -> None:
        if self.peek() != delimiter:
            raise self._not_json(f"Expecting '{delimiter}' delimiter", self._at)
        self._at += 1

    def _read_ahead(self, wanted: int) -> None:
        """Until that many characters lie ahead, or the text ends. What has been passed is dropped."""
        if self._is_whole or (missing := wanted - (len(self._text) - self._at)) <= 0:
            return
        self._move_mark(self._at)
        parts, self._text, self._at, self._mark = [self._text[self._at :]], "", 0, 0
        while missing > 0 and (chunk := next(self._chunks, None)) is not None:
            parts.append(chunk)
            missing -= len(chunk)
        self._text, self._is_whole = "".join(parts), missing > 0

    def _read_through_value(self, name: str, depth: int) -> None:
        """Until the text holds all of the next value, which is then known to be within the limits."""
        while not self._holds_value(name, depth):
            ahead = len(self._text) - self._at
            if ahead > MAX_RECORD_CHARS:
                raise self._fault_before(len(self._text)) or TooLargeError(name)
            if self._is_whole:
                return
            self._read_ahead(min(2 * ahead, MAX_RECORD_CHARS + 1))

    def _holds_value(self, name: str, depth: int) -> bool:
        text, level = self._text, depth
        for count, token in enumerate(_TOKEN.finditer(text, self._at)):
            level += _DEPTH_CHANGE.get(text[token.start()], 0)
            if level == depth:
                # A text that reaches the end of what has been read may go on.
                return token.end() < len(text) - 1
            if level > MAX_DEPTH:
                too_deep = InvalidError("body", f"is nested more than {MAX_DEPTH} levels deep")
                raise self._fault_before(token.end()) or too_deep
            if count >= MAX_RECORD_TOKENS:
                raise self._fault_before(token.end()) or TooLargeError(name)
        return False

    def _fault_before(self, end: int) -> InvalidError | None:
        """A missing bracket or quote makes a record look endless, and is the better thing to report."""
        try:
            _DECODER.raw_decode(self._text[:end], self._at)
        except json.JSONDecodeError as error:
            if error.pos < end - _LONGEST_CUT and not error.msg.startswith("Unterminated"):
                return self._not_json(error.msg, error.pos)
        except ValueError:
            pass
        return None

    def _move_mark(self, place: int) -> None:
        if breaks := self._text.count("\n", self._mark, place):
            self._line, self._column = self._line + breaks, place - self._text.rfind("\n", 0, place)
        else:
            self._column += place - self._mark
        self._mark = place

    def _not_json(self, reason: str, place: int) -> InvalidError:
        self._move_mark(place)
        return InvalidError("body", f"is not JSON: {reason}, line {self._line} column {self._column}")

"""Puts a stored mistake into fixed words. As stored, it may quote a learner's own exception or message."""

import builtins
from functools import cache

from meno.memory.wording.mistakes import mistake_in

_OTHER_LANGUAGES = """
    RangeError JSONDecodeError NullPointerException ArrayIndexOutOfBoundsException IndexOutOfBoundsException
    StringIndexOutOfBoundsException NumberFormatException ClassCastException ArithmeticException StackOverflowError
    ConcurrentModificationException InputMismatchException NoSuchElementException IllegalArgumentException
    IllegalStateException FileNotFoundException OutOfMemoryError NullReferenceException IndexOutOfRangeException
    FormatException InvalidOperationException KeyNotFoundException NoMethodError ArgumentError
"""
_KINDS = {
    *(name for name in vars(builtins) if name.endswith("Error")),
    *_OTHER_LANGUAGES.split(),
    *("Segmentation fault", "Infinite loop", "Off-by-one error", "Undefined reference", "Unknown name"),
    *("Missing semicolon", "Borrow checker error", "Unknown column or table", "SQL syntax error"),
}
# Messages of the kinds that cover unrelated mistakes, and what each means.
_FORMS = {
    "TypeError: can only concatenate str": "Joining text to something that is not text",
    "TypeError: can only concatenate list": "Adding something that is not a list to a list",
    "TypeError: unsupported operand type(s) for": "Arithmetic on values of the wrong type",
    "TypeError: '<' not supported between instances": "Comparing values of different types",
    "TypeError: 'x' object is not callable": "Calling something that is not a function",
    "TypeError: total is not a function": "Calling something that is not a function",
    "TypeError: 'x' object is not iterable": "Looping over something that has no items",
    "TypeError: 'x' object is not subscriptable": "Indexing something that has no items",
    "TypeError: 'x' object does not support item assignment": "Changing a string or tuple in place",
    "TypeError: list indices must be integers": "An index that is not a whole number",
    "TypeError: string indices must be integers": "An index that is not a whole number",
    "TypeError: missing 1 required positional argument": "The wrong number of arguments",
    "TypeError: takes 1 positional argument": "The wrong number of arguments",
    "TypeError: takes 2 positional arguments": "The wrong number of arguments",
    "TypeError: Cannot read properties of undefined": "Using a value that is undefined or null",
    "TypeError: Assignment to constant": "Assigning to a constant",
    "ValueError: invalid literal": "Converting text that is not a number",
    "ValueError: could not convert string": "Converting text that is not a number",
    "ValueError: too many values to unpack": "Unpacking the wrong number of values",
    "ValueError: not enough values to unpack": "Unpacking the wrong number of values",
    "SyntaxError: unterminated string": "A missing quotation mark",
    "SyntaxError: expected ':'": "A missing colon or bracket",
}


@cache
def _forms() -> list[tuple[list[str], str]]:
    return [((mistake_in(message) or message).split(), meaning) for message, meaning in _FORMS.items()]


def in_fixed_words(mistake: str) -> tuple[str, str | None] | None:
    """Its kind, and its form if that is a known one. None for a kind that is not known."""
    if (kind := mistake.partition(":")[0]) not in _KINDS:
        return None
    words = mistake.split()
    return kind, next((meaning for start, meaning in _forms() if words[: len(start)] == start), None)

"""Text that PostgreSQL stores, orders and matches as SQLite does."""

import re

from sqlalchemy import Dialect, Text, TypeDecorator

# PostgreSQL refuses NUL. These two pairs keep the order of what they stand for.
_PAIRS = {"\0": "\1\1", "\1": "\1\2"}
_SINGLES = {pair: single for single, pair in _PAIRS.items()}
_SINGLE, _PAIR = re.compile("[\0\1]"), re.compile("\1[\1\2]")


def escaped(text: str) -> str:
    return _SINGLE.sub(lambda found: _PAIRS[found[0]], text) if "\0" in text or "\1" in text else text


def unescaped(text: str) -> str:
    return _PAIR.sub(lambda found: _SINGLES[found[0]], text) if "\1" in text else text


class PostgresText(TypeDecorator[str]):
    """Of any length, and ordered by code point whatever the database's locale."""

    impl = Text(collation="C")
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return None if value is None else escaped(value)

    def process_result_value(self, value: str | None, dialect: Dialect) -> str | None:
        return None if value is None else unescaped(value)

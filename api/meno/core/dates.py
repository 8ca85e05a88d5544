"""Reads a time however it was spelled, and refuses to guess."""

import re
from datetime import UTC, datetime

from dateutil import parser

_HOUR = 3600
# Only abbreviations with one common meaning.
_ZONES = {"UTC": 0, "GMT": 0, "Z": 0, "CET": _HOUR, "CEST": 2 * _HOUR, "JST": 9 * _HOUR}
# As seconds this is the year 5138; as milliseconds, 1973.
_MILLISECONDS_FROM = 1e11
_ADVICE = "write it like 2026-01-31T09:30:00Z"
_MAX_CHARS = 80


def _zone(name: str | None, offset: int | None) -> int:
    if offset is None and name is not None and name not in _ZONES:
        raise ValueError("unknown time zone")
    return offset if offset is not None else _ZONES[name or "UTC"]


def _readings(text: str) -> set[datetime]:
    """More than one if day and month could be swapped, or a part of the date is missing."""
    # People and JavaScript mean "ahead" by GMT+2; dateutil follows POSIX, where it means "behind".
    text = re.sub(r"\b(?:GMT|UTC) ?(?=[+-]\d)|\([A-Za-z ]+\)$", "", text)
    year_first = re.match(r"\d{4}", text) is not None
    return {
        parser.parse(text, default=default.replace(tzinfo=None), dayfirst=day_first, tzinfos=_zone)
        for day_first, default in (
            (False, datetime(2000, 1, 1, tzinfo=UTC)),
            (not year_first, datetime(2004, 3, 2, tzinfo=UTC)),
        )
    }


def _candidates(value: object) -> set[datetime]:
    if isinstance(value, datetime):
        return {value}
    if isinstance(value, str) and len(value) <= _MAX_CHARS:
        text = value.strip()
        if re.fullmatch(r"\d{9,13}(\.\d+)?", text):
            return _candidates(float(text))
        try:
            return {datetime.fromisoformat(text)}
        except ValueError:
            return _readings(text)
    if isinstance(value, int | float) and not isinstance(value, bool) and value >= 1e8:
        return {datetime.fromtimestamp(value / 1000 if value > _MILLISECONDS_FROM else value, UTC)}
    raise ValueError("not a time")


def read_moment(value: object) -> datetime:
    """ISO 8601, a written-out date, or Unix seconds or milliseconds. No zone means UTC."""
    try:
        found = {m.astimezone(UTC) if m.tzinfo else m.replace(tzinfo=UTC) for m in _candidates(value)}
    except (ValueError, ArithmeticError, OSError):
        raise ValueError(f"is not a time; {_ADVICE}") from None
    if len(found) > 1:
        raise ValueError(f"{value!r} could be more than one date; {_ADVICE}")
    moment = found.pop()
    if not 1970 <= moment.year < 9000:
        raise ValueError(f"must be in 1970 or later, and before 9000; {_ADVICE}")
    return moment

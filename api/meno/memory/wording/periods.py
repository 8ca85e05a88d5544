"""Finds the stretch of time that a question points at, such as "yesterday" or "in March"."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

from dateutil.relativedelta import relativedelta

_DAY = timedelta(days=1)
_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_NUMBERS = {"a": 1, "one": 1, "two": 2, "a couple of": 2, "three": 3, "a few": 3, "few": 3, "four": 4}
_NUMBERS |= {"five": 5, "six": 6, "seven": 7, "eight": 8, "nine": 9, "ten": 10}
_NUMBER = rf"(\d{{1,3}}|{'|'.join(sorted(_NUMBERS, key=len, reverse=True))})"
_MONTH = f"({'|'.join(_MONTHS)})"
_UNIT = "(day|week|month|year)"
# "How do I get yesterday's date?" is not about the learner's past.
_LOOKS_BACK = re.compile(
    r"\b(did|was|were|had|we|asked|talked|discussed|covered|learned|learnt|studied|worked|said|told|showed|gave"
    r"|explained|happened|remind|recap|summari[sz]e|review|remember)\b"
)
# A longer message is a paste, and its dates are data.
_MAX_CHARS = 300

Span = tuple[datetime, datetime]


@dataclass(frozen=True)
class Period:
    start: datetime
    end: datetime
    # The question without the words that named the period.
    rest: str


def _whole(unit: str, moment: datetime) -> Span:
    day = moment.replace(hour=0, minute=0, second=0, microsecond=0)
    starts = {"day": day, "week": day - day.weekday() * _DAY, "month": day.replace(day=1)}
    start = starts.get(unit) or day.replace(month=1, day=1)
    return start, start + _step(unit, 1)


def _step(unit: str, count: int) -> relativedelta:
    days, months = {"day": (1, 0), "week": (7, 0), "month": (0, 1), "year": (0, 12)}[unit]
    return relativedelta(days=days * count, months=months * count)


def _count(word: str | None) -> int:
    return 1 if word is None else _NUMBERS.get(word) or int(word)


def _ago(now: datetime, count: str, unit: str) -> Span:
    moment = now - _step(unit, _count(count))
    if unit == "week":
        return moment - 4 * _DAY, moment + 4 * _DAY
    start, end = _whole(unit, moment)
    return (start - 2 * _DAY, end + _DAY) if unit == "day" and " " in count else (start, end)


def _dated(now: datetime, month: str, day: str | None, year: str | None) -> Span:
    moment = now.replace(year=int(year or now.year), month=_MONTHS.index(month) + 1, day=int(day or 1))
    if not year and moment > now:
        moment -= _step("year", 1)
    return _whole("day" if day else "month", moment)


def _weekday(now: datetime, name: str) -> Span:
    return _whole("day", now - ((now.weekday() - _WEEKDAYS.index(name)) % 7 or 7) * _DAY)


_DAY_OF_MONTH = r"(\d{1,2})(?:st|nd|rd|th)?"
_YEAR = r"(?:,? ((?:19|20)\d\d))?"
_RULES: list[tuple[str, Callable[..., Span]]] = [
    ("the day before yesterday", lambda now: _whole("day", now - 2 * _DAY)),
    ("yesterday|last night", lambda now: _whole("day", now - _DAY)),
    ("(?:earlier )?(?:today|this (?:morning|afternoon|evening))", lambda now: _whole("day", now)),
    (f"{_NUMBER} {_UNIT}s? ago", _ago),
    (
        f"(?:the last|(?:the )?past|last(?= {_NUMBER.replace('(', '(?:', 1)} )) (?:{_NUMBER} )?{_UNIT}s?",
        lambda now, count, unit: (_whole("day", now - _step(unit, _count(count)))[0], now),
    ),
    ("last (week|month|year)", lambda now, unit: _whole(unit, now - _step(unit, 1))),
    ("this (week|month|year)", lambda now, unit: _whole(unit, now)),
    ("the other day", lambda now: (now - 7 * _DAY, _whole("day", now)[0])),
    (f"(?:on|last) ({'|'.join(_WEEKDAYS)})", _weekday),
    (
        r"on ((?:19|20)\d\d)-(0[1-9]|1[0-2])-(\d\d)",
        lambda now, year, month, day: _dated(now, _MONTHS[int(month) - 1], day, year),
    ),
    (f"{_DAY_OF_MONTH} (?:of )?{_MONTH}{_YEAR}", lambda now, day, month, year: _dated(now, month, day, year)),
    (f"{_MONTH} {_DAY_OF_MONTH}{_YEAR}", _dated),
    (f"(?:in|of|during|last) {_MONTH}{_YEAR}", lambda now, month, year: _dated(now, month, None, year)),
]
_COMPILED = [(re.compile(rf"\b(?:{pattern})\b"), span) for pattern, span in _RULES]


def find_period(question: str, now: datetime) -> Period | None:
    """`now` carries the learner's time zone, which decides where days begin."""
    text = question.lower()
    if len(text) > _MAX_CHARS or (not _LOOKS_BACK.search(text) and len(text.split()) > 3):
        return None
    for pattern, span in _COMPILED:
        if found := pattern.search(text):
            try:
                start, end = span(now, *found.groups())
            except (ValueError, OverflowError):
                return None
            return Period(start, end, f"{text[: found.start()]} {text[found.end() :]}")
    return None

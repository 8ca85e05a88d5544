"""Finds the stretch of time that a question points at, such as "yesterday" or "in March"."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from difflib import get_close_matches

from dateutil.relativedelta import relativedelta

from meno.search.subject import EMPTY
from meno.search.terms import terms

_DAY = timedelta(days=1)
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_WEEKDAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
_NUMBERS = {"a": 1, "one": 1, "two": 2, "a couple of": 2, "three": 3, "a few": 3, "few": 3, "four": 4}
_NUMBERS |= {"five": 5, "six": 6, "seven": 7, "eight": 8, "nine": 9, "ten": 10}
_NUMBER = rf"(\d{{1,3}}|{'|'.join(sorted(_NUMBERS, key=len, reverse=True))})"
_MONTH = (
    "(jan(?:uary)?|feb(?:r?uary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?"
    "|nov(?:ember)?|dec(?:ember)?)"
)
_WEEKDAY = "((?:mon|fri|sun)(?:day)?|tue(?:s|sday)?|wed(?:s|nesday)?|thu(?:rs?|rsday)?|sat(?:urday)?)"
_UNIT = "(day|week|month|year)"
# "How do I get yesterday's date?" is not about the learner's past.
_LOOKS_BACK = re.compile(
    r"\b(did|was|were|had|we|asked|talked|discussed|covered|learned|learnt|studied|worked|said|told|showed|gave"
    r"|explained|happened|remind|recap|summari[sz]e|review|remember|what have i)\b"
)
_CHATSPEAK = re.compile(r"\b(?:u|whats|wat|wut)\b")
# A longer message is a paste, and its dates are data.
_MAX_CHARS = 300
# The days that people misspell.
_DAY_NAMES = ("yesterday", "tuesday", "wednesday", "thursday", "saturday")
_LONG_WORD = re.compile(r"\b[ytws][a-z]{4,8}y\b")

Span = tuple[datetime, datetime]


@dataclass(frozen=True)
class Period:
    start: datetime
    end: datetime
    # The question without the words that named the period.
    rest: str
    # Only its first exchange is meant.
    first_only: bool = False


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
    moment = now.replace(year=int(year or now.year), month=_MONTHS.index(month[:3]) + 1, day=int(day or 1))
    if not year and moment > now:
        moment -= _step("year", 1)
    return _whole("day" if day else "month", moment)


def _weekday(now: datetime, name: str) -> Span:
    return _whole("day", now - ((now.weekday() - _WEEKDAYS.index(name[:3])) % 7 or 7) * _DAY)


def _weekend(now: datetime, which: str | None) -> Span:
    """The latest that has begun. During one, "last weekend" is the one before."""
    back = (now.weekday() - 5) % 7 + (7 if which == "last" and now.weekday() >= 5 else 0)
    saturday = _whole("day", now - back * _DAY)[0]
    return saturday, saturday + 2 * _DAY


def _day_of_month(now: datetime, day: str) -> Span:
    return _whole("day", (now if int(day) <= now.day else now - _step("month", 1)).replace(day=int(day)))


def _numeric(now: datetime, first: str, second: str) -> Span:
    """Countries differ on which number is the month, so the later of the two readings is taken."""
    readings = ((first, second), (second, first))
    return max(
        _dated(now, _MONTHS[int(month) - 1], day, None) for month, day in readings if 0 < int(month) < 13
    )


_DAY_OF_MONTH = r"(\d{1,2})(?:st|nd|rd|th)?"
_YEAR = r"(?:,? ((?:19|20)\d\d))?"
_CALENDAR_DATE = re.compile(
    rf"\b(?:{_DAY_OF_MONTH} ?(?:of )?{_MONTH}|{_MONTH}\.? ?(?:the )?{_DAY_OF_MONTH})\b"
)
_RULES: list[tuple[str, Callable[..., Span]]] = [
    ("the day before yesterday", lambda now: _whole("day", now - 2 * _DAY)),
    ("(?:(last)|(?:this|the)(?: past| last)?) week-?end", _weekend),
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
    (
        r"on ((?:19|20)\d\d)-(0[1-9]|1[0-2])-(\d\d)",
        lambda now, year, month, day: _dated(now, _MONTHS[int(month) - 1], day, year),
    ),
    (
        f"(?:the )?{_DAY_OF_MONTH} ?(?:of )?{_MONTH}{_YEAR}",
        lambda now, day, month, year: _dated(now, month, day, year),
    ),
    (rf"{_MONTH}\.? ?(?:the )?{_DAY_OF_MONTH}{_YEAR}", _dated),
    (f"(?:in|of|during|last) {_MONTH}{_YEAR}", lambda now, month, year: _dated(now, month, None, year)),
    (r"on (\d{1,2})/(\d{1,2})", _numeric),
    (r"on the (\d{1,2})(?:st|nd|rd|th)(?! [a-z])", _day_of_month),
    (f"(?:on|last) {_WEEKDAY}", _weekday),
    (f"(?:do|cover|learn|ask) {_WEEKDAY}", _weekday),
]
_COMPILED = [(re.compile(rf"\b(?:{pattern})\b"), span) for pattern, span in _RULES]


_FIRST = re.compile(
    r"\b(?:(?:very )?first|earliest|oldest)(?: ever)? (?:thing|question|problem|topic|message|lesson|conversation|chat"
    r"|session)\b|(?<=ask )(?:you )?first\b|\bfirst(?= (?:ever )?(?:ask|talk))"
)
_RANGE = re.compile(
    r"\b(?:between|from) (.{1,30}?)(?: (?:and|to|until|till|through) |(?<!-\d\d) ?[-–] ?(?=\d{1,2}\b(?!-)))(.+)"
)
_OPEN_ENDED = re.compile(r"\b(since|after|before|until) (.+)")
_BEGINNING = datetime(1970, 1, 2, tzinfo=UTC)


def _named(text: str, now: datetime) -> Period | None:
    for pattern, span in _COMPILED:
        if found := pattern.search(text):
            return Period(*span(now, *found.groups()), f"{text[: found.start()]} {text[found.end() :]}")
    return None


def _bound(text: str, now: datetime) -> Period | None:
    """The time that `text` opens with. After "since" or "between", it lacks its "on" or "in"."""
    for pattern, span in _COMPILED:
        for whole in (text, f"on {text}", f"in {text}"):
            if found := pattern.match(whole):
                return Period(*span(now, *found.groups()), whole[found.end() :])
    return None


def _between(text: str, now: datetime) -> Period | None:
    if not (found := _RANGE.search(text)):
        return None
    ends = list(found.groups())
    if month := re.search(rf"(?<![a-z]){_MONTH}\b", found[0]):
        # "Between 10 and 18 December" names the month once.
        bare_day = rf"^(?:the )?{_DAY_OF_MONTH}\b(?! ?(?:of )?{_MONTH}\b| {_UNIT}|[-/])"
        ends = [re.sub(bare_day, rf"\1 {month[1]}", end) for end in ends]
    first, last = (_bound(end, now) for end in ends)
    if first and last and last.end <= first.start:
        # Each was read as its latest, but the range may not be over, or may be given backwards.
        if re.match(_WEEKDAY, ends[0]) and re.match(_WEEKDAY, ends[1]):
            last = replace(last, end=last.end + 7 * _DAY)
        elif first.start - last.end > 180 * _DAY:
            last = replace(last, end=now)
        else:
            first, last = replace(first, start=last.start), replace(last, end=first.end)
    return Period(first.start, last.end, f"{text[: found.start()]} {last.rest}") if first and last else None


def _open_ended(text: str, now: datetime) -> Period | None:
    found = _OPEN_ENDED.search(text)
    if (
        not found
        or "day before yesterday" in text[: found.end(1) + 10]
        or not (edge := _bound(found[2], now))
    ):
        return None
    tonight = _whole("day", now)[1]
    start, end = {
        "since": (edge.start, tonight),
        "after": (edge.end, max(edge.end, tonight)),
        "before": (min(edge.start, _BEGINNING), edge.start),
        "until": (min(edge.start, _BEGINNING), edge.end),
    }[found[1]]
    rest = f"{text[: found.start()]} {edge.rest}"
    # "We must hand it in before Friday" does not mean all that came before last Friday.
    return Period(start, end, rest) if found[1] == "since" or EMPTY.issuperset(terms(rest)) else None


def _respelt(word: re.Match[str]) -> str:
    return next(iter(get_close_matches(word[0], _DAY_NAMES, 1, cutoff=0.82)), word[0])


def names_a_date(text: str) -> bool:
    """A day of a month, past or to come."""
    return bool(_CALENDAR_DATE.search(text.lower()))


def find_period(question: str, now: datetime) -> Period | None:
    """`now` carries the learner's time zone, which decides where days begin."""
    text = _LONG_WORD.sub(_respelt, _CHATSPEAK.sub("", question[: 2 * _MAX_CHARS].lower()))
    if len(text) > _MAX_CHARS or (not _LOOKS_BACK.search(text) and len(text.split()) > 3):
        return None
    try:
        period = _between(text, now) or _open_ended(text, now) or _named(text, now)
    except (ValueError, OverflowError):
        return None
    whole = period or Period(_BEGINNING, _whole("day", now)[1], text)
    rest, is_first = _FIRST.subn("", whole.rest)
    rest = re.sub(r"\bever\b", "", rest)
    # With a subject, "the first question" is more likely that of a homework sheet.
    if is_first and re.search(r"\b(?:i|we|my|our)\b", text) and EMPTY.issuperset(terms(rest)):
        return replace(whole, rest=rest, first_only=True)
    return period

"""Reads a message for what it should be searched by."""

import re
from collections.abc import Sequence
from datetime import datetime

from meno.core.languages import LABELS
from meno.memory.wording.periods import find_period
from meno.search.parts import parts_of, without_boilerplate
from meno.search.pieces import PASTE_CHARS, asked
from meno.search.subject import EMPTY
from meno.search.terms import terms

_POINTS_BACK = re.compile(
    r"\b(it|that|this|these|those|them|they|there|instead|the same)\b|^\W*(and|what about)\b", re.I
)
_LAST_TIME = re.compile(
    r"\b(last|previous) (time|session|lesson|conversation|chat|thing)\b|\b(continue where we )?(leave|left) off\b"
    r"|\b(what|where) (did|were|was|have) (we|I)\b(?!.*\bwrong)",
    re.I,
)
_THE_PAST = re.compile(
    r"\b(?:(?:last|previous|other) (?:time|session|lesson|week|day|one we)|(?:you|u) remember|remember when"
    r"|remind me (?:\w+ ){0,2}(?:we|I|my|you)"
    r"|(?:did|had|saw|told me|showed me|like|as) (?:\w+ ){0,3}(?:before|earlier)|how did (?:we|I) (?:fix|solve|do))\b",
    re.I,
)
# A message with more words of substance than this stands on its own, pronouns or not.
_MOST_FOLLOW_UP_TERMS = 2


def substance(text: str) -> list[str]:
    return [term for term in terms(text) if term not in EMPTY]


def is_follow_up(message: str) -> bool:
    if len(message) > 200:
        return False
    count = len(substance(message))
    return count == 0 or (count <= _MOST_FOLLOW_UP_TERMS and _POINTS_BACK.search(message) is not None)


def points_back(message: str) -> bool:
    return _POINTS_BACK.search(message) is not None


def asks_about_the_past(message: str, now: datetime) -> bool:
    words = parts_of(message).prose[-300:]
    return bool(_THE_PAST.search(words) or find_period(words, now))


def is_about_us(message: str) -> bool:
    return re.search(r"\b(we|us|I|me|you)\b", message, re.I) is not None


def asks_only_for_a_time(message: str, now: datetime) -> bool:
    period = find_period(message, now)
    if len(message) > 200 or not (period or _LAST_TIME.search(message)):
        return False
    rest = _LAST_TIME.sub("", period.rest if period else message)
    # Recall is already confined to one language, so naming it adds no subject.
    return not substance(re.sub(rf"\bin ({'|'.join(LABELS)})\b", "", rest, flags=re.I))


def _gist(message: str) -> str:
    words = asked(message)
    if len(message) > PASTE_CHARS and is_follow_up(words):
        # "What is wrong here?" says nothing; the paste is the question.
        return f"{words}\n{without_boilerplate(message)[:PASTE_CHARS]}"
    return words


def search_text(message: str, earlier: Sequence[str] = ()) -> str:
    """`earlier` holds the conversation's questions, oldest first."""
    if is_follow_up(message):
        for question in reversed(earlier):
            if not is_follow_up(question):
                return f"{_gist(question)}\n{message}"
    return _gist(message)

"""Reads a message for what it should be searched by."""

import re
from collections.abc import Sequence
from datetime import datetime

from meno.core.languages import LABELS
from meno.memory.wording.periods import find_period
from meno.search.parts import parts_of, sentences, without_boilerplate
from meno.search.pieces import PASTE_CHARS, asked
from meno.search.subject import EMPTY, content_terms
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
_HAS_HAPPENED = re.compile(
    r"\b(?:(?:did|had|was|were) (?:I|we|you|u|my)|(?:I|we|you|u|ive|I['’]ve) (?:had|did|made|wrote|sent|said)"
    r"|(?:what|why|which|how) (?:was|were)|(?:the|that|my) \w+(?: \w+)? (?:where|that|we|from|one)"
    r"|again|back (?:on|to)|remind me)\b",
    re.I,
)
# A regular verb before its object, since "nested" and "sorted" are seldom verbs, or a common irregular one.
_PAST_TENSE = re.compile(
    r"\b(?:[a-z]{2,}[a-df-z]ed (?:it|this|that|me|my|the|some)|(?:was|were|did|had)(?:n['’]?t)?"
    r"|said|told|made|wrote|sent|gave|came|went|took|broke|lost|found|forgot|kept)\b",
    re.I,
)
_HOW_IT_WENT = re.compile(
    r"\W*(?:(?:how|what|when|where) did (?:we|you|u)|how did I|(?:do )?(?:you|u) remember)\b", re.I
)
_STANDING = frozenset(
    terms("weak strong good bad struggle improve far left project revise progress mistake error")
)
_SHORT_CHARS = 300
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


def refers_back(message: str) -> bool:
    """A short message with no code, about something that has happened."""
    return len(message) < _SHORT_CHARS and not parts_of(message).code and bool(_HAS_HAPPENED.search(message))


def may_look_back(message: str) -> bool:
    """Learners ask about the past in any words, but seldom without its tense."""
    if len(message) >= _SHORT_CHARS or parts_of(message).code:
        return False
    return any(sign.search(message) for sign in (_HAS_HAPPENED, _THE_PAST, _PAST_TENSE))


def is_about_us(message: str) -> bool:
    return re.search(r"\b(we|us|I|me|you)\b", message, re.I) is not None


def asks_only_for_a_time(message: str, now: datetime) -> bool:
    period = find_period(message, now)
    if len(message) > 200 or not (period or _LAST_TIME.search(message)):
        return False
    rest = _LAST_TIME.sub("", period.rest if period else message)
    # Recall is already confined to one language, so naming it adds no subject.
    return not substance(re.sub(rf"\bin ({'|'.join(LABELS)})\b", "", rest, flags=re.I))


def asks_about_the_lessons(message: str, now: datetime) -> bool:
    """Such as "what am I weak at" or "how did we fix that": it brings no task, and nothing is left to solve."""
    if len(message) > _SHORT_CHARS or len(sentences(message)) > 1:
        return False
    words = set(content_terms(message))
    is_about_them = is_about_us(message) and bool(words) and words <= _STANDING
    return is_about_them or asks_only_for_a_time(message, now) or bool(_HOW_IT_WENT.match(message))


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

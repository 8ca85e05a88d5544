"""Reads a message for what it should be searched by."""

import re
from collections.abc import Sequence
from datetime import datetime

from meno.core.languages import LABELS
from meno.memory.wording.periods import find_period
from meno.search.pieces import PASTE_CHARS, asked
from meno.search.terms import terms

# Words that ask for something without saying about what.
_EMPTY = frozenset(
    terms(
        """again also another any anything ask asked back because better bit chat come conversation cover covered
        detail discuss discussed doesn don done earlier elaborate else everything exactly example explain fail fix
        get give go going got happen happened help here hint idea isn know last learn learned learnt lesson like
        look matter mean more need next no not now ok okay one other over please question really recap remember
        remind review said same say see session show simple simpler simply something spoke still stuck studied
        study stuff summarise summarize summary sure take talk talked tell thing things think time told topic
        understand us use way work worked working wrong yes hi hello hey thanks thank morning
        teach taught practice practise practiced concept forgot quiz let"""
    )
)
_POINTS_BACK = re.compile(
    r"\b(it|that|this|these|those|them|they|there|instead|the same)\b|^\W*(and|what about)\b", re.I
)
_LAST_TIME = re.compile(
    r"\b(last|previous) (time|session|lesson|conversation|chat|thing)\b|\b(continue where we )?(leave|left) off\b"
    r"|\b(what|where) (did|were|was|have) (we|I)\b(?!.*\bwrong)",
    re.I,
)
# A message with more words of substance than this stands on its own, pronouns or not.
_MOST_FOLLOW_UP_TERMS = 2


def substance(text: str) -> list[str]:
    return [term for term in terms(text) if term not in _EMPTY]


def is_follow_up(message: str) -> bool:
    if len(message) > 200:
        return False
    count = len(substance(message))
    return count == 0 or (count <= _MOST_FOLLOW_UP_TERMS and _POINTS_BACK.search(message) is not None)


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
    if words != message and is_follow_up(words):
        # "What is wrong here?" says nothing; the paste is the question.
        return f"{words}\n{message[:PASTE_CHARS]}"
    return words


def search_text(message: str, earlier: Sequence[str] = ()) -> str:
    """`earlier` holds the conversation's questions, oldest first."""
    if is_follow_up(message):
        for question in reversed(earlier):
            if not is_follow_up(question):
                return f"{_gist(question)}\n{message}"
    return _gist(message)

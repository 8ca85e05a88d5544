"""The words that say what a text is about. Two programs are not alike for both having a loop and a list."""

import re
import tomllib
from collections import Counter
from functools import cache
from pathlib import Path

import stop_words

from meno.core.attachments import without_marks
from meno.search.once import once
from meno.search.parts import FILE_NAME, parts_of, without_boilerplate
from meno.search.pieces import DEFINITION
from meno.search.terms import STOP_WORDS, fold, is_name, terms

_WORDS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
EMPTY = frozenset(terms(_WORDS["empty"]))
_IDLE = EMPTY | frozenset(terms(_WORDS["everyday"]))
_PROGRAMMING = frozenset(terms(_WORDS["programming"]))
_LANGUAGES = "es pt fr it de nl sv da pl cs ro hu tr id vi ru uk ar hi zh ko".split()  # noqa: SIM905
_WORD = re.compile(r"[^\W\d_]{2,}")
_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`]*`|(?<!\S)[^\s(=_]*+[(=_]\S*", re.S)
# In Japanese, pairs of these spell grammar, not things.
_HIRAGANA = re.compile("[\u3040-\u309f]")
_NAME, _CALL = re.compile(r"(?<![\w.])\w+"), re.compile(r"(?<![\w.])(\w+)\(")
_NOT_OWN = re.compile(
    r"=(?:\w+(?:error|exception)|nonetype|javascript|parse(?:int|float)|(?:my|new)(?:list|str\w*|dict|arr\w*))"
)
_READ_CHARS = 6000


@cache
def _stop_words(language: str) -> frozenset[str]:
    return frozenset(fold(word).casefold() for word in stop_words.get_stop_words(language))


@cache
def _languages_of() -> dict[str, list[str]]:
    """For each stop word, the languages that have it."""
    found: dict[str, list[str]] = {}
    for language in _LANGUAGES:
        for word in _stop_words(language):
            found.setdefault(word, []).append(language)
    return found


@cache
def _english() -> frozenset[str]:
    return STOP_WORDS | frozenset(" ".join(_WORDS.values()).split())


@once
def foreign_stop_words(text: str) -> frozenset[str] | None:
    """Those of the language that the text is written in, or None for English."""
    words = _WORD.findall(fold(_CODE.sub(" ", text[:_READ_CHARS])).casefold())
    others = [word for word in words if word not in _english()]
    hits = Counter(language for word in others for language in _languages_of().get(word, ()))
    best = max(_LANGUAGES, key=hits.__getitem__)
    english = sum(word in STOP_WORDS for word in words)
    if hits[best] > max(english, 1) or (hits[best] and not english and not text.isascii()):
        return _stop_words(best)
    return frozenset() if sum(not word.isascii() for word in words) > english else None


@once
def content_terms(text: str) -> list[str]:
    """Without what anyone says about anything, in whatever language. Each once, in order."""
    text = without_marks(without_boilerplate(text))[:_READ_CHARS]
    foreign = foreign_stop_words(text)
    found = dict.fromkeys(terms(text, STOP_WORDS | foreign) if foreign else terms(text))
    return [t for t in found if t not in _IDLE and len(t) > 1 and not t.isdigit() and not _HIRAGANA.search(t)]


@once
def subject_terms(text: str) -> list[str]:
    """Also without the words of every program."""
    return [term for term in content_terms(text) if term not in _PROGRAMMING]


def defined_in(text: str) -> list[str]:
    """The functions and classes that it defines, as written."""
    return list(dict.fromkeys(next(filter(None, found.groups())) for found in DEFINITION.finditer(text)))


@once
def names_in(text: str) -> list[str]:
    """The terms for the learner's own things: functions, files, and compound names in their sentences."""
    text = text[: 4 * _READ_CHARS]
    parts = parts_of(text)
    mentioned = (*_NAME.findall(parts.prose), *_CALL.findall(parts.code))
    compound = (first for name in mentioned for first in terms(name)[:1] if is_name(first))
    given = (*defined_in(parts.code), *FILE_NAME.findall(parts.prose), *parts.files)
    found = (*(first for name in given for first in terms(name.partition(".")[0])[:1]), *compound)
    return [
        t
        for t in dict.fromkeys(found)
        if t not in _IDLE and t not in _PROGRAMMING and len(t) > 2 and not _NOT_OWN.fullmatch(t)
    ]

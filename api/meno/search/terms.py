"""The words that keyword search matches on, in any script."""

import re
import threading
import unicodedata
import zlib
from collections.abc import Callable, Iterable, Iterator

import Stemmer

from meno.search.once import once

# Scripts written without spaces between words (Thai, Lao, Myanmar, Khmer, kana, Han), and Hangul,
# whose particles attach to the word. They are matched by pairs of characters.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
# `\w` leaves out the vowel signs of Indic scripts.
_WORD = re.compile(f"([{UNSPACED}]+)|((?:[^\\W{UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])+)")
_FENCE_LABEL = re.compile(r"```[\w+#-]*")
_CAMEL_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_RUN = re.compile(r".{1,200}(?:\s|$)|.{1,200}", re.S)
_LATIN_ACCENT = re.compile("(?<=[a-zA-Z])[\u0300-\u036f]+")
# Cutting a word stands in for a stemmer in the languages that have none here.
_FOREIGN_STEM_CHARS = 5

STOP_WORDS = frozenset(
    """a about am an and are as at be been being but by can could d did do does doing for from had has have he
    her his how i if in into is it its just ll m me my of on or our re s she should so t than that the their
    them then there these they this those to too ve very was we were what when where which who whom why will
    with would you your""".split()  # noqa: SIM905
)

_per_thread = threading.local()


def split_identifiers(text: str) -> str:
    return _CAMEL_HUMP.sub(" ", text).replace("_", " ")


def _stemmer() -> Callable[[str], str]:
    if not hasattr(_per_thread, "stem"):
        # No cache: it would keep learners' words, once for each thread.
        _per_thread.stem = Stemmer.Stemmer("english", 0).stemWord
    stem: Callable[[str], str] = _per_thread.stem
    return stem


def stems(words: Iterable[str]) -> Iterator[str]:
    """Of plain English words in lower case."""
    return map(_stemmer(), words)


def _fold_run(text: str) -> str:
    return unicodedata.normalize("NFC", _LATIN_ACCENT.sub("", unicodedata.normalize("NFKD", text)))


def fold(text: str) -> str:
    """One spelling for full-width letters, and for Latin letters with or without their accents."""
    if text.isascii():
        return text
    # In short runs, because normalising takes quadratic time over a long row of combining marks.
    return _RUN.sub(lambda run: _fold_run(run[0]), text)


@once
def terms(text: str, stop_words: frozenset[str] = STOP_WORDS) -> list[str]:
    """Stemmed words in order. A compound name gives its parts, and itself whole, marked by `=`."""
    found: list[str] = []
    stem = _stemmer()
    for unspaced, word in _WORD.findall(fold(_FENCE_LABEL.sub(" ", text))):
        if unspaced:
            found += [unspaced[i : i + 2] for i in range(max(1, len(unspaced) - 1))]
        elif word.isascii() and word.isalpha() and (word.islower() or word.istitle()):
            # Nine words in ten are plain, and need no splitting.
            if (word := word.lower()) not in stop_words:
                found.append(stem(word))
        else:
            parts = split_identifiers(word).casefold().split()
            if len(parts) > 1:
                found.append("=" + "".join(parts))
            found += [
                stem(p) if p.isascii() else p[:_FOREIGN_STEM_CHARS] for p in parts if p not in stop_words
            ]
    return found


def is_name(term: str) -> bool:
    return term.startswith("=")


def term_hash(term: str) -> int:
    return zlib.crc32(term.encode())

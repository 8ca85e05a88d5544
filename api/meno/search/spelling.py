"""Mends the typing slips of a short question, towards the hashed keywords of what is searched."""

import re
from collections.abc import Callable, Iterator
from string import ascii_lowercase

import numpy as np

from meno.search.keywords import Postings
from meno.search.subject import content_terms
from meno.search.terms import STOP_WORDS, stems, term_hash

# A longer question has enough words that are spelt right.
_MOST_CHARS = 120
_MOST_SLIPS = 4
_WORD = re.compile(r"(?<![\w.'’])[A-Za-z][a-z]{2,15}(?![\w'’])")
# In a shorter word, a changed letter or a dropped one mostly makes another real word.
_LONG_WORD = 6


def _one_slip_from(word: str) -> Iterator[str]:
    """The likeliest first. People seldom get the first letter wrong."""
    cuts = [(word[:at], word[at:]) for at in range(1, len(word) + 1)]
    yield from (start + end[1] + end[0] + end[2:] for start, end in cuts if end[1:])
    yield from (start + letter + end for start, end in cuts for letter in ascii_lowercase)
    yield from (
        start + end[1:] for start, end in cuts if end and (len(word) >= _LONG_WORD or start[-1] == end[0])
    )
    if len(word) >= _LONG_WORD:
        yield from (start + letter + end[1:] for start, end in cuts if end for letter in ascii_lowercase)


def _held(words: list[str], postings: Postings) -> list[str]:
    """Those whose stems the postings hold, the commonest first."""
    counts = postings.frequencies(np.array([term_hash(stem) for stem in stems(words)], dtype=np.uint32))
    return [words[at] for at in sorted(np.flatnonzero(counts), key=lambda at: -counts[at])]


def _meant(word: str, postings: Postings, is_common: Callable[[str], bool]) -> str | None:
    near = list(_one_slip_from(word))
    found = [one for one in near if one in STOP_WORDS] or _held(near, postings)
    # Several spellings share a stem, and most of them are no words.
    return next(filter(is_common, found), found[0] if found else None)


def respelt(question: str, postings: Postings, is_common: Callable[[str], bool]) -> str:
    """Unchanged unless every unknown word is one slip from a known one: otherwise it is about something else."""
    if len(question) > _MOST_CHARS:
        return question
    rare = [word for word in dict.fromkeys(map(str.lower, _WORD.findall(question))) if not is_common(word)]
    unknown = [word for word in rare if content_terms(word) and not _held([word], postings)]
    meant = {}
    for word in unknown[:_MOST_SLIPS]:
        if (found := _meant(word, postings, is_common)) is None:
            return question
        meant[word] = found
    return _WORD.sub(lambda word: meant.get(word[0].lower(), word[0]), question)

"""Tells greetings, thanks and chit-chat from anything worth recalling for."""

import re
import tomllib
from functools import cached_property
from pathlib import Path

from meno.ledger.records import Vectors
from meno.search.embedding import Embedder, vector_of
from meno.search.terms import terms

_DATA = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def _words(text: str) -> frozenset[str]:
    """However far their letters are stretched or doubled: "heyyy", "helo"."""
    return frozenset(
        re.sub(r"(.)\1+", r"\1", term) for term in terms(re.sub(r"(.)\1{2,}", r"\1", text.lower()))
    )


_OPENERS = _words(_DATA["openers"])
_SOCIAL = _OPENERS | _words(_DATA["words"])
_CODE_SIGN = re.compile(r"[`_={}\[\]]|\w\(|[a-z]\.[a-z]{2}|[a-z][A-Z]")
_MAX_CHARS = 160
# With more words of substance than this, a message is about something, however it opens.
_MOST_OTHER_WORDS = 3
_LEAST_LIKENESS = 0.6


class SmallTalk:
    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder

    @cached_property
    def _examples(self) -> Vectors:
        return self._embedder.embed([*_DATA["examples"], *_DATA["questions"]])

    def matches(self, text: str, vector: Vectors | None = None) -> bool:
        """Pass the text's vector if it is at hand."""
        if len(text) > _MAX_CHARS or _CODE_SIGN.search(text):
            return False
        if not re.search(r"[\w?]", text):
            return True
        words = _words(text)
        other = words - _SOCIAL
        if not other and words & _OPENERS and not re.search(r"\bwhy\b", text, re.I):
            return True
        if len(other) > _MOST_OTHER_WORDS:
            return False
        likeness = self._examples @ (vector_of(self._embedder, text) if vector is None else vector)
        return bool(likeness.max() >= _LEAST_LIKENESS and likeness.argmax() < len(_DATA["examples"]))

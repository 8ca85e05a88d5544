"""Tells greetings, thanks and chit-chat from anything worth recalling for."""

import re
import tomllib
from functools import cached_property
from pathlib import Path

from meno.ledger.records import Vectors
from meno.memory.embedding import Embedder
from meno.memory.terms import terms

_DATA = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
_SOCIAL = frozenset(terms(_DATA["words"]))
_OPENERS = frozenset(terms(_DATA["openers"])) | {term for term in _SOCIAL if not term.isascii()}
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
        words = set(terms(text))
        other = words - _SOCIAL
        if not other and words & _OPENERS and not re.search(r"\bwhy\b", text, re.I):
            return True
        if len(other) > _MOST_OTHER_WORDS:
            return False
        likeness = self._examples @ (self._embedder.embed([text])[0] if vector is None else vector)
        return bool(likeness.max() >= _LEAST_LIKENESS and likeness.argmax() < len(_DATA["examples"]))

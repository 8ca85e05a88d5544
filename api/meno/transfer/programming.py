"""Tells whether a conversation is about programming: by its code, or else by what it is nearest to in meaning."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from heapq import nlargest
from pathlib import Path

import numpy as np

from meno.ledger.records import Vectors
from meno.search.conversation_language import language_named
from meno.search.embedding import Embedder
from meno.transfer.transcripts import Turn

_EXAMPLES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
_NEAREST = 3
# By how much it must be nearer to the examples of programming, and the same if it names a language or has
# something like code in a sentence. `benchmarks/import_topics.py` measures both.
_MARGIN, _MARGIN_WITH_A_SIGN = 0.0, -0.08
# With one letter beside the underscore, it is as likely a subscript in mathematics.
_INLINE_CODE = re.compile(r"`[^`\n]+`|\w\(\)|[a-z]{2}_[a-z]{2}|\b[A-Za-z][a-z]{2,}[A-Z][a-z]{2}")
# A subject shows at the start, and embedding takes time by the word.
_TITLE_CHARS, _QUESTION_CHARS, _ANSWER_CHARS = 80, 200, 160
# Signs are looked for in the start of each message, and in the later turns with the longest questions.
_SIGN_CHARS, _LATER_TURNS = 4000, 3
# A first question that is shorter may only be a greeting.
_GREETING_CHARS = 50

# The examples' vectors, by embedding model.
_VECTORS: dict[str, tuple[Vectors, Vectors]] = {}


def _examples(embedder: Embedder) -> tuple[Vectors, Vectors]:
    if embedder.model not in _VECTORS:
        _VECTORS[embedder.model] = (
            embedder.embed(_EXAMPLES["programming"]),
            embedder.embed(_EXAMPLES["other"]),
        )
    return _VECTORS[embedder.model]


def _leaning(embedder: Embedder, title: str, turn: Turn) -> float:
    """Above zero, it is nearer to programming than to anything else."""
    text = f"{title[:_TITLE_CHARS]}\n{turn.question[:_QUESTION_CHARS]}\n{turn.answer[:_ANSWER_CHARS]}"
    vector = embedder.embed([text.strip()])[0]
    programming, other = (np.sort(examples @ vector)[-_NEAREST:].mean() for examples in _examples(embedder))
    return float(programming - other)


def _has_sign(title: str, turn: Turn) -> bool:
    has_code = any(_INLINE_CODE.search(text, 0, _SIGN_CHARS) for text in (turn.question, turn.answer))
    return has_code or bool(language_named(title, [(turn.question, turn.answer)]))


def _judged(title: str, turns: Sequence[Turn]) -> Iterator[tuple[Turn, bool]]:
    """The turns worth embedding, each with whether it has a sign of programming."""
    yield turns[0], _has_sign(title, turns[0])
    longest = nlargest(_LATER_TURNS, turns[1:], key=lambda turn: len(turn.question))
    if signed := next((turn for turn in longest if _has_sign(title, turn)), None):
        yield signed, True
    elif longest and len(turns[0].question) < _GREETING_CHARS:
        yield longest[0], False


def reads_as_programming(embedder: Embedder, title: str, turns: Sequence[Turn]) -> bool:
    """For a conversation with no code. It is judged by its first turn, and by at most one later one."""
    return any(
        _leaning(embedder, title, turn) > (_MARGIN_WITH_A_SIGN if has_sign else _MARGIN)
        for turn, has_sign in _judged(title, turns)
    )

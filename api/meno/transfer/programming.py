"""Tells whether a conversation is about programming: by its code, or else by what it is nearest to in meaning."""

import re
import tomllib
from collections.abc import Sequence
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
_INLINE_CODE = re.compile(r"`[^`\n]+`|\w\(\)|[a-z]_[a-z]|\b[A-Za-z][a-z]{2,}[A-Z][a-z]{2}")
# A subject shows at the start, and embedding takes time by the word.
_TITLE_CHARS, _QUESTION_CHARS, _ANSWER_CHARS = 80, 200, 160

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


def _margin(title: str, turn: Turn) -> float:
    has_sign = _INLINE_CODE.search(turn.question) or _INLINE_CODE.search(turn.answer)
    return (
        _MARGIN_WITH_A_SIGN if has_sign or language_named(title, [(turn.question, turn.answer)]) else _MARGIN
    )


def reads_as_programming(embedder: Embedder, title: str, turns: Sequence[Turn]) -> bool:
    """For a conversation with no code. It is judged by its first turn, and by its longest later question."""
    later = sorted(turns[1:], key=lambda turn: len(turn.question))[-1:]
    return any(_leaning(embedder, title, turn) > _margin(title, turn) for turn in (turns[0], *later))

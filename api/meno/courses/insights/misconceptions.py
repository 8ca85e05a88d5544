"""Names the misconception that a message shows, from a fixed list. It needs no language model."""

import re
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from meno.core.attachments import without_documents
from meno.core.runs import Run
from meno.ledger.records import Vectors
from meno.search.embedding import Embedder, vector_of
from meno.search.once import reusing_results
from meno.search.parts import parts_of
from meno.search.pieces import asked

# Of a longer message, the patterns read this much of each end.
_END_CHARS = 3000
# A message's score is its likeness to a misconception's sayings, plus these. See benchmarks/class_view.py.
_SHOWN, _SUGGESTED = 1.0, 0.25
# At 0.6 some plain descriptions were missed, and at 0.5 twice as many questions were named wrongly.
_ENOUGH = 0.55


@dataclass(frozen=True)
class Misconception:
    """misconceptions.toml describes the fields."""

    id: str
    title: str
    concept: str
    advice: str
    about: Sequence[re.Pattern[str]]
    says: Sequence[str]
    shows: Sequence[re.Pattern[str]] = ()
    suggests: Sequence[re.Pattern[str]] = ()
    languages: Sequence[str] = ()


@cache
def _listed() -> tuple[Mapping[str, Misconception], Sequence[str]]:
    tables = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    ordinary = tables.pop("ordinary")
    for table in tables.values():
        table["about"] = [re.compile(rf"(?<![a-z_])(?:{words})", re.I) for words in table["about"]]
        for key in ("shows", "suggests"):
            table[key] = [re.compile(pattern, re.M) for pattern in table.get(key, ())]
    return {name: Misconception(name, **table) for name, table in tables.items()}, ordinary


def misconceptions() -> Mapping[str, Misconception]:
    return _listed()[0]


def _bounded(text: str) -> str:
    lines = text if len(text) <= 2 * _END_CHARS else f"{text[:_END_CHARS]}\n{text[-_END_CHARS:]}"
    return "\n".join(line[:500].rstrip() for line in lines.replace("’", "'").splitlines() if line.strip())


def _signs(known: Misconception, text: str) -> float:
    if any(pattern.search(text) for pattern in known.shows):
        return _SHOWN
    return _SUGGESTED if any(pattern.search(text) for pattern in known.suggests) else 0.0


class Recogniser:
    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        # Sayings are embedded when a message first comes near them.
        self._vectors: dict[Sequence[str], Vectors] = {}

    def _likeness(self, words: Iterable[str], sayings: Sequence[str]) -> float:
        if (key := tuple(sayings)) not in self._vectors:
            self._vectors[key] = self._embedder.embed(sayings)
        return max(float((self._vectors[key] @ vector_of(self._embedder, one)).max()) for one in words)

    @reusing_results()
    def misconception_in(self, question: str, language: str, run: Run | None = None) -> str | None:
        """The id of the likeliest, or None when unsure."""
        every, ordinary = _listed()
        said = without_documents(question)
        text = _bounded(f"{said}\n{run.error if run else ''}")
        # Code can drown a sentence's meaning, or be all of it, so the message is read without it and with it.
        whole = asked(said)
        words = {asked(parts_of(said).prose or said), whole}
        scores = {}
        for known in every.values():
            if known.languages and language not in known.languages:
                continue
            signs = _signs(known, text)
            if signs or all(pattern.search(whole) for pattern in known.about):
                likeness = self._likeness(words, known.says)
                # Wording alone must be nearer to the misconception than to a plain question on its subject.
                if likeness + signs >= _ENOUGH and (signs or likeness > self._likeness(words, ordinary)):
                    scores[known.id] = likeness + signs
        return max(scores, key=scores.__getitem__, default=None)

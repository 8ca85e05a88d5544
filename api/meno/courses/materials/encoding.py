"""Derives from a passage what is searched: vectors and hashed keywords, as for memories."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from meno.ledger.queries.material_versions import Passage
from meno.ledger.records import TERM
from meno.search.embedding import Embedder
from meno.search.parts import parts_of, sentences
from meno.search.terms import split_identifiers, term_hash, terms

# So many passages take about a second to embed, and share a transaction.
AT_ONCE = 32
# Rules, dot leaders and addresses. The model would spend a token on each of their marks, and reads only 256.
_NO_WORDS = re.compile(r"([^\w\s])(?: ?\1){3,}|\bhttps?://[^\s)>]+")
# A material of up to so many passages is a note. A note lists facts that have little to do with each other, and one
# vector for all of them is near to none, so each of its sentences gets a vector too.
NOTE_PASSAGES = 8
_MOST_SENTENCES, _LEAST_WORDS = 16, 3
_WRAPPED = re.compile(r" *\n *(?=[a-z])")


def _searched(passage: Passage) -> str:
    return _NO_WORDS.sub(" ", f"{passage.titles}\n{passage.text}")


def keywords_of(passage: Passage) -> bytes:
    counts = Counter(map(term_hash, terms(_searched(passage))))
    return np.array(list(counts.items()), dtype=TERM).tobytes()


def _sentences(passage: Passage) -> list[str]:
    prose = _WRAPPED.sub(" ", _NO_WORDS.sub(" ", parts_of(passage.text).prose))
    found = (one.lstrip("-*> ") for one in sentences(prose) if not one.startswith("#"))
    return [one for one in found if len(one.split()) >= _LEAST_WORDS][:_MOST_SENTENCES]


def vectors_of(embedder: Embedder, passages: Sequence[Passage], *, is_note: bool) -> list[bytes]:
    """Each passage's vector, followed in a note by those of its sentences.

    A byte for each dimension, which is a quarter of the memory and moves a cosine by about 0.001.
    """
    if not passages:
        return []
    texts = [[_searched(one), *(_sentences(one) if is_note else ())] for one in passages]
    rows = embedder.embed([split_identifiers(text) for own in texts for text in own])
    scaled = (rows * (127 / np.abs(rows).max(axis=1, keepdims=True))).round().astype(np.int8)
    return [own.tobytes() for own in np.split(scaled, np.cumsum([len(own) for own in texts[:-1]], dtype=int))]

"""Derives from an exchange all that recall searches."""

from collections import Counter

import numpy as np

from meno.ledger.records import TERM, Encoding, Exchange
from meno.search.embedding import Embedder
from meno.search.parts import without_boilerplate
from meno.search.pieces import DEFINITION, asked, pieces, whole_text
from meno.search.terms import term_hash, terms

# A word that merely occurs in a paste says less about the exchange than one that was asked or answered.
_PASTED_WORD_WEIGHT = 0.1
_MOST_WEIGHT = 100.0


def _weighted_terms(exchange: Exchange) -> dict[int, float]:
    ask = asked(exchange.question)
    weights: dict[str, float] = dict(Counter(terms(whole_text(ask, exchange.answer))))
    if ask != exchange.question:
        for term in terms(without_boilerplate(exchange.question)):
            weights.setdefault(term, _PASTED_WORD_WEIGHT)
        for definition in DEFINITION.finditer(exchange.question):
            # The whole name, so that a function is found by what it is called.
            for term in terms(next(filter(None, definition.groups())))[:1]:
                weights[term] = max(weights.get(term, 0), 1)
    return {term_hash(term): min(weight, _MOST_WEIGHT) for term, weight in weights.items()}


def encode(embedder: Embedder, exchange: Exchange) -> Encoding | None:
    if exchange.stopped:
        return None
    parts = pieces(exchange.question, exchange.answer)
    return Encoding(
        model=embedder.model,
        vectors=embedder.embed([piece.text for piece in parts]),
        spans=np.array([(piece.start, piece.end) for piece in parts], dtype=np.int32),
        terms=np.array(list(_weighted_terms(exchange).items()), dtype=TERM),
    )

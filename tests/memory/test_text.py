"""The pure readers of text: terms, pieces, periods, and BM25."""

import math
from collections import Counter
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from meno.ledger.queries.encodings import Summary
from meno.ledger.queries.learners import LearnerState
from meno.ledger.records import TERM
from meno.memory.recall.catalogue import Catalogue
from meno.memory.wording.periods import find_period
from meno.search import keywords
from meno.search.pieces import passages
from meno.search.terms import term_hash, terms

FRIDAY = datetime(2026, 3, 13, 1, 30, tzinfo=ZoneInfo("Asia/Tokyo"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("the parseHTTPHeaders", ["=parsehttpheaders", "pars", "http", "header"]),
        ("parse_http_headers", ["=parsehttpheaders", "pars", "http", "header"]),
        ("Función ｆｕｎｃｉｏｎ", ["funcion", "funcion"]),
        ("辞書型 dict", ["辞書", "書型", "dict"]),
        ("सूची", ["सूची"]),
    ],
)
def test_terms_ignore_spelling_conventions(text, expected):
    assert terms(text) == expected


@given(
    st.lists(
        st.sampled_from(["def f(x):\n", "    return x\n", "\n", "word " * 30, "y" * 900, "\r\n"]), max_size=60
    )
)
def test_passages_cover_a_text_exactly_and_fit_the_model(parts):
    text = "".join(parts)
    spans = list(passages(text))
    assert "".join(text[start:end] for start, end in spans) == text
    assert all(0 < end - start <= 800 for start, end in spans)


@pytest.mark.parametrize(
    ("question", "first", "last"),
    [
        ("What did we do yesterday?", "2026-03-12", "2026-03-13"),
        ("what was that thing last week", "2026-03-02", "2026-03-09"),
        ("what did I ask in the last 3 days", "2026-03-10", "2026-03-13"),
        ("we did it two days ago", "2026-03-11", "2026-03-12"),
        ("what did we do on Friday", "2026-03-06", "2026-03-07"),
        ("what did I learn last month?", "2026-02-01", "2026-03-01"),
        ("the bug I had in October", "2025-10-01", "2025-11-01"),
        ("what was it on 3rd of May, 2024", "2024-05-03", "2024-05-04"),
        ("what did we do on 2026-01-05", "2026-01-05", "2026-01-06"),
        ("what did we do last weekend", "2026-03-07", "2026-03-09"),
        ("what did i ask over the weekend?", "2026-03-07", "2026-03-09"),
        ("what did we cover on Feb. 17?", "2026-02-17", "2026-02-18"),
        ("what did we do on 3 mar", "2026-03-03", "2026-03-04"),
        ("what did we do on the 20th?", "2026-02-20", "2026-02-21"),
        ("what did we do on 17/2", "2026-02-17", "2026-02-18"),
        ("what did we do in sept", "2025-09-01", "2025-10-01"),
        ("what did we do tues", "2026-03-10", "2026-03-11"),
        ("what have we covered since Tuesday?", "2026-03-10", "2026-03-14"),
        ("what have i done since last week", "2026-03-02", "2026-03-14"),
        ("what did we do since january", "2026-01-01", "2026-03-14"),
        ("what did we do after March 3", "2026-03-04", "2026-03-14"),
        ("what did we do the day before yesterday", "2026-03-11", "2026-03-12"),
        ("what did we do between February 10 and March 2?", "2026-02-10", "2026-03-03"),
        ("what did we do between the 10th and 18th of feb", "2026-02-10", "2026-02-19"),
        ("what did we do from mar 2-5", "2026-03-02", "2026-03-06"),
        ("what did we do from monday to wednesday", "2026-03-09", "2026-03-12"),
        ("what did we do between 2026-01-05 and 2026-01-07", "2026-01-05", "2026-01-08"),
    ],
)
def test_a_period_is_in_the_learners_days(question, first, last):
    period = find_period(question, FRIDAY)
    assert (f"{period.start:%F %H:%M%z}", f"{period.end:%F}") == (f"{first} 00:00+0900", last)


@pytest.mark.parametrize(
    "question",
    [
        "How do I get yesterday's date?",
        "what did we do on February 31",
        "It may be",
        "we did the sum from 1 to 10",
        "we did the first question of the recursion sheet",
        "what was the first thing in the list",
    ],
)
def test_other_mentions_of_time_are_no_period(question):
    assert find_period(question, FRIDAY) is None


TIME_WORDS = [
    "we did",
    "last",
    "past",
    "999",
    "0",
    "a few",
    "years",
    "week",
    "ago",
    "in",
    "may",
    "31",
    "2024",
    *("since", "between", "and", "before", "after", "monday", "weekend", "today", "first thing"),
]


@given(st.lists(st.sampled_from(TIME_WORDS), max_size=7))
def test_any_period_runs_forwards(words):
    period = find_period(" ".join(words), FRIDAY)
    assert period is None or period.start <= period.end


words = st.lists(st.sampled_from("abcdefgh"), max_size=8)


@given(st.lists(words, min_size=1, max_size=12), words, st.integers(1, 5))
def test_keyword_scores_are_bm25_however_the_rows_arrived(documents, query, step):
    def summary(key):
        packed = np.array([(term_hash(w), n) for w, n in Counter(documents[key]).items()], dtype=TERM)
        return Summary(key, "normal", "go", "question", None, 0, "m", 1, packed.tobytes())

    catalogue = Catalogue.empty()
    for start in range(0, len(documents), step):
        rows = [summary(key) for key in range(start, min(start + step, len(documents)))]
        catalogue = catalogue.extended(rows, "m", LearnerState(1, 0, 0, 0))
    mean_length = max(1, sum(map(len, documents)) / len(documents))

    def bm25(document, word):
        holding = sum(word in other for other in documents)
        rarity, times = math.log(1 + (len(documents) - holding + 0.5) / (holding + 0.5)), document.count(word)
        return rarity * times / (times + 0.9 * (0.6 + 0.4 * len(document) / mean_length))

    expected = [sum(bm25(document, word) for word in set(query)) for document in documents]
    assert keywords.match(catalogue.segments, catalogue.lengths, query).scores == pytest.approx(expected)

from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from meno.core.dates import read_moment
from meno.core.languages import normalise_language


@pytest.mark.parametrize(
    ("spellings", "language"),
    [
        (["JS", "JavaScript ", "Node.js", "java script", "ES6"], "javascript"),
        (["C#", "c-sharp", "C Sharp", "Ｃ＃"], "csharp"),
        (["C++", "c++17", "CPP"], "cpp"),
        (["C", "c99"], "c"),
        (["Python 3.12", "py", "python3", "Python 3.x"], "python"),
        (["CS50"], "cs50"),
        (["C--"], "c--"),
        (["  Common   LISP", "common lisp"], "common lisp"),
    ],
)
def test_each_language_has_one_name(spellings, language):
    assert {normalise_language(spelling) for spelling in spellings} == {language}


@given(st.text(max_size=20))
def test_a_normalised_language_stays_as_it_is(name):
    assert normalise_language(normalise_language(name)) == normalise_language(name)


@pytest.mark.parametrize(
    "spelling",
    [
        "2026-01-25T09:30:00Z",
        "2026-01-25 09:30",
        "2026-01-25T11:30:00+02:00",
        "2026/01/25 09:30",
        "25.01.2026 09:30",
        "1/25/2026 9:30 AM",
        "Sun, 25 Jan 2026 09:30:00 GMT",
        "January 25, 2026 10:30 CET",
        "Sun Jan 25 2026 11:30:00 GMT+0200 (Eastern European Standard Time)",
        "2026-01-25 04:30 UTC-5",
        1769333400,
        "1769333400000",
    ],
)
def test_a_time_reads_the_same_however_it_is_spelled(spelling):
    assert read_moment(spelling) == datetime(2026, 1, 25, 9, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    "spelling", ["03/04/2026", "March 2026", "soon", "2026-01-25 09:30 IST", True, 46047, 1e300]
)
def test_an_unclear_time_is_refused(spelling):
    with pytest.raises(ValueError, match="write it like"):
        read_moment(spelling)


@given(st.text("0123456789-/:.+TZ jan", max_size=30))
def test_any_text_is_a_time_or_a_clear_refusal(text):
    try:
        assert read_moment(text).tzinfo == UTC
    except ValueError as error:
        assert "write it like" in str(error)

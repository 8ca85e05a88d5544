"""The reader gives what the standard library would, while holding only a record at a time."""

import json
import tracemalloc
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from meno.core.errors import InvalidError
from meno.core.json_input import parse_json
from meno.transfer import checking
from meno.transfer.readers import json_stream, meno_json
from meno.transfer.readers.json_stream import JsonStream
from meno.transfer.readers.meno_json import check_import, read_import
from meno.transfer.records import ExchangeRecord

RECORD = {"question": "Why?", "answer": "Because."}
ONE = json.dumps(RECORD)
TEXTS = st.text('a "\\\n[{,é😀\ud800', max_size=6)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=8,
)


def exchanges_in(data, size=1 << 16):
    data = data.encode() if isinstance(data, str) else data
    with closing(check_import(data[at : at + size] for at in range(0, len(data), size))) as file:
        return list(file.records("exchanges"))


def fault_in(data):
    with pytest.raises(InvalidError) as caught:
        exchanges_in(data)
    return str(caught.value)


def walked(text, chunk_size):
    stream = JsonStream(text[at : at + chunk_size] for at in range(0, len(text), chunk_size))

    def member():
        return list(stream.items("list", 1)) if stream.peek() == "[" else stream.value("member", 1)

    document = {key: member() for key in stream.keys()} if stream.peek() == "{" else member()  # noqa: SIM118
    stream.require_end()
    return document


def outcome(read, *arguments):
    try:
        return read(*arguments)
    except InvalidError as error:
        return str(error)


@settings(max_examples=300)
@given(st.dictionaries(TEXTS, VALUES, max_size=4) | VALUES, st.data())
def test_any_text_cut_anywhere_gives_the_standard_value_or_error(value, data):
    text = json.dumps(
        value, indent=data.draw(st.sampled_from([None, 1])), ensure_ascii=data.draw(st.booleans())
    )
    if data.draw(st.booleans()):
        at = data.draw(st.integers(0, len(text)))
        text = text[:at] + data.draw(st.sampled_from(["", *'",:[]{}\\x'])) + text[at + 1 :]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_stream, "_AHEAD", 48)
        found, expected = outcome(walked, text, data.draw(st.integers(1, 9))), outcome(parse_json, text)
    # Newer Pythons have words of their own for a trailing comma.
    assert found == expected or "trailing comma" in expected


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("size", [1, 7])
def test_a_character_may_lie_across_two_pieces(encoding, size):
    text = json.dumps([{"question": "é😀漢" * 9, "answer": "\ud83d"}], ensure_ascii=False) + "\x1a"
    [record] = exchanges_in(text.encode(encoding, "surrogatepass"), size)
    assert (record.question, record.answer) == ("é😀漢" * 9, "\ufffd")


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_line_has_its_number_whatever_ends_it(ending):
    with pytest.raises(InvalidError, match="line 3: is not JSON"):
        exchanges_in(ending.join([ONE, ONE, "\x1a", ONE]), 1)


def test_a_small_file_can_be_had_whole():
    file = read_import(f'{{"exchanges": [{ONE}], "retention_days": 7}}'.encode())
    assert (file.exchanges, file.retention_days, file.notes) == ([ExchangeRecord(**RECORD)], 7, [])


def test_the_longest_exchange_is_read_however_it_is_escaped():
    longest = {"question": "😀" * 50_000, "answer": "😀" * 200_000}
    for text in (json.dumps([longest, RECORD]), f"{json.dumps(longest)}\n{ONE}"):
        assert [record.answer for record in exchanges_in(text)] == [longest["answer"], "Because."]


def test_unknown_fields_are_passed_over_and_the_later_of_two_fields_counts():
    text = f'{{"exchanges": [{{}}], "other": [{{"a": [1]}}, 2], "Exchanges": [{ONE}], "notes": null}}'
    assert len(exchanges_in(text)) == 1


@pytest.mark.parametrize(
    ("data", "fault"),
    [
        ("", "body: is not JSON: Expecting value, line 1 column 1"),
        ("7", "body: must be a JSON object"),
        ("{}", "exchanges: field required"),
        ('{"exchanges": 7}', "exchanges: input should be a valid list"),
        ('{"exchanges": [{}], "version": 2}', "version: this file is from a newer Meno"),
        ('{"exchanges": [{}], "cards": [{}]}', "cards[0].id: field required"),
        ("[{}, NaN]", "body: NaN is not a JSON number"),
        (f"[{ONE}] x", "body: is not JSON: Extra data"),
        ("[" * 17 + "]" * 17, "body: is nested more than 16 levels deep"),
        (b"[" + b" " * 70_000 + b"\xff]", "body: is not UTF-8 text (byte 70001)"),
        (f"{ONE}\n".encode() * 2000 + b"\xff", "body: is not UTF-8 text (byte 86000)"),
        ('{"notes": [' + '{"text": "a"},' * 200 + "{}]}", "notes: list should have at most 200 items"),
        # The first record never closes, which must not be reported as its being too large.
        (f"[{ONE[:-1]},\n" + f"{ONE},\n" * 20_000, "double quotes, line 2 column 1"),
    ],
    ids=range(13),
)
def test_a_fault_is_named(data, fault):
    assert fault in fault_in(data)


WRONG = {
    "empty records": ("[", "{},", "exchanges[0].question: field required"),
    "empty records in one": ('[{"tags": [', "{},", "exchanges[0]: is too large"),
    "empty records in a line": (f'{ONE}\n{{"tags": [', "{},", "line 2: is too large"),
    "a string": ('"', "x", "must be a JSON object"),
    "an answer": ('[{"answer": "', "x", "exchanges[0]: is too large"),
    "nesting": ("", "[", "nested more than 16"),
    "keys": ("[{", '"a":1,', "exchanges[0]: is too large"),
    "outer keys": ("{", '"a":1,', "records and fields"),
    "digits": ("[", "1", "too many digits"),
    "blanks": ("", " ", "is not JSON"),
    "prose": ("", "Dear diary, ", "is not JSON"),
}


@pytest.mark.parametrize(("start", "unit", "fault"), WRONG.values(), ids=WRONG)
def test_a_wrong_file_is_refused_without_being_held_in_memory(start, unit, fault, monkeypatch):
    for name, smaller in {
        "MAX_RECORD_CHARS": 200_000,
        "MAX_RECORD_TOKENS": 5000,
        "MAX_ENTRIES": 3000,
    }.items():
        monkeypatch.setattr(json_stream, name, smaller)
    monkeypatch.setattr(meno_json, "_FIRST_RECORD_BYTES", 1_000_000)
    if fault.endswith("required"):
        monkeypatch.setitem(checking._LISTS, "exchanges", (ExchangeRecord, 1000))
    file = (start + unit * (8_000_000 // len(unit))).encode()
    tracemalloc.start()
    try:
        assert fault in fault_in(file)
        assert tracemalloc.get_traced_memory()[1] < 2_000_000
    finally:
        tracemalloc.stop()

"""What holds for both SDKs."""

import logging
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from meno.llm.protocol import Finished, Message, ModelError, Retract, Waiting
from tests.llm.driving import QUESTION, answer, eventually, failure, first_text, shown
from tests.support.scripted_llm import Reply


def test_a_reply_streams_in_pieces_and_ends_with_its_usage(llm, hosted):
    llm.script("Check the index.")
    events = [event for event in hosted().stream(QUESTION) if not isinstance(event, Waiting)]
    assert [event.text for event in events[:-1]] == ["Check ", "the ", "index."]
    assert events[-1] == Finished(truncated=False, prompt_tokens=10, reply_tokens=3)


def test_reasoning_in_a_field_of_its_own_is_not_the_answer(llm, hosted):
    llm.script(Reply("Use len().", reasoning="The learner seems lost."))
    assert answer(hosted()) == "Use len()."


def test_reasoning_with_only_a_closing_tag_is_retracted(llm, hosted):
    llm.script(Reply(chunks=["Let me see.", "</th", "ink>\n\n", "Use len()."]))
    events = list(hosted().stream(QUESTION))
    assert Retract() in events
    assert shown(events) == "Use len()."


@pytest.mark.parametrize("reply", ["", " \n", "<think>Hmm, so", Reply(reasoning="Hmm")])
def test_a_reply_with_nothing_to_show_is_an_error(llm, hosted, reply):
    llm.script(reply)
    assert failure(hosted()).kind == "bad_reply"


@pytest.mark.parametrize(
    "fault",
    [
        Reply(status=500),
        Reply(status=529),
        Reply(status=429, headers={"Retry-After": "0"}),
        Reply("x", fail_after=0),
        Reply("x", drop_after=0),
        Reply("x", end_after=0),
        Reply("<think>so far unseen", drop_after=2),
    ],
)
def test_a_passing_fault_before_any_text_is_retried(llm, hosted, fault):
    llm.script(fault, "Fine.")
    assert answer(hosted()) == "Fine."


@pytest.mark.parametrize("fault", ["fail_after", "drop_after", "end_after"])
def test_a_fault_after_text_is_an_error_and_is_not_retried(llm, hosted, fault):
    llm.script(Reply("one two three", **{fault: 2}))
    failure(hosted())
    assert len(llm.requests) == 1


def test_retries_are_bounded(llm, hosted):
    llm.default = Reply(status=503)
    assert failure(hosted(llm_retries=2)).kind == "busy"
    assert len(llm.requests) == 3


@pytest.mark.parametrize(
    ("reply", "kind"),
    [
        (Reply(status=401), "auth"),
        (Reply(status=402), "quota"),
        (Reply(status=400), "setup"),
        (Reply(status=404), "setup"),
        (Reply(status=500, headers={"x-should-retry": "false"}), "unreachable"),
        (Reply("x", fail_after=0, error={"type": "authentication_error"}), "auth"),
    ],
)
def test_a_lasting_fault_is_not_retried(llm, hosted, reply, kind):
    llm.default = reply
    assert failure(hosted()).kind == kind
    assert len(llm.requests) == 1


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"Retry-After": "90"}, 90),
        ({"retry-after-ms": "30000", "Retry-After": "31"}, 30),
        ({"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"}, 3600),
    ],
)
def test_a_long_retry_after_is_passed_on_rather_than_waited_for(llm, hosted, headers, seconds):
    llm.default = Reply(status=429, headers=headers)
    error = failure(hosted())
    assert (error.kind, error.retry_after, len(llm.requests)) == ("rate_limited", seconds, 1)


def test_a_server_that_is_down_is_unreachable(llm, hosted):
    model = hosted()
    llm.stop()
    assert failure(model).kind == "unreachable"


def test_a_web_page_in_place_of_a_stream_is_an_error(llm, hosted):
    llm.default = Reply(body="<html>Welcome</html>")
    assert failure(hosted()).kind == "bad_reply"


@pytest.mark.parametrize(
    ("limit", "reply"),
    [
        ("llm_first_token_timeout", Reply("a b", hang_after=0)),
        ("llm_silence_timeout", Reply("a b", hang_after=1)),
        ("llm_reply_timeout", Reply("a " * 2000, delay=0.05)),
    ],
)
def test_each_deadline_ends_the_request(llm, hosted, limit, reply):
    llm.default = reply
    assert failure(hosted(**{limit: 0.2})).kind == "timeout"
    eventually(lambda: llm.active == 0)


def test_a_silent_model_ticks_and_closing_the_stream_hangs_up(llm, hosted):
    llm.script(Reply("one two", hang_after=1))
    events = hosted().stream(QUESTION)
    first_text(events)
    assert next(events) == Waiting()
    events.close()
    eventually(lambda: llm.cancelled == 1)


def test_closing_the_model_ends_its_streams_and_its_thread(llm, hosted):
    llm.script(Reply("one two", hang_after=1))
    before = set(threading.enumerate())
    model = hosted()
    events = model.stream(QUESTION)
    first_text(events)
    model.close()
    with pytest.raises(ModelError):
        list(events)
    assert failure(model).kind == "not_ready"
    eventually(lambda: set(threading.enumerate()) <= before)


def test_a_server_that_ignores_the_reply_limit_is_cut_off(llm, hosted):
    llm.script("word " * 1000)
    events = list(hosted(llm_reply_tokens=16).stream(QUESTION))
    assert events[-1].truncated
    assert len(shown(events)) < 300


def test_half_a_surrogate_pair_does_not_fail_the_request(hosted):
    assert answer(hosted(), [Message("user", "broken \ud83d")])


@pytest.mark.parametrize("options", [{"status": 400}, {"status": 500}, {"fail_after": 0}])
def test_errors_and_logs_hold_no_key_question_or_provider_text(llm, hosted, caplog, options):
    leak = "sk-ant-secret Why does my loop fail?"
    llm.default = Reply("x", error={"message": leak, "code": leak, "type": leak}, **options)
    with caplog.at_level(logging.INFO):
        error = failure(hosted())
    assert "Model request failed" in caplog.text
    assert error.__cause__ is None and error.__context__ is None
    for secret in ("secret", "loop"):
        assert secret not in caplog.text + str(error)


def test_more_than_a_hundred_streams_are_open_at_once(llm, hosted):
    llm.default = Reply("one two", hang_after=1)
    model = hosted()
    streams = [model.stream(QUESTION) for _ in range(120)]
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(first_text, streams))
    assert llm.active == 120
    for events in streams:
        events.close()
    eventually(lambda: llm.cancelled == 120)

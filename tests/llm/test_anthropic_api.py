import pytest

from meno.llm.protocol import Message
from tests.llm.driving import QUESTION, answer, failure
from tests.support.scripted_llm import Reply


def test_the_system_prompt_is_a_field_and_sampling_is_left_alone(llm, claude):
    answer(claude())
    request = llm.requests[0]
    assert request["system"] == "You are a tutor."
    assert request.keys() == {"model", "system", "messages", "max_tokens", "stream"}
    assert "sk-ant-secret" in str(llm.request_headers[0])


def test_turns_begin_and_end_with_the_learner_and_none_is_blank(llm, claude):
    turns = [("assistant", "a"), ("user", "b"), ("assistant", " "), ("user", "c"), ("assistant", "d")]
    answer(claude(), [Message(*turn) for turn in turns])
    assert [turn["content"] for turn in llm.requests[0]["messages"]] == ["b", "c"]


@pytest.mark.parametrize("stop", ["max_tokens", "model_context_window_exceeded"])
def test_a_reply_cut_at_a_limit_says_so(llm, claude, stop):
    llm.script(Reply("It goes", finish=stop))
    assert list(claude().stream(QUESTION))[-1].truncated


def test_overload_inside_the_stream_is_known_by_its_type(llm, claude):
    llm.default = Reply("x", fail_after=0, error={"type": "overloaded_error"})
    assert failure(claude()).kind == "busy"


SPEND_CAP = {"type": "rate_limit_error", "details": {"error_code": "enforced_spend_limit_reached"}}
NO_CREDIT = {"type": "invalid_request_error", "message": "Your credit balance is too low."}


@pytest.mark.parametrize(
    ("reply", "kind"),
    [
        (Reply("I", finish="refusal"), "refused"),
        (Reply(status=429, error=SPEND_CAP), "quota"),
        (Reply(status=400, error=NO_CREDIT), "quota"),
    ],
)
def test_refusals_and_billing_faults_fail_without_a_retry(llm, claude, reply, kind):
    llm.default = reply
    assert (failure(claude()).kind, len(llm.requests)) == (kind, 1)

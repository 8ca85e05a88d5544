import pytest

from tests.llm.driving import QUESTION, answer, failure
from tests.support.scripted_llm import Reply


def test_a_server_without_a_key_is_sent_nothing_that_belongs_to_openai(llm, compatible, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "private")
    answer(compatible())
    assert "authorization" not in llm.request_headers[0]
    assert "private" not in str(llm.request_headers[0])


def test_a_server_with_a_key_gets_that_key(llm, compatible):
    answer(compatible(llm_api_key="for-this-server", OPENAI_API_KEY="for-openai"))
    assert llm.request_headers[0]["authorization"] == "Bearer for-this-server"


def test_loopback_is_not_reached_through_a_proxy(llm, compatible, monkeypatch):
    monkeypatch.setenv("http_proxy", llm.origin)
    monkeypatch.setenv("no_proxy", "")
    assert answer(compatible())


def test_openai_gets_the_new_name_of_the_limit_and_no_temperature(llm, opened):
    answer(opened(OPENAI_API_KEY="key", llm_reply_tokens=99))
    assert llm.requests[0]["max_completion_tokens"] == 99
    assert not {"max_tokens", "temperature"} & llm.requests[0].keys()


def test_another_server_gets_the_old_name_until_it_refuses_it(llm, compatible):
    llm.script(Reply(status=400, error={"code": "unsupported_parameter", "param": "max_tokens"}))
    model = compatible(llm_retries=0)
    assert answer(model) and answer(model)
    assert ["max_tokens" in request for request in llm.requests] == [True, False, False]
    assert llm.requests[-1]["max_completion_tokens"] == model.budget.reply


def test_usage_is_not_asked_of_a_server_that_refuses_the_option(llm, compatible):
    llm.script(Reply(status=422, error={"message": "stream_options: extra inputs are not permitted"}))
    assert answer(compatible(llm_retries=0))
    assert "stream_options" not in llm.requests[1]


def test_chunks_without_choices_or_delta_are_passed_over(llm, compatible):
    odd = ({"choices": []}, {"choices": None}, {}, {"choices": [{"index": 0}]})
    llm.script(Reply("Fine.", prelude=odd))
    assert answer(compatible()) == "Fine."


def test_content_in_parts_keeps_only_the_text(llm, compatible):
    llm.script(Reply(chunks=[[{"type": "thinking", "thinking": []}], [{"type": "text", "text": "Fine."}]]))
    assert answer(compatible()) == "Fine."


def test_a_chunk_that_is_not_json_is_a_bad_reply(llm, compatible):
    llm.default = Reply("Fine.", prelude=("{broken",))
    assert failure(compatible()).kind == "bad_reply"


def test_a_reply_cut_at_the_limit_says_so(llm, compatible):
    llm.script(Reply("It goes", finish="length"))
    assert list(compatible().stream(QUESTION))[-1].truncated


@pytest.mark.parametrize(
    ("reply", "kind"),
    [
        (Reply("It", finish="content_filter"), "refused"),
        (Reply("It", finish="error"), "bad_reply"),
        (Reply(prelude=({"choices": [{"delta": {"refusal": "No."}}]},)), "refused"),
        (Reply(status=429, error={"code": "insufficient_quota"}), "quota"),
        (Reply("It", fail_after=0, error={"code": 402}), "quota"),
    ],
)
def test_filters_and_billing_faults_fail_without_a_retry(llm, compatible, reply, kind):
    llm.default = reply
    assert (failure(compatible()).kind, len(llm.requests)) == (kind, 1)

"""Errors and odd streams in the shapes that providers send them, replayed over HTTP."""

import json

import pytest

from meno.llm import causes
from meno.llm.diagnosis import in_full
from tests.llm.driving import QUESTION, answer, failure, settings_with, shown
from tests.llm.test_pictures import WITH_SCREENSHOT
from tests.support.scripted_llm import Reply

EVENTS = {"Content-Type": "text/event-stream"}


def whole(status, body, **headers):
    return Reply(status=status, body=json.dumps(body), headers={"Content-Type": "application/json"} | headers)


def error(status, message="", **fields):
    return Reply(status=status, error={"message": message} | fields)


def chunk(text, **choice):
    return "data: " + json.dumps({"choices": [{"delta": {"content": text}} | choice]})


def broken_off(event):
    return Reply(body=f"{chunk('It is')}\n\n{event}\n\ndata: [DONE]\n\n", headers=EVENTS)


def assert_causes(llm, model, cases, messages=QUESTION):
    for reply, cause in cases:
        llm.reset()
        llm.default = reply
        found = failure(model, messages)
        assert (found.kind, str(found), len(llm.requests)) == (cause.kind, cause.for_the_learner, 1), reply
        assert found.for_the_operator.startswith(cause.for_the_operator), reply


def test_each_lasting_fault_of_a_compatible_server_is_laid_at_the_right_door(llm, compatible):
    gemini = {"code": 400, "message": "Please pass a valid API key", "status": "INVALID_ARGUMENT"}
    flagged = {"reasons": ["violence"], "flagged_input": "kill the child process"}
    cases = [
        (whole(400, [{"error": gemini}]), causes.BAD_KEY),
        (whole(400, {"error": {"details": [{"reason": "API_KEY_INVALID"}]}}), causes.BAD_KEY),
        (whole(400, {"error": "Incorrect API key provided"}), causes.BAD_KEY),
        (error(400, "User location is not supported"), causes.UNEXPLAINED),
        (Reply(status=400, body="<html>Bad request</html>"), causes.UNEXPLAINED),
        (whole(422, {"detail": [{"msg": "Field required"}]}), causes.UNEXPLAINED),
        (error(403, "Not allowed", code=403, metadata=flagged), causes.FILTERED),
        (error(403, "Key limit exceeded (monthly limit)"), causes.UNPAID),
        (error(403, "Your account was flagged"), causes.BAD_KEY),
        (error(404, "No endpoints match your guardrail restrictions"), causes.NO_SUCH_MODEL),
        (error(403, "Your resource is blocked: it may violate our content policy."), causes.UNEXPLAINED),
        (error(403, "m requires moderation. Your input was flagged for violence"), causes.FILTERED),
        (
            whole(422, {"detail": [{"msg": "Not permitted", "input": "my moderation bot"}]}),
            causes.UNEXPLAINED,
        ),
        (whole(422, {"message": {"detail": [{"msg": "Extra", "input": "credit card"}]}}), causes.UNEXPLAINED),
        (broken_off('data: {"object": "error", "message": "No", "code": 401}'), causes.BAD_KEY),
        (broken_off('event: error\ndata: {"message": "No", "code": 402}'), causes.UNPAID),
        (broken_off('event: error\ndata: {"error": {"code": 402}}'), causes.UNPAID),
        (broken_off("event: error\ndata: upstream closed"), causes.UNREACHABLE),
        (error(403, "Forbidden"), causes.BAD_KEY),
        (error(402, "Insufficient credits"), causes.UNPAID),
        (error(429, code="project_spend_limit_exceeded"), causes.UNPAID),
        (error(400, code="content_filter"), causes.FILTERED),
        (error(400, code="context_length_exceeded"), causes.TOO_LONG),
        (whole(200, {"error": {"code": 401}}), causes.BAD_KEY),
        (Reply("It is", fail_after=1, error={"code": 403, "metadata": flagged}), causes.FILTERED),
        (Reply("It is", fail_after=1, error={"code": "server_error"}), causes.UNREACHABLE),
        (Reply(prelude=({"choices": [{"error": {"code": 402}}]},)), causes.UNPAID),
        (Reply("It", finish="content_filter: PROHIBITED_CONTENT"), causes.FILTERED),
        (Reply(finish="content_filter: RECITATION"), causes.FILTERED),
        (Reply(reasoning="Hmm", finish="length"), causes.ALL_REASONING),
    ]
    assert_causes(llm, compatible(), cases)


def test_each_lasting_fault_of_anthropics_is_laid_at_the_right_door(llm, claude):
    invalid = {"type": "invalid_request_error"}
    contract = {"type": "rate_limit_error", "details": {"error_code": "contract_spend_limit_reached"}}
    cases = [
        (error(400, "You have reached your specified API usage limits.", **invalid), causes.UNPAID),
        (error(429, **contract), causes.UNPAID),
        (error(400, **contract), causes.UNPAID),
        (Reply("It is", fail_after=1, error=contract), causes.UNPAID),
        (error(400, "With this API key, anthropic-workspace-id is required", **invalid), causes.NO_WORKSPACE),
        (error(400, "prompt is too long: 250000 tokens", **invalid), causes.TOO_LONG),
        (error(400, "Error", **invalid), causes.UNEXPLAINED),
    ]
    assert_causes(llm, claude(), cases)


def test_a_refused_picture_brings_the_advice_to_paste_the_text(llm, hosted):
    cases = [
        (error(500, "image input is not supported"), causes.NO_PICTURES),
        (error(404, "No endpoints found that support image input"), causes.NO_PICTURES),
        (error(400, "unknown variant `image_url`"), causes.NO_PICTURES),
        (error(413), causes.NO_PICTURES),
        (error(400), causes.MAYBE_THE_PICTURE),
        (error(400, "API key not valid"), causes.BAD_KEY),
        (error(404, "model 'llama3.2-vision' not found"), causes.NO_SUCH_MODEL),
    ]
    assert_causes(llm, hosted(), cases, WITH_SCREENSHOT)
    assert all("paste the text" in cause.for_the_learner for _, cause in cases[:5])


def test_what_passes_is_retried_though_it_speaks_of_money(llm, compatible):
    model = compatible()
    for reply in (
        whole(402, {"error": {"code": 402, "message": "Not enough credits yet"}}, **{"Retry-After": "0"}),
        whole(429, [{"error": {"message": "Check your billing details", "status": "RESOURCE_EXHAUSTED"}}]),
    ):
        llm.script(reply, "Fine.")
        assert answer(model) == "Fine."


def test_a_stream_is_complete_once_done_came_however_it_ends(llm, compatible):
    model = compatible(llm_retries=0)
    for ending in ("\n\n", "\n", "", "\r\n\r\n"):
        llm.script(Reply(body=f"{chunk('At ')}\n\n{chunk('zero.')}\n\ndata: [DONE]{ending}", headers=EVENTS))
        events = list(model.stream(QUESTION))
        assert (shown(events), events[-1].truncated) == ("At zero.", False)


def test_keep_alives_a_wrong_content_type_and_an_unended_last_event_lose_nothing(llm, compatible):
    last = chunk("zero\u2028.", finish_reason="stop").replace("\\u2028", "\u2028")
    llm.script(Reply(body=f": wait\n\n{chunk('At ')}\n\ndata:\n\nevent: ping\ndata: alive\n\n{last}"))
    assert answer(compatible(llm_retries=0)) == "At zero\u2028."


def test_cached_tokens_are_read_under_each_servers_name(llm, compatible):
    model = compatible()
    for usage in ({"cached_tokens": 7}, {"prompt_cache_hit_tokens": 7, "prompt_tokens_details": None}):
        llm.script(Reply("Fine.", usage=usage))
        assert list(model.stream(QUESTION))[-1].cached_tokens == 7


def test_a_server_that_does_not_stream_is_understood(llm, compatible):
    llm.script(whole(200, {"choices": [{"message": {"content": "At zero."}, "finish_reason": "stop"}]}))
    assert answer(compatible()) == "At zero."


@pytest.mark.parametrize(
    "choice",
    [
        {"finish_reason": "content_filter: RECITATION"},
        {"finish_reason": "content_filter", "native_finish_reason": "RECITATION"},
    ],
)
def test_a_recitation_is_kept_as_a_reply_that_was_cut_off(llm, compatible, choice):
    llm.script(Reply(body=f"{chunk('It goes', **choice)}\n\ndata: [DONE]\n\n", headers=EVENTS))
    events = list(compatible().stream(QUESTION))
    assert (shown(events), events[-1].truncated, events[-1].filtered) == ("It goes", True, True)


def test_the_doctors_account_quotes_the_provider_without_the_key(llm, compatible):
    llm.script(error(400, "Region closed for\n\x1bsesame-42, that is se***42"))
    values = {"llm_base_url": llm.base_url, "llm_model": "scripted", "llm_api_key": "sesame-42"}
    said = in_full(failure(compatible(**values)), settings_with(**values))
    assert said.endswith('The provider said: "Region closed for [key], that is [key]"')


@pytest.mark.sqlite_only
def test_the_doctor_names_the_setting_for_a_workspace(llm, command):
    llm.default = error(400, "anthropic-workspace-id is required", type="invalid_request_error")
    unset = {"MENO_LLM_BASE_URL": "", "MENO_LLM_MODEL": ""}
    said = command("doctor", ANTHROPIC_API_KEY="sk-ant-secret", ANTHROPIC_BASE_URL=llm.origin, **unset).output
    assert "Set ANTHROPIC_WORKSPACE_ID" in said and "sk-ant-secret" not in said

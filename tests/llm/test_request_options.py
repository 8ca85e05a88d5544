"""What a request holds besides the prompt: options, a workspace and cache points."""

import json

import pytest
from pydantic import ValidationError

from meno.llm import servers
from meno.llm.protocol import Message
from tests.llm.driving import QUESTION, answer, settings_with
from tests.support.scripted_llm import Reply

TURNS = [Message(role, f"{role} {turn}") for turn in (1, 2, 3) for role in ("user", "assistant")]
FOURTH_TURN = [Message("system", "system"), *TURNS, Message("user", "memories, and the question")]
FROM_OLLAMA = Reply("Fine.", prelude=({"system_fingerprint": "fp_ollama"},))


def marked(request, mark):
    contents = [request.get("system", ""), *(turn["content"] for turn in request["messages"])]
    return [part["text"] for parts in contents if isinstance(parts, list) for part in parts if mark in part]


def test_openai_stores_nothing_and_caches_only_what_the_next_prompt_repeats(llm, opened):
    model = opened(OPENAI_API_KEY="key")
    answer(model, FOURTH_TURN[:-2])
    answer(model, FOURTH_TURN)
    before, request = llm.raw_requests
    assert (request["model"], request["store"]) == ("gpt-6.1-terra", False)
    assert request["prompt_cache_options"] == {"mode": "explicit"}
    assert marked(before, "prompt_cache_breakpoint") == ["system", "user 1", "user 2"]
    assert marked(request, "prompt_cache_breakpoint") == ["system", "user 2", "user 3"]
    assert request["prompt_cache_key"] == before["prompt_cache_key"]


def test_anthropic_caches_the_earlier_turns_and_its_counts_are_added_up(llm, claude):
    llm.script(Reply("Fine.", usage={"cache_read_input_tokens": 700, "cache_creation_input_tokens": 90}))
    last = list(claude().stream(FOURTH_TURN))[-1]
    assert marked(llm.raw_requests[0], "cache_control") == ["system", "assistant 2", "assistant 3"]
    assert (last.prompt_tokens, last.cached_tokens, last.cache_write_tokens) == (800, 700, 90)


def test_no_point_goes_where_it_is_unknown_or_unwanted(llm, opened, compatible, claude):
    answer(compatible(llm_model="gpt-6.1-terra"), FOURTH_TURN)
    answer(opened(OPENAI_API_KEY="key", llm_model="gpt-5.5"), FOURTH_TURN)
    answer(claude(llm_prompt_cache=False), FOURTH_TURN)
    assert "cache" not in json.dumps(list(llm.raw_requests))
    assert llm.requests[0].keys() == {"model", "messages", "stream", "stream_options", "max_tokens"}
    answer(opened(OPENAI_API_KEY="key", llm_prompt_cache=False), FOURTH_TURN)
    assert llm.requests[-1]["prompt_cache_options"] == {"mode": "explicit"}
    assert marked(llm.raw_requests[-1], "prompt_cache_breakpoint") == []


def test_a_server_that_refuses_cache_points_gets_none(llm, opened):
    llm.script(Reply(status=400, error={"message": "Unknown parameter: prompt_cache_breakpoint"}))
    assert answer(opened(OPENAI_API_KEY="key"), FOURTH_TURN)
    assert "cache" not in json.dumps(llm.raw_requests[1]) and llm.requests[1]["store"] is False


def test_the_workspace_is_sent_only_when_it_is_set(llm, claude):
    answer(claude())
    answer(claude(ANTHROPIC_WORKSPACE_ID="wrkspc_01A"))
    assert [headers.get("anthropic-workspace-id") for headers in llm.request_headers] == [None, "wrkspc_01A"]


def test_ollama_is_known_by_its_address():
    addresses = ("http://localhost:11434/v1", "https://ollama.com/v1", "http://localhost:8000/v1", None)
    assert list(map(servers.is_ollama, addresses)) == [True, True, False, False]


def test_ollama_gets_a_low_temperature_and_no_thinking_unless_it_refuses_that(llm, compatible):
    llm.script(FROM_OLLAMA, Reply(status=400, error={"message": 'invalid think value: "none"'}))
    llm.default = FROM_OLLAMA
    model = compatible()
    assert all(answer(model) for _ in range(3))
    sent = [(request.get("temperature"), request.get("reasoning_effort")) for request in llm.requests]
    assert sent == [(None, None), (0.3, "none"), (0.3, None), (0.3, None)]


def test_the_operators_options_are_sent_and_null_removes_one(llm, hosted, monkeypatch):
    monkeypatch.setenv("MENO_LLM_OPTIONS", '{"top_k": 20, "stream_options": null}')
    answer(hosted(), QUESTION)
    assert llm.requests[0]["top_k"] == 20 and "stream_options" not in llm.requests[0]


@pytest.mark.parametrize("options", ["temperature=0.5", "[1]", '{"a": NaN}', '{"messages": []}'])
def test_options_that_cannot_be_sent_stop_the_start(monkeypatch, options):
    monkeypatch.setenv("MENO_LLM_OPTIONS", options)
    with pytest.raises(ValidationError, match="MENO_LLM_OPTIONS"):
        settings_with()

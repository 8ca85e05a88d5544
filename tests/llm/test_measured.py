from contextlib import closing

from meno.llm.protocol import Text
from meno.tutor.context import Ask
from tests.support.scripted_llm import Reply

SOLUTION = """Here:
```python
def total(values):
    result = 0
    for v in values:
        result += v
    return result
```
"""


def counted(service):
    stats = service.statistics.full()
    return stats["replies"]["count"], stats["model"]["prompt_tokens"], stats["model"]["reply_tokens"]


def test_a_whole_reply_is_counted_once_with_the_tokens_that_its_server_reports(ada, service, llm):
    llm.default = "One two three."
    ada.chat("What is a closure?")
    assert counted(service) == (1, 10, 3)


def test_cached_tokens_and_the_last_error_reach_the_statistics_and_the_metrics(ada, service, llm):
    usage = {"prompt_tokens": 90, "prompt_tokens_details": {"cached_tokens": 60, "cache_write_tokens": 20}}
    llm.script(Reply("Yes.", usage=usage), Reply(status=400, error={"message": "What is a closure?"}))
    ada.chat("What is a closure?")
    refusal = ada.request("POST", "/api/chat", json={"message": "What is a closure?"})
    assert (refusal.status_code, refusal.json["code"]) == (502, "model_setup")
    model = service.statistics.full()["model"]
    assert (model["prompt_tokens"], model["cached_tokens"], model["cache_write_tokens"]) == (90, 60, 20)
    assert "status 400" in model["last_error"]["cause"] and "closure" not in str(model)
    sample = service.measurements.registry.get_sample_value
    assert [sample("meno_model_cache_tokens_total", {"part": part}) for part in ("read", "written")] == [
        60,
        20,
    ]


def test_each_try_that_the_guard_breaks_off_is_counted_with_its_tokens(ada, service, llm):
    llm.default = SOLUTION + "And so on. " * 20
    assert "result += v" not in ada.chat("Write a function that adds up a list", agent_type="strict")["reply"]
    replies, read, written = counted(service)
    sent = sum(service.model.count_tokens(m["content"]) for body in llm.requests for m in body["messages"])
    assert (replies, read) == (2, sent)
    assert written > 10


def test_a_stopped_reply_is_counted_with_its_tokens(ada, service, llm):
    llm.default = Reply(chunks=["The first part. ", "The rest."], hang_after=1)
    with closing(service.tutor.answer(ada.id, Ask(message="What is a closure?"))) as events:
        next(event for event in events if isinstance(event, Text))
    replies, read, written = counted(service)
    assert (replies, written) == (1, service.model.count_tokens("The first part. "))
    assert read > 100

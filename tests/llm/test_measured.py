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

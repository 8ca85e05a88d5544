from threading import Event

import pytest

from meno.llm.protocol import Finished, Message, ModelError, Text
from meno.tutor.reply import WITHHELD, Reply

CODE = "Think about the order. Here is the code:\n```\nreturn xs[::-1]\n```\nIt reverses."


class Model:
    def __init__(self, *replies):
        self.replies, self.asked = list(replies), []

    def stream(self, messages):
        self.asked.append(messages)
        if not self.replies:
            raise ModelError("busy", "Busy.")
        yield from map(Text, self.replies.pop(0))
        yield Finished()


def answer(model):
    reply = Reply(model, strict=True)
    events = list(reply.stream([Message("user", "How?")], Event()))
    assert "::" not in "".join(e.text for e in events if isinstance(e, Text))
    return reply


def test_the_model_is_asked_again_without_its_code():
    model = Model(CODE, "Which end comes first?")
    assert answer(model).text == "Which end comes first?"
    [question] = model.asked[1]
    assert question.content.startswith("How?\n") and "::" not in question.content


def test_after_code_twice_the_standing_prose_and_a_notice_remain():
    reply = answer(Model(CODE, CODE))
    assert reply.text == f"Think about the order.\n\n{WITHHELD}"
    assert reply.finished


def test_a_failure_of_the_second_attempt_is_an_error():
    with pytest.raises(ModelError):
        answer(Model(CODE))

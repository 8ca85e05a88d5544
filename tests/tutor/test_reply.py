from threading import Event

import pytest

from meno.llm.protocol import Finished, Message, ModelError, Text
from meno.tutor.echoes import Unmarking
from meno.tutor.guard import OWN_HINT
from meno.tutor.reply import CODE_WITHHELD, Reply

CODE = "I've written it out for you. Here is the code:\n```\nreturn xs[::-1]\n```\nIt reverses."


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
    reply = Reply(model, strict=True, learner_text="How do I reverse a list?")
    events = list(reply.stream([Message("user", "How?")], Event()))
    assert "::" not in "".join(e.text for e in events if isinstance(e, Text))
    return reply


def test_the_model_is_asked_again_without_its_code():
    model = Model(CODE, "Which end comes first?")
    assert answer(model).text == "Which end comes first?"
    [question] = model.asked[1]
    assert question.content.startswith("How?\n") and "::" not in question.content


def test_after_code_twice_menos_own_hint_stands_alone():
    reply = answer(Model(CODE, CODE))
    assert reply.text.startswith(OWN_HINT) and "Write a short word backwards" in reply.text
    assert "written it out" not in reply.text
    assert reply.notices == [CODE_WITHHELD]
    assert reply.finished


def test_a_failure_of_the_second_attempt_is_an_error():
    with pytest.raises(ModelError):
        answer(Model(CODE))


@pytest.mark.parametrize("size", [1, 3, 100])
def test_a_reply_that_imitates_a_note_loses_the_mark_and_no_word(size):
    text, unmarking = "xs[0] [Meno] [[Meno's note: use xs[-1].] done [Me", Unmarking()
    pieces = [unmarking.feed(text[at : at + size]) for at in range(0, len(text), size)]
    assert "".join(pieces) + unmarking.finish() == "xs[0] [Meno] [use xs[-1]. done [Me"

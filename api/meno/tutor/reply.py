"""The model's stream as the learner may see it."""

from collections.abc import Generator, Sequence
from contextlib import closing
from threading import Event

from meno.fields import storable
from meno.tutor.guard import StrictGuard
from meno.tutor.models.protocol import ChatModel, Finished, Message, Retract, Text, Waiting
from meno.vocabulary import MAX_ANSWER_CHARS

CUT_SHORT = "The reply reached its length limit. Ask the tutor to go on."
CODE_WITHHELD = "The strict tutor's code was withheld."


class Reply:
    """`text` is what has been shown so far, which is also all that may be stored."""

    def __init__(self, model: ChatModel, *, strict: bool) -> None:
        self.text = ""
        self.finished: Finished | None = None
        self._model = model
        self._strict = strict
        self._guard = StrictGuard()

    @property
    def notices(self) -> list[str]:
        truncated = self.finished is not None and self.finished.truncated
        return [
            notice for notice, due in ((CUT_SHORT, truncated), (CODE_WITHHELD, self._guard.withheld)) if due
        ]

    def _show(self, text: str) -> Text | Waiting:
        text = text[: MAX_ANSWER_CHARS - len(self.text)]
        self.text += text
        if len(self.text) == MAX_ANSWER_CHARS:
            self.finished = Finished(truncated=True)
        return Text(text) if text else Waiting()

    def stream(self, messages: Sequence[Message], stop: Event) -> Generator[Text | Retract | Waiting]:
        with closing(self._model.stream(messages)) as events:
            for event in events:
                if stop.is_set():
                    return
                if isinstance(event, Text):
                    text = storable(event.text)
                    yield self._show(self._guard.feed(text) if self._strict else text)
                elif isinstance(event, Finished):
                    self.finished = event
                    yield self._show(self._guard.finish())
                else:
                    if isinstance(event, Retract):
                        self.text, self._guard = "", StrictGuard()
                    yield event
                if self.finished:
                    return

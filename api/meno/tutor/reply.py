"""The model's stream as the learner may see it."""

from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import replace
from threading import Event

from meno.core.fields import storable
from meno.core.vocabulary import MAX_ANSWER_CHARS
from meno.ledger.records import Exchange
from meno.llm.protocol import ChatModel, Finished, Message, Retract, Text, Waiting
from meno.tutor.echoes import Unmarking
from meno.tutor.guard import StrictGuard
from meno.tutor.guard.open_attempt import ReferenceGuard, hint_beside
from meno.tutor.guard.reference import Output, Reference
from meno.tutor.templates import render

CUT_SHORT = "The reply reached its length limit. Ask the tutor to go on."
CUT_BY_FILTER = (
    "The model's provider cut this reply short, because it was close to a published text. "
    "Ask the tutor to go on in its own words."
)
CODE_WITHHELD = "The strict tutor's code was withheld."
OUTPUT_WITHHELD = "The strict tutor's reply gave too much away, and was withheld."


def _firmer(messages: Sequence[Message]) -> list[Message]:
    """Only the end changes, so a local model need not read the prompt again."""
    *earlier, question = messages
    return [
        *earlier,
        replace(question, content=f"{question.content}\n\n{render('firmer')}"),
    ]


class Reply:
    """`text` is what has been shown so far, which is also all that may be stored.

    `turns` are the conversation's, with the one being answered last. Meno's own hint is drawn from them.
    `reference` is that of the exercise which the learner has yet to solve.
    """

    def __init__(
        self,
        model: ChatModel,
        *,
        strict: bool,
        learner_text: str = "",
        turns: Sequence[Exchange] = (),
        reference: Reference | None = None,
    ) -> None:
        self.text = ""
        self.finished: Finished | None = None
        self._model = model
        self._strict = strict
        self._learner_text = learner_text
        self._turns = turns
        self._reference = reference
        self._guard = self._new_guard()
        self._fell_back = False

    @property
    def notices(self) -> list[str]:
        truncated = self.finished is not None and self.finished.truncated
        cut = CUT_BY_FILTER if self.finished and self.finished.filtered else CUT_SHORT
        withheld = OUTPUT_WITHHELD if isinstance(self._reference, Output) else CODE_WITHHELD
        return [notice for notice, due in ((cut, truncated), (withheld, self._fell_back)) if due]

    def _new_guard(self) -> StrictGuard:
        if self._reference:
            return ReferenceGuard(self._learner_text, self._reference)
        return StrictGuard(self._learner_text)

    def _show(self, text: str) -> Text | Waiting:
        text = text[: MAX_ANSWER_CHARS - len(self.text)]
        self.text += text
        if len(self.text) == MAX_ANSWER_CHARS:
            self.finished = Finished(truncated=True)
        return Text(text) if text else Waiting()

    def stream(self, messages: Sequence[Message], stop: Event) -> Generator[Text | Retract | Waiting]:
        yield from self._attempt(messages, stop)
        if not self._guard.caught:
            return
        yield self._start_over()
        if stop.is_set():
            return
        yield from self._attempt(_firmer(messages), stop)
        if self._guard.caught:
            yield self._start_over()
            self._fell_back, self.finished = True, Finished()
            yield self._show(hint_beside(self._reference, self._learner_text, self._turns))

    def _start_over(self) -> Retract:
        self.text, self.finished, self._guard = "", None, self._new_guard()
        return Retract()

    def _guarded(self, text: str) -> str:
        return self._guard.feed(text) if self._strict else text

    def _attempt(self, messages: Sequence[Message], stop: Event) -> Generator[Text | Retract | Waiting]:
        unmarking = Unmarking()
        with closing(self._model.stream(messages)) as events:
            for event in events:
                if stop.is_set():
                    return
                if isinstance(event, Text):
                    shown = self._guarded(unmarking.feed(storable(event.text)))
                elif isinstance(event, Finished):
                    self.finished, shown = event, self._guarded(unmarking.finish()) + self._guard.finish()
                else:
                    unmarking = Unmarking() if isinstance(event, Retract) else unmarking
                    yield self._start_over() if isinstance(event, Retract) else event
                    continue
                if self._guard.caught:
                    return
                yield self._show(shown)
                if self.finished:
                    return

"""The model's stream as the learner may see it."""

from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import replace
from threading import Event

from meno.core.fields import storable
from meno.core.vocabulary import MAX_ANSWER_CHARS
from meno.ledger.records import Exchange
from meno.llm.protocol import ChatModel, Finished, Message, Retract, Text, Waiting
from meno.practice.assigned import Assignment
from meno.tutor.avoiding import AvoidList
from meno.tutor.echoes import Unmarking
from meno.tutor.guard import StrictGuard
from meno.tutor.guard.assignments import OpenAssignments
from meno.tutor.guard.open_attempt import ReferenceGuard, hint_beside
from meno.tutor.guard.reference import Output, Reference
from meno.tutor.sections.course import asking_without
from meno.tutor.snippets import WholeBlocks
from meno.tutor.templates import render

CUT_SHORT = "The reply reached its length limit. Ask the tutor to go on."
CUT_BY_FILTER = (
    "The model's provider cut this reply short, because it was close to a published text. "
    "Ask the tutor to go on in its own words."
)
CODE_WITHHELD = "The strict tutor's code was withheld."
OUTPUT_WITHHELD = "The strict tutor's reply gave too much away, and was withheld."


def _with_notes(messages: Sequence[Message], notes: Sequence[str]) -> list[Message]:
    """Only the end changes, so a local model need not read the prompt again."""
    *earlier, question = messages
    return [*earlier, replace(question, content="\n\n".join((question.content, *notes)))]


def _not_taught(entries: Sequence[str]) -> str:
    return f"This reply's code uses what your course has not covered yet: {'; '.join(entries)}."


class Reply:
    """`text` is what has been shown so far, which is also all that may be stored.

    `turns` are the conversation's, with the one being answered last. Meno's own hint is drawn from them.
    `reference` is that of the exercise which the learner has yet to solve. In a course, its code is also
    held to the `avoid` list, and if it solves one of the `assignments`, it starts over as a hint.
    """

    def __init__(
        self,
        model: ChatModel,
        *,
        strict: bool,
        learner_text: str = "",
        turns: Sequence[Exchange] = (),
        reference: Reference | None = None,
        avoid: AvoidList | None = None,
        assignments: OpenAssignments | None = None,
    ) -> None:
        # The open assignment that the model was about to solve.
        self.assignment: Assignment | None = None
        self._avoid, self._assignments = avoid, assignments
        # What the first reply broke of that list, and whether the present one has to start over.
        self._broken: list[str] = []
        self._is_refused = False
        # So many characters of `text` have been checked.
        self._blocks, self._checked = WholeBlocks(), 0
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
        broken = self._avoid.broken_by(self.text) if self._avoid else []
        possible = ((cut, truncated), (withheld, self._fell_back), (_not_taught(broken), broken))
        return [notice for notice, due in possible if due]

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
        """It is asked for again once for giving too much away, and once for the avoid-list."""
        is_firmer = False
        while True:
            notes = [
                *[render("firmer")] * is_firmer,
                *([asking_without(self._broken)] if self._broken else []),
            ]
            yield from self._attempt(_with_notes(messages, notes), stop)
            caught = self._guard.caught
            if not (caught or self._is_refused):
                return
            yield self._start_over()
            if caught and is_firmer:
                self._fell_back, self.finished = True, Finished()
                yield self._show(hint_beside(self._reference, self._learner_text, self._turns))
                return
            if stop.is_set():
                return
            is_firmer = is_firmer or caught or self.assignment is not None

    def _check(self, text: str) -> None:
        """Against the course's rules."""
        if self._assignments and not self._strict and (solved := self._assignments.solved_by(text)):
            self.assignment, self._strict, self._is_refused = solved, True, True
            self._reference = self._assignments.reference_of(solved, [solved.starter, self._learner_text])
        elif self._avoid and not self._broken:
            self._broken = self._avoid.broken_by(text)
            self._is_refused = bool(self._broken)

    def _start_over(self) -> Retract:
        self.text, self.finished, self._guard = "", None, self._new_guard()
        self._is_refused, self._blocks, self._checked = False, WholeBlocks(), 0
        return Retract()

    def _guarded(self, text: str) -> str:
        return self._guard.feed(text) if self._strict else text

    def _in_whole_blocks(self, text: str) -> str:
        if not (self._avoid or self._assignments):
            return text
        text, has_ended = self._blocks.feed(text)
        if self.finished:
            text += self._blocks.finish()
            self._check(self.text + text)
        elif has_ended:
            self._check(self.text[self._checked :] + text)
            self._checked = len(self.text) + len(text)
        return text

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
                shown = self._in_whole_blocks(shown)
                if self._is_refused:
                    return
                yield self._show(shown)
                if self.finished:
                    return

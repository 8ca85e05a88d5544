"""One turn of tutoring: recall, prompt, stream, guard, store."""

import time
from collections.abc import Generator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from threading import Event

from meno.core.errors import ConflictError, NotFoundError, NotSavedError, StorageError
from meno.core.fields import now
from meno.core.vocabulary import AgentType
from meno.learning.guidance import guidance_for, incognito_guidance
from meno.learning.recurrence import Reminder, reminders
from meno.ledger.queries.filters import Filter
from meno.ledger.records import Exchange, Note
from meno.llm.protocol import TICK_SECONDS, ChatModel, Retract, Text, Waiting
from meno.memory.history import Turn
from meno.memory.recall.search import Query, Recalled
from meno.memory.system import Memory
from meno.runtime.measurements import Measurements
from meno.tutor.active_turns import RunningTurns
from meno.tutor.context import Ask, Setting, setting_for
from meno.tutor.prompt import Prompt, PromptBuilder
from meno.tutor.quotas import Quotas
from meno.tutor.reply import Reply

SHORTENED = (
    "Your message was too long for this model, so the tutor saw only its start and end. "
    "Send just the part that matters for a better answer."
)


@dataclass(frozen=True)
class Started:
    conversation_id: str | None
    agent_type: AgentType
    language: str
    recalled: Sequence[Recalled]
    notes: Sequence[Note]
    notices: Sequence[str]

    @classmethod
    def of(cls, exchange: Exchange, recalled: Sequence[Recalled], notes: Sequence[Note]) -> "Started":
        return cls(
            exchange.conversation_id,
            exchange.agent_type,
            exchange.language,
            recalled,
            notes,
            exchange.notices,
        )


@dataclass(frozen=True)
class Done:
    """Comes last, once the exchange is stored."""

    turn: Turn
    reminder: Reminder | None


TurnEvent = Started | Text | Retract | Waiting | Done


@dataclass(frozen=True)
class Tutor:
    model: ChatModel
    memory: Memory
    running: RunningTurns
    quotas: Quotas
    measurements: Measurements
    strict_only: bool

    def answer(self, learner: str, ask: Ask) -> Generator[TurnEvent]:
        """Closing the generator cancels the model, and stores the reply so far as stopped."""
        with self.running.seat():
            while (running := self.running.claim(learner, ask.request_id)) is None:
                time.sleep(TICK_SECONDS)
                yield Waiting()
            try:
                earlier = None if ask.incognito else self.memory.history.answer_to(learner, ask.request_id)
                if earlier is None:
                    yield from self._take_turn(learner, ask, running.stop)
                elif not ask.repeats(stored := earlier.exchange):
                    raise ConflictError("request_id: it was already used for another message.")
                elif stored.stopped:
                    yield from self._take_turn(learner, replace(ask, replaces=stored.id), running.stop)
                else:
                    yield from (Started.of(stored, earlier.recalled, ()), Text(stored.answer))
                    yield Done(earlier, *reminders(self.memory.ledger, learner, [stored]))
            finally:
                self.running.release(learner, ask.request_id)

    def _take_turn(self, learner: str, ask: Ask, stop: Event) -> Generator[TurnEvent]:
        setting = setting_for(self.memory, learner, ask, strict_only=self.strict_only)
        builder = PromptBuilder(
            setting.situation, setting.history, self.model.budget, self.model.count_tokens
        )
        if ask.incognito:
            recalled, guidance = [], incognito_guidance(setting.draft, setting.history)
        else:
            recalled = self._recall(learner, ask, setting, builder.turn_ids)
            guidance = guidance_for(self.memory, learner, setting.draft, setting.history, recalled)
        prompt, notices = builder.build(recalled, guidance), (SHORTENED,) if builder.shortened else ()
        draft = replace(
            setting.draft, notices=notices, problem_id=guidance.problem_id, hint_level=guidance.hint_level
        )
        setting = replace(setting, draft=draft)
        reply = Reply(self.model, strict=draft.agent_type == "strict", learner_text=setting.learner_text)
        with self.quotas.turn(learner, now()):
            try:
                yield Started.of(setting.draft, prompt.recalled, builder.notes)
                with closing(reply.stream(prompt.messages, stop)) as events:
                    yield from events
            except GeneratorExit:
                if ask.watched:
                    # Nobody is left to tell if it cannot be stored.
                    with suppress(NotFoundError, StorageError):
                        self._store(learner, ask, setting, prompt, reply)
                raise
        yield Done(self._store(learner, ask, setting, prompt, reply), guidance.reminder)

    def _recall(self, learner: str, ask: Ask, setting: Setting, in_prompt: Sequence[str]) -> list[Recalled]:
        query = Query(
            text=ask.message,
            filter=Filter(agent_type=setting.draft.agent_type, language=setting.draft.language),
            floor=True,
            earlier=[exchange.question for exchange in setting.history if exchange.kind != "small_talk"],
            exclude_ids=[*in_prompt, *filter(None, [ask.replaces])],
            now=setting.situation.now,
        )
        started = time.monotonic()
        recalled = self.memory.recall.search(learner, query)
        self.measurements.recalled(time.monotonic() - started, [found.similarity for found in recalled])
        return recalled

    def _store(self, learner: str, ask: Ask, setting: Setting, prompt: Prompt, reply: Reply) -> Turn:
        exchange = replace(
            setting.draft,
            answer=reply.text,
            created_at=now(),
            stopped=reply.finished is None,
            sources=tuple(found.source for found in prompt.recalled),
            notices=(*setting.draft.notices, *reply.notices),
        )
        if ask.incognito:
            return Turn(exchange, (), ())
        store = self.memory.store
        try:
            stored = store.add(
                learner, store.described(exchange), replacing=ask.replaces, continuing=setting.continuing
            )
        except StorageError as error:
            raise NotSavedError(reply.text) from error
        return self.memory.history.turn_of(learner, stored)

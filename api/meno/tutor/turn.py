"""One turn of tutoring: recall, prompt, stream, guard, store."""

import time
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from threading import Event

from meno.errors import ConflictError, NotSavedError, StorageError
from meno.fields import now
from meno.ledger.filters import CONVERSATION_TURNS, Filter
from meno.ledger.records import Exchange, Note, new_id
from meno.measurements import Measurements
from meno.memory.history import Turn
from meno.memory.recall import Query, Recalled
from meno.memory.system import Memory
from meno.memory.traits import mood_of
from meno.tutor.models.protocol import TICK_SECONDS, ChatModel, Retract, Text, Waiting
from meno.tutor.prompt import PromptBuilder, Situation
from meno.tutor.quotas import Quotas
from meno.tutor.reply import Reply
from meno.tutor.running import RunningTurns
from meno.vocabulary import DEFAULT_AGENT_TYPE, DEFAULT_DIFFICULTY, DEFAULT_LANGUAGE, AgentType, Difficulty

SHORTENED = (
    "Your message was too long for this model, so the tutor saw only its start and end. "
    "All of it is saved. Send just the part that matters for a better answer."
)


@dataclass(frozen=True, kw_only=True)
class Ask:
    """A choice left out is the conversation's, or else the default."""

    message: str
    agent_type: AgentType | None = None
    language: str | None = None
    difficulty: Difficulty | None = None
    conversation_id: str | None = None
    request_id: str = field(default_factory=new_id)
    zone: tzinfo = UTC
    # Whether the learner sees the reply as it is written, and so has something to keep if they leave.
    watched: bool = True

    def repeats(self, exchange: Exchange) -> bool:
        choices = ("agent_type", "language", "conversation_id")
        same = all(getattr(self, name) in (None, getattr(exchange, name)) for name in choices)
        return same and self.message == exchange.question


@dataclass(frozen=True)
class Started:
    conversation_id: str
    agent_type: AgentType
    language: str
    recalled: Sequence[Recalled]
    notes: Sequence[Note]
    notices: Sequence[str]


# A `Turn` comes last, once it is stored.
TurnEvent = Started | Text | Retract | Waiting | Turn


@dataclass(frozen=True)
class Tutor:
    model: ChatModel
    memory: Memory
    running: RunningTurns
    quotas: Quotas
    measurements: Measurements

    def answer(self, learner: str, ask: Ask) -> Generator[TurnEvent]:
        """Closing the generator cancels the model, and stores the reply so far as stopped."""
        with self.running.seat():
            while (running := self.running.claim(learner, ask.request_id)) is None:
                time.sleep(TICK_SECONDS)
                yield Waiting()
            try:
                earlier = self.memory.history.answer_to(learner, ask.request_id)
                if earlier and not ask.repeats(earlier.exchange):
                    raise ConflictError("request_id: it was already used for another message.")
                if earlier and not earlier.exchange.stopped:
                    yield from _replay(earlier)
                else:
                    resumed = earlier.exchange.conversation_id if earlier else None
                    yield from self._take_turn(learner, ask, resumed or ask.conversation_id, running.stop)
            finally:
                self.running.release(learner, ask.request_id)

    def _take_turn(
        self, learner: str, ask: Ask, conversation_id: str | None, stop: Event
    ) -> Generator[TurnEvent]:
        situation, history = self._situation(learner, ask, conversation_id)
        conversation_id = conversation_id or new_id()
        builder = PromptBuilder(situation, history, self.model.budget, self.model.count_tokens)
        query = Query(
            text=ask.message,
            filter=Filter(agent_type=situation.agent_type, language=situation.language),
            floor=True,
            earlier=[exchange.question for exchange in history if exchange.kind != "small_talk"],
            exclude_ids=builder.turn_ids,
            now=situation.now,
        )
        started = time.monotonic()
        recalled = self.memory.recall.search(learner, query)
        self.measurements.recalled(time.monotonic() - started, [found.similarity for found in recalled])
        prompt = builder.build(recalled)
        notices = [SHORTENED] if builder.shortened else []
        reply = Reply(self.model, strict=situation.agent_type == "strict")

        def save() -> Turn:
            exchange = Exchange(
                id=new_id(),
                question=ask.message,
                answer=reply.text,
                agent_type=situation.agent_type,
                language=situation.language,
                difficulty=situation.difficulty,
                created_at=now(),
                conversation_id=conversation_id,
                request_id=ask.request_id,
                stopped=reply.finished is None,
                sources=tuple(found.source for found in prompt.recalled),
                notices=(*notices, *reply.notices),
            )
            try:
                stored = self.memory.store.add(learner, self.memory.store.described(exchange))
                noted = [note for note in self.memory.notebook.every(learner) if note.source_id == stored.id]
                return Turn(stored, prompt.recalled, noted)
            except StorageError as error:
                raise NotSavedError(reply.text) from error

        with self.quotas.turn(learner, now()):
            try:
                yield Started(
                    conversation_id,
                    situation.agent_type,
                    situation.language,
                    prompt.recalled,
                    builder.notes,
                    notices,
                )
                with closing(reply.stream(prompt.messages, stop)) as events:
                    yield from events
            except GeneratorExit:
                if ask.watched:
                    save()
                raise
        yield save()

    def _situation(
        self, learner: str, ask: Ask, conversation_id: str | None
    ) -> tuple[Situation, list[Exchange]]:
        agent_type, language, difficulty = DEFAULT_AGENT_TYPE, DEFAULT_LANGUAGE, DEFAULT_DIFFICULTY
        history = []
        if conversation_id is not None:
            transcript = self.memory.history.transcript(learner, conversation_id, limit=CONVERSATION_TURNS)
            so_far = transcript.conversation
            agent_type, language, difficulty = so_far.agent_type, so_far.language, so_far.difficulty
            if ask.agent_type not in (None, agent_type):
                raise ConflictError(
                    f"agent_type: this conversation is with the {agent_type} tutor. Start a new one."
                )
            history = [
                turn.exchange for turn in transcript.turns if turn.exchange.request_id != ask.request_id
            ]
        situation = Situation(
            message=ask.message,
            agent_type=ask.agent_type or agent_type,
            language=ask.language or language,
            difficulty=ask.difficulty or difficulty,
            now=now().astimezone(ask.zone),
            mood=mood_of(ask.message),
            notes=self.memory.notebook.every(learner),
        )
        return situation, history


def _replay(turn: Turn) -> Generator[TurnEvent]:
    exchange = turn.exchange
    yield Started(
        exchange.conversation_id or "", exchange.agent_type, exchange.language, turn.recalled, (), ()
    )
    yield Text(exchange.answer)
    yield turn

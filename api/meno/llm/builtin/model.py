"""The built-in model as the tutor sees it."""

import logging
import time
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress

from meno.llm.builtin.connection import Connection, EngineError
from meno.llm.builtin.queue import RequestQueue, busy
from meno.llm.builtin.repetition import ends_in_a_loop
from meno.llm.builtin.supervisor import Supervisor
from meno.llm.protocol import (
    TICK_SECONDS,
    Budget,
    Finished,
    GaveWayError,
    Message,
    ModelError,
    ModelEvent,
    ModelStatus,
    Text,
    Waiting,
)
from meno.llm.streaming import Streamer
from meno.llm.tokens import choose_budget, estimate_tokens
from meno.settings.models import ModelSettings

log = logging.getLogger(__name__)

# Two cores read 41 tokens/s, so 10 s allow 410 new ones: instructions, these memories and a question of 100.
# The rest of the prompt is for history, which is usually cached, and for pasted code.
BUDGET = Budget(prompt=1024, memories=200, reply=400)

LONGEST_WAIT_SECONDS = 240.0
NOT_READY_RETRY_SECONDS = 10
# Two learners could get the same replies if they are shorter, and those are quick to read again anyway.
DISTINCTIVE_REPLY_CHARACTERS = 200


class BuiltinModel:
    def __init__(self, settings: ModelSettings) -> None:
        self.budget = choose_budget(BUDGET, settings)
        self._queue = RequestQueue(settings.builtin_queue)
        self._streamer = Streamer(settings, self.budget.reply)
        self._supervisor = Supervisor(settings, self.budget, self._streamer)
        self._cached_replies: list[str] = []

    def status(self) -> ModelStatus:
        return self._supervisor.status

    def count_tokens(self, text: str) -> int:
        if connection := self._supervisor.connection:
            with suppress(EngineError):
                return connection.count_tokens(text)
        return estimate_tokens(text)

    def stream(self, messages: Sequence[Message]) -> Generator[ModelEvent, None, None]:
        # It stands if the reply is cut off in a loop.
        outcome = Finished(truncated=True)
        with self._queue.join() as place:
            connection, prompt = yield from self._await_turn(place, messages)
            provider = connection.follow_up_provider if self._is_follow_up(messages) else connection.provider
            self._cached_replies, reply = [], ""
            with self._watching(connection), closing(self._streamer.stream(provider, prompt)) as events:
                for event in events:
                    if isinstance(event, Finished):
                        outcome = event
                    else:
                        reply += event.text if isinstance(event, Text) else ""
                        yield event
                        if ends_in_a_loop(reply):
                            break
            self._cached_replies = [*_replies_in(messages), reply.strip()]
        # Outside the line, because a reader may hold on to a finished stream.
        yield outcome

    def stream_while_idle(
        self, messages: Sequence[Message], schema: Mapping[str, object]
    ) -> Generator[ModelEvent, None, None]:
        """A reply that follows a JSON schema. It takes no place in the queue, and ends when anyone does."""
        if not (connection := self._supervisor.connection):
            raise self._not_ready()
        provider = connection.provider.with_options(json_schema=schema)
        try:
            with self._watching(connection):
                prompt = connection.prepare(messages)
                if not self._queue.is_empty:
                    raise GaveWayError
                self._cached_replies = []
                with closing(self._streamer.stream(provider, prompt)) as events:
                    for event in events:
                        if not self._queue.is_empty:
                            raise GaveWayError
                        yield event
        except EngineError:
            raise self._not_ready() from None

    def close(self) -> None:
        self._supervisor.close()
        self._streamer.close()

    @contextmanager
    def _watching(self, connection: Connection) -> Iterator[None]:
        """A process that hangs would fail everyone who is in line, too."""
        try:
            yield
        except (EngineError, ModelError) as error:
            if isinstance(error, EngineError) or error.kind == "timeout":
                self._supervisor.restart(connection)
            raise

    def _await_turn(
        self, place: object, messages: Sequence[Message]
    ) -> Generator[Waiting, None, tuple[Connection, list[Message]]]:
        deadline = time.monotonic() + LONGEST_WAIT_SECONDS
        while time.monotonic() < deadline:
            if self._supervisor.closed.is_set() or self.status().state not in ("ready", "starting"):
                raise self._not_ready()
            if ahead := self._queue.wait(place, TICK_SECONDS):
                yield Waiting(ahead)
                continue
            if connection := self._supervisor.connection:
                # A process that has just died is about to be restarted.
                with suppress(EngineError), self._watching(connection):
                    return connection, connection.prepare(messages)
            self._supervisor.closed.wait(TICK_SECONDS)
            yield Waiting()
        log.warning("A request gave up after waiting %d s for the built-in model", LONGEST_WAIT_SECONDS)
        raise busy() if self.status().state == "ready" else self._not_ready()

    def _is_follow_up(self, messages: Sequence[Message]) -> bool:
        """Cached tokens carry traces of what preceded them, so only their own conversation may move them."""
        shared = set(self._cached_replies).intersection(_replies_in(messages))
        return sum(map(len, shared)) >= DISTINCTIVE_REPLY_CHARACTERS

    def _not_ready(self) -> ModelError:
        status = self.status()
        if self._supervisor.closed.is_set():
            message = "The tutor is shutting down. Try again in a moment."
        elif status.state == "failed":
            message = status.detail
        else:
            message = f"The model is not ready yet. {status.detail}"
        return ModelError("not_ready", message, NOT_READY_RETRY_SECONDS)


def _replies_in(messages: Sequence[Message]) -> list[str]:
    return [message.content.strip() for message in messages if message.role == "assistant"]

"""The built-in model as the tutor sees it."""

import logging
import threading
import time
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress

from meno.llm.builtin.connection import Connection, EngineError
from meno.llm.builtin.queue import RequestQueue, busy
from meno.llm.builtin.repetition import ends_in_a_loop
from meno.llm.builtin.supervisor import Supervisor
from meno.llm.builtin.transcript import Transcript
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
from meno.llm.streaming import CLOSE_SECONDS, Streamer
from meno.llm.tokens import choose_budget, estimate_tokens
from meno.settings.models import ModelSettings

log = logging.getLogger(__name__)

# A function of 25 lines with its examples and its run takes 600 tokens, and a second attempt at it 700 more.
# Two cores read 24 tokens/s, so 10 s allow a follow-up 240 new ones, of which memories are the most.
BUDGET = Budget(prompt=1920, memories=200, reply=512)
# Room for a follow-up with a new version of the code.
FOLLOW_UP_TOKENS = 600

LONGEST_WAIT_SECONDS = 240.0
NOT_READY_RETRY_SECONDS = 10
# Unused, but a released name. Conversations are told apart by their `Origin`.
DISTINCTIVE_REPLY_CHARACTERS = 200


class BuiltinModel:
    def __init__(self, settings: ModelSettings) -> None:
        self.budget = choose_budget(BUDGET, settings)
        self._queue = RequestQueue(settings.builtin_queue)
        self._streamer = Streamer(settings, self.budget.reply)
        self._transcript = Transcript()
        # How the next prompt is likely to begin, until that has been read.
        self._expected: Sequence[Message] = ()
        self._is_expecting = threading.Event()
        self._supervisor = Supervisor(settings, self.budget, self._streamer)
        self._reader = threading.Thread(target=self._keep_reading_ahead, name="model-reader", daemon=True)
        self._reader.start()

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
        reply = ""
        with self._queue.join() as place:
            connection, prompt = yield from self._await_turn(place, messages)
            self._expected = ()
            events = self._streamer.stream(connection.provider, prompt)
            with self._watching(connection), closing(events):
                for event in events:
                    if isinstance(event, Finished):
                        outcome = event
                    else:
                        reply += event.text if isinstance(event, Text) else ""
                        yield event
                        if ends_in_a_loop(reply):
                            break
            with suppress(EngineError):
                self._make_room(connection, messages, prompt, Message("assistant", reply))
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
                # This takes the cache, and the tutor's own prompt is shorter to read again than a transcript.
                self._expected, self._transcript = (), Transcript()
                with closing(self._streamer.stream(provider, prompt)) as events:
                    for event in events:
                        if not self._queue.is_empty:
                            raise GaveWayError
                        yield event
        except EngineError:
            raise self._not_ready() from None

    def close(self) -> None:
        self._supervisor.close()
        self._is_expecting.set()
        self._streamer.close()
        self._reader.join(CLOSE_SECONDS)

    def _make_room(
        self, connection: Connection, asked: Sequence[Message], sent: Sequence[Message], reply: Message
    ) -> None:
        """Before a transcript outgrows the context, start a new one, and read it while the learner thinks."""
        if not asked[0].origin or connection.fits([*sent, reply], FOLLOW_UP_TOKENS):
            return
        if connection.fits([*asked, reply], FOLLOW_UP_TOKENS):
            self._expected = [*self._transcript.begin(asked), reply]
            self._is_expecting.set()

    def _keep_reading_ahead(self) -> None:
        closed = self._supervisor.closed
        while not closed.is_set():
            self._is_expecting.wait()
            if not self._queue.is_empty:
                closed.wait(TICK_SECONDS)
                continue
            self._is_expecting.clear()
            if (start := self._expected) and (connection := self._supervisor.connection):
                with suppress(EngineError, ModelError):
                    self._read(connection, start)

    def _read(self, connection: Connection, start: Sequence[Message]) -> None:
        """Stops for any learner. What has been read by then stays in the cache."""
        prompt = connection.prepare([*start, Message("user", "…")])
        if not self._queue.is_empty:
            return
        with closing(self._streamer.stream(connection.provider, prompt)) as events:
            for event in events:
                if not isinstance(event, Waiting) or event.read == 1 or not self._queue.is_empty:
                    break
        if self._expected is start:
            self._expected = ()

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
                    return connection, connection.prepare(self._transcript.extend(messages, connection.fits))
            self._supervisor.closed.wait(TICK_SECONDS)
            yield Waiting()
        log.warning("A request gave up after waiting %d s for the built-in model", LONGEST_WAIT_SECONDS)
        raise busy() if self.status().state == "ready" else self._not_ready()

    def _not_ready(self) -> ModelError:
        status = self.status()
        if self._supervisor.closed.is_set():
            message = "The tutor is shutting down. Try again in a moment."
        elif status.state == "failed":
            message = status.detail
        else:
            message = f"The model is not ready yet. {status.detail}"
        return ModelError("not_ready", message, NOT_READY_RETRY_SECONDS)

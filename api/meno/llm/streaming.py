"""Runs providers on one event loop, with deadlines and retries, for readers on ordinary threads.

A thread blocked on a socket cannot be interrupted, but a task can: closing a stream hangs up at once, and
a hundred streams cost no threads beyond their readers'.
"""

import asyncio
import logging
import queue
import random
import threading
from collections.abc import Callable, Generator, Sequence
from contextlib import aclosing
from dataclasses import replace

import uvloop

from meno.llm import causes
from meno.llm.protocol import TICK_SECONDS, Finished, Message, ModelError, ModelEvent, Text, Waiting
from meno.llm.provider import AttemptError, Provider
from meno.llm.reasoning import ReasoningFilter
from meno.settings.models import ModelSettings

log = logging.getLogger(__name__)

FIRST_RETRY_SECONDS = 0.5
# When a provider asks for a longer pause, the learner is told rather than kept waiting.
LONGEST_RETRY_SECONDS = 5.0
# Four times what text averages. It bounds the reply of a server that ignores the token limit.
MOST_CHARACTERS_PER_TOKEN = 16
CLOSE_SECONDS = 5.0


class Streamer:
    def __init__(self, settings: ModelSettings, reply_tokens: int) -> None:
        self._settings = settings
        self._most_characters = reply_tokens * MOST_CHARACTERS_PER_TOKEN
        self._loop = uvloop.new_event_loop()
        self._lock = threading.Lock()
        self._closed = False
        self._thread = threading.Thread(target=self._loop.run_forever, name="model-streams", daemon=True)
        self._thread.start()

    def stream(self, provider: Provider, messages: Sequence[Message]) -> Generator[ModelEvent, None, None]:
        # Half a surrogate pair is valid in JSON input, but cannot be sent on as UTF-8.
        messages = [replace(m, content=m.content.encode(errors="replace").decode()) for m in messages]
        events: queue.SimpleQueue[ModelEvent | ModelError] = queue.SimpleQueue()
        with self._lock:
            if self._closed:
                raise _shutting_down()
            task = asyncio.run_coroutine_threadsafe(self._answer(provider, messages, events.put), self._loop)
        task.add_done_callback(lambda _: events.put(_shutting_down()))
        try:
            while True:
                try:
                    event = events.get(timeout=TICK_SECONDS)
                except queue.Empty:
                    event = Waiting()
                if isinstance(event, ModelError):
                    raise event
                yield event
                if isinstance(event, Finished):
                    return
        finally:
            task.cancel()

    def release(self, provider: Provider) -> None:
        """Close the connections of a provider that is no longer used."""
        with self._lock:
            if not self._closed:
                asyncio.run_coroutine_threadsafe(provider.close(), self._loop)

    def close(self, provider: Provider | None = None) -> None:
        with self._lock:
            if self._closed:
                return
            self._closed = True
        asyncio.run_coroutine_threadsafe(self._wind_down(provider), self._loop)
        self._thread.join(CLOSE_SECONDS)
        if not self._thread.is_alive():
            self._loop.close()

    async def _wind_down(self, provider: Provider | None) -> None:
        try:
            tasks = asyncio.all_tasks() - {asyncio.current_task()}
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            if provider:
                await provider.close()
            await self._loop.shutdown_asyncgens()
        finally:
            self._loop.stop()

    async def _answer(
        self,
        provider: Provider,
        messages: Sequence[Message],
        deliver: Callable[[ModelEvent | ModelError], None],
    ) -> None:
        deadline = self._loop.time() + self._settings.llm_reply_timeout
        delivered = False

        def emit(event: ModelEvent) -> None:
            nonlocal delivered
            delivered |= not isinstance(event, Waiting)
            deliver(event)

        for retries in range(self._settings.llm_retries + 1):
            try:
                await self._attempt(provider, messages, emit, deadline)
                return
            except AttemptError as error:
                failure = error
            except TimeoutError:
                failure = AttemptError(causes.TIMEOUT, "deadline")
            except Exception as error:
                # A malformed stream fails somewhere inside the SDK, with a message that may quote it.
                failure = AttemptError(causes.INCOMPLETE, type(error).__name__, transient=True)
            log.warning("Model request failed: %s. %s", failure.kind, failure.for_the_operator)
            pause = failure.retry_after
            if pause is None:
                pause = min(FIRST_RETRY_SECONDS * 2**retries, LONGEST_RETRY_SECONDS) * random.uniform(0.5, 1)
            hopeless = not failure.transient or pause > min(
                LONGEST_RETRY_SECONDS, deadline - self._loop.time()
            )
            if delivered or hopeless or retries == self._settings.llm_retries:
                deliver(failure.for_the_learner())
                return
            await asyncio.sleep(pause)

    async def _attempt(
        self,
        provider: Provider,
        messages: Sequence[Message],
        emit: Callable[[ModelEvent], None],
        deadline: float,
    ) -> None:
        answer = ReasoningFilter()
        # It stands if the loop is left early, at the limit on characters.
        outcome = Finished(truncated=True)
        characters = 0

        def next_deadline() -> float:
            # Models that hide their reasoning are silent for long before the first word, but not after it.
            settings = self._settings
            patience = settings.llm_silence_timeout if answer.has_answer else settings.llm_first_token_timeout
            return min(self._loop.time() + patience, deadline)

        async with (
            asyncio.timeout_at(next_deadline()) as timer,
            aclosing(provider.attempt(messages)) as pieces,
        ):
            async for piece in pieces:
                if isinstance(piece, Finished):
                    outcome = piece
                elif isinstance(piece, Waiting):
                    emit(piece)
                elif isinstance(piece, Text):
                    for event in answer.feed(piece.text):
                        emit(event)
                    characters += len(piece.text)
                    if characters > self._most_characters:
                        break
                timer.reschedule(next_deadline())
        for event in answer.finish():
            emit(event)
        if not answer.has_answer:
            raise _why_empty(outcome)
        emit(outcome)


def _why_empty(outcome: Finished) -> AttemptError:
    if outcome.filtered:
        return AttemptError(causes.FILTERED, "recitation")
    if outcome.truncated:
        return AttemptError(causes.ALL_REASONING, "reply_tokens_spent_on_reasoning")
    return AttemptError(causes.INCOMPLETE, "empty")


def _shutting_down() -> ModelError:
    return ModelError("not_ready", "The tutor is shutting down. Try again in a moment.")

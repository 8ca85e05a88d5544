"""Any model, with its replies timed and counted."""

import time
from collections.abc import Generator, Sequence
from contextlib import closing

from meno.llm.protocol import Budget, ChatModel, Finished, Message, ModelError, ModelEvent, ModelStatus, Text
from meno.llm.tokens import picture_tokens
from meno.runtime.measurements import Measurements


class MeasuredModel:
    def __init__(self, model: ChatModel, measurements: Measurements) -> None:
        self._model = model
        self._measurements = measurements

    @property
    def budget(self) -> Budget:
        return self._model.budget

    def status(self) -> ModelStatus:
        return self._model.status()

    def count_tokens(self, text: str) -> int:
        return self._model.count_tokens(text)

    def _size(self, message: Message) -> int:
        return self.count_tokens(message.content) + sum(map(picture_tokens, message.pictures))

    def stream(self, messages: Sequence[Message]) -> Generator[ModelEvent, None, None]:
        started = time.monotonic()
        pieces: list[str] = []
        finished: Finished | None = None

        def count(usage: Finished) -> None:
            # Not every server reports its usage, and none does for a reply that is broken off.
            read = usage.prompt_tokens or sum(map(self._size, messages))
            written = usage.reply_tokens or self.count_tokens("".join(pieces))
            self._measurements.replied(time.monotonic() - started, read, written)
            self._measurements.used_cache(usage.cached_tokens, usage.cache_write_tokens)

        try:
            with closing(self._model.stream(messages)) as events:
                for event in events:
                    if isinstance(event, Text):
                        if not pieces:
                            self._measurements.first_token.add(time.monotonic() - started)
                        pieces.append(event.text)
                    elif isinstance(event, Finished):
                        count(finished := event)
                    yield event
        except GeneratorExit:
            # The guard or the learner has stopped it. Its tokens are spent all the same.
            if finished is None:
                count(Finished())
            raise
        except ModelError as error:
            self._measurements.model_failed(error.kind, error.for_the_operator)
            raise

    def close(self) -> None:
        self._model.close()

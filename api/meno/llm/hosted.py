"""A model that another program serves."""

from collections.abc import Generator, Sequence

from meno.llm.protocol import Budget, Message, ModelEvent, ModelStatus
from meno.llm.provider import Provider
from meno.llm.streaming import Streamer
from meno.llm.tokens import estimate_tokens
from meno.settings.models import ModelSettings


class HostedModel:
    def __init__(
        self,
        name: str,
        provider: Provider,
        budget: Budget,
        settings: ModelSettings,
        *,
        known_to_see: bool = False,
    ) -> None:
        self._sees = known_to_see if settings.llm_sees_pictures is None else settings.llm_sees_pictures
        self.budget = budget
        self._name = name
        self._provider = provider
        self._streamer = Streamer(settings, budget.reply)

    def status(self) -> ModelStatus:
        # vLLM and llama.cpp name a model by its path, which is not for everyone to read.
        name = self._name.rpartition("/")[2] if self._name.startswith(("/", ".", "~")) else self._name
        return ModelStatus(name, built_in=False, state="ready", sees_pictures=self._sees)

    def count_tokens(self, text: str) -> int:
        return estimate_tokens(text)

    def stream(self, messages: Sequence[Message]) -> Generator[ModelEvent, None, None]:
        return self._streamer.stream(self._provider, messages)

    def close(self) -> None:
        self._streamer.close(self._provider)

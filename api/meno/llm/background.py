"""The model for calls that no learner waits for."""

from collections.abc import Generator, Mapping, Sequence
from typing import TYPE_CHECKING, Protocol, cast

from meno.llm.choose import open_model
from meno.llm.protocol import ChatModel, Message, ModelEvent
from meno.settings.models import ModelSettings

if TYPE_CHECKING:
    from meno.llm.builtin.model import BuiltinModel


class BackgroundModel(Protocol):
    @property
    def model(self) -> ChatModel:
        """For its name, state, budget and token counts."""

    def stream(self, messages: Sequence[Message], schema: Mapping[str, object]) -> Generator[ModelEvent]:
        """As `ChatModel.stream`, for a reply in JSON. Not every model can be held to the `schema`."""

    def close(self) -> None: ...


class _Hosted:
    """With connections of its own, so that it never holds one that a chat needs."""

    def __init__(self, settings: ModelSettings) -> None:
        name = settings.llm_background_model or settings.llm_model
        # Its caller retries, and counts each attempt.
        self.model = open_model(settings.model_copy(update={"llm_model": name, "llm_retries": 0}))

    def stream(self, messages: Sequence[Message], schema: Mapping[str, object]) -> Generator[ModelEvent]:
        # Servers disagree on how to ask for a schema, and some refuse the request for it.
        return self.model.stream(messages)

    def close(self) -> None:
        self.model.close()


class _BuiltIn:
    """The learners' own model, while none of them wants it."""

    def __init__(self, model: "BuiltinModel") -> None:
        self.model = model

    def stream(self, messages: Sequence[Message], schema: Mapping[str, object]) -> Generator[ModelEvent]:
        return self.model.stream_while_idle(messages, schema)

    def close(self) -> None:
        """It is closed as the chat model."""


def open_background_model(settings: ModelSettings, chat_model: ChatModel) -> BackgroundModel:
    """`chat_model` is what `open_model` gave for the same settings."""
    return _Hosted(settings) if settings.has_hosted_model else _BuiltIn(cast("BuiltinModel", chat_model))

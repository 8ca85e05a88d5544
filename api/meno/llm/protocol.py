"""What the tutor needs from a language model."""

import base64
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

# A stream is never silent for longer, so that its reader can notice a stop or a closed tab.
TICK_SECONDS = 0.25


@dataclass(frozen=True)
class Origin:
    """Where a prompt stands in its conversation, for a model that can go on from the last one."""

    # No two learners share it.
    conversation: str
    # A model goes on only from the prompt whose `turn` is this one's `previous_turn`.
    turn: str
    previous_turn: str
    previous_answer: str
    # The index of this turn's message, which follows the history.
    question_at: int
    # Pieces of that message, such as a memory, which a model that has read them need not read again.
    background: Sequence[str] = ()


@dataclass(frozen=True)
class Picture:
    """A screenshot, already bounded in size and stripped of metadata."""

    media_type: Literal["image/png", "image/jpeg"]
    content: bytes = field(repr=False)
    width: int
    height: int

    def in_base64(self) -> str:
        return base64.b64encode(self.content).decode()


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant"]
    content: str
    # On a prompt's first message.
    origin: Origin | None = field(default=None, compare=False, repr=False)
    # Only on a learner's message, and only for a model that `sees_pictures`.
    pictures: Sequence[Picture] = ()


@dataclass(frozen=True)
class Budget:
    """Token allowances. A prompt within `prompt` and a reply within `reply` fit the model's context."""

    prompt: int
    # The part of `prompt` that recalled memories may take. It may be new on every turn.
    memories: int
    reply: int
    # The provider charges extra to cache a prompt's start, so nothing that changes may stand before the history.
    pays_for_cache: bool = False


@dataclass(frozen=True)
class ModelStatus:
    name: str
    built_in: bool
    state: Literal["ready", "downloading", "converting", "starting", "failed"]
    # One sentence that anyone may read: no key, path or address.
    detail: str = ""
    # From 0 to 1, where it is known.
    progress: float | None = None
    # Names a better built-in model, and how to get it. Anyone may read this too.
    advice: str = ""
    sees_pictures: bool = False


@dataclass(frozen=True)
class Text:
    """The next piece of the answer."""

    text: str


@dataclass(frozen=True)
class Retract:
    """All text so far turned out to be reasoning; the answer starts over."""


@dataclass(frozen=True)
class Waiting:
    """Nothing new. `ahead` counts the requests that the model will serve before this one."""

    ahead: int = 0
    # From 0 to 1: how much of the prompt's new part the model has read, if it has just said so.
    read: float | None = None


@dataclass(frozen=True)
class Finished:
    """The answer is complete, or was cut short."""

    truncated: bool = False
    prompt_tokens: int | None = None
    reply_tokens: int | None = None
    # Those of the prompt's tokens that the server says it did not have to read again.
    cached_tokens: int | None = None
    # Those that it wrote to its cache, which costs more than reading them.
    cache_write_tokens: int | None = None
    # It was the provider's filter that cut the answer, and not the budget.
    filtered: bool = False


ModelEvent = Text | Retract | Waiting | Finished

FailureKind = Literal[
    "not_ready",
    "busy",
    "unreachable",
    "timeout",
    "rate_limited",
    "quota",
    "auth",
    "setup",
    "refused",
    "bad_reply",
]


class ModelError(Exception):
    """The model gave no usable answer. The message is for the learner and holds no provider text."""

    # The cause and its cure, for the log and the statistics: no key, and no learner's or provider's text.
    for_the_operator = ""
    # It may quote a key or a learner, so only `diagnosis.in_full` reads it.
    provider_said = ""

    def __init__(self, kind: FailureKind, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.kind = kind
        self.retry_after = retry_after


class GaveWayError(Exception):
    """A call that nobody waits for was cancelled, because a learner needs the model."""


class ChatModel(Protocol):
    @property
    def budget(self) -> Budget: ...

    def status(self) -> ModelStatus:
        """Answers at once, without a network call."""

    def count_tokens(self, text: str) -> int:
        """A quick local count that errs on the high side, in any script."""

    def stream(self, messages: Sequence[Message]) -> Generator[ModelEvent, None, None]:
        """Yield an event at least every `TICK_SECONDS`; end with `Finished` or raise `ModelError`.

        Closing the generator cancels the generation upstream. Reasoning is left out. An answer with
        no visible text is an error.
        """

    def close(self) -> None:
        """Release threads, connections and child processes."""

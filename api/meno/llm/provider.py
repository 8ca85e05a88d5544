"""What an SDK adapter does: one attempt at a reply, with its failures in common terms."""

from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass
from typing import Protocol

from meno.llm.causes import USUAL, Cause
from meno.llm.protocol import FailureKind, Finished, Message, ModelError, Text, Waiting


@dataclass(frozen=True)
class Reasoning:
    """The model is at work on text that is not the answer."""


class Provider(Protocol):
    def attempt(
        self, messages: Sequence[Message]
    ) -> AsyncGenerator[Text | Reasoning | Waiting | Finished, None]:
        """End with `Finished` or raise `AttemptError`."""

    async def close(self) -> None: ...


class AttemptError(Exception):
    def __init__(
        self,
        kind: Cause | FailureKind,
        code: str,
        status: int | None = None,
        transient: bool = False,
        retry_after: float | None = None,
        said: str = "",
    ) -> None:
        """`said` is the provider's own words, which may quote a key or a learner. All else may be logged."""
        super().__init__(code)
        self.cause = kind if isinstance(kind, Cause) else USUAL[kind]
        self.kind, self.code, self.status = self.cause.kind, code, status
        self.transient, self.retry_after, self._said = transient, retry_after, said

    @property
    def for_the_operator(self) -> str:
        status = f"status {self.status}, " if self.status else ""
        return f"{self.cause.for_the_operator} ({status}code {self.code})"

    def for_the_learner(self) -> ModelError:
        error = ModelError(self.kind, self.cause.for_the_learner, self.retry_after)
        error.for_the_operator, error.provider_said = self.for_the_operator, self._said
        return error

"""Fits a list of sections into the model's budget. It knows nothing of what any section says."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

from meno.llm.protocol import Budget, Message
from meno.tutor.context import TurnContext
from meno.tutor.fitting import Counter, opening

# Role markers and separators around each message.
MESSAGE_TOKENS = 6


@dataclass(frozen=True)
class Written:
    """A section's part of the prompt: `turns` in the history, and `text` anywhere else."""

    text: str = ""
    turns: Sequence[Message] = ()
    # The notes, memories or the like that found room.
    shown: Sequence[Any] = ()
    # Tells the learner what did not.
    notice: str | None = None


@dataclass(frozen=True, kw_only=True)
class Section:
    name: str
    # The system message, the turns after it, or the last message.
    place: Literal["system", "history", "question"]
    # The lowest gets its room first.
    priority: int
    # The most tokens that it may take, given the model's budget and how many are left.
    budget: Callable[[Budget, int], int]
    # Given the turn, its tokens and a way to count them. Text that is too long is cut.
    write: Callable[[TurnContext, int, Counter], Written]
    # Its whole budget is held, used or not, so that what it says never changes the room of later sections.
    reserved: bool = False


@dataclass(frozen=True)
class Prompt:
    messages: Sequence[Message]
    # By the name of the section.
    shown: Mapping[str, Sequence[Any]]
    notices: tuple[str, ...]


class PromptBuilder:
    """For one turn, because it remembers every text that it has counted."""

    def __init__(self, sections: Sequence[Section], budget: Budget, count: Counter) -> None:
        """Within each place, the sections appear in the order given."""
        self._sections, self._budget, self._count = sections, budget, cache(count)

    def _written(self, context: TurnContext) -> dict[str, Written]:
        count, written = self._count, {}
        # A token for the line break after each section.
        left = self._budget.prompt - 2 * MESSAGE_TOKENS - len(self._sections)
        for section in sorted(self._sections, key=lambda section: section.priority):
            tokens = max(0, min(left, section.budget(self._budget, left)))
            part = section.write(context, tokens, count)
            text = part.text and opening(part.text, tokens, count)
            written[section.name] = Written(text, part.turns, part.shown, part.notice)
            used = sum(count(turn.content) + MESSAGE_TOKENS for turn in part.turns) + (
                count(text) if text else 0
            )
            left -= tokens if section.reserved else used
        return written

    def build(self, context: TurnContext) -> Prompt:
        written = self._written(context)

        def parts(place: str) -> list[Written]:
            return [written[section.name] for section in self._sections if section.place == place]

        def joined(place: str) -> str:
            return "\n".join(part.text for part in parts(place) if part.text)

        turns = [turn for part in parts("history") for turn in part.turns]
        return Prompt(
            [Message("system", joined("system")), *turns, Message("user", joined("question"))],
            {name: part.shown for name, part in written.items()},
            tuple(part.notice for part in written.values() if part.notice),
        )

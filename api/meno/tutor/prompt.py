"""Fits a list of sections into the model's budget. It knows nothing of what any section says."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Literal

from meno.llm.protocol import Budget, Message, Picture
from meno.llm.tokens import picture_tokens
from meno.tutor.context import TurnContext
from meno.tutor.fitting import Counter, opening
from meno.tutor.templates import unmarked

# Role markers and separators around each message.
MESSAGE_TOKENS = 6
# A budget below this is a small model's, which reads slowly and follows only short instructions.
SMALL_PROMPT = 2000


@dataclass(frozen=True)
class Written:
    """A section's part of the prompt: `turns` in the history, and `text` in its place or after the turns."""

    text: str = ""
    turns: Sequence[Message] = ()
    # The notes, memories or the like that found room.
    shown: Sequence[Any] = ()
    # Tells the learner what did not.
    notice: str | None = None
    # Writes it again when all sections are written, given the tokens that none of them has used.
    with_more: Callable[[int], "Written"] | None = None
    # They are counted here, and put with their messages once the prompt is whole.
    pictures: Sequence[Picture] = ()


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
    # What it leaves unused of that goes, in the end, to a section that can use more.
    lends: bool = False
    # It writes Meno's notes, and passes all other text through `quoted`. From the rest, their mark is removed.
    has_notes: bool = False
    # Tokens that earlier sections must leave for it.
    least: Callable[[TurnContext, Budget], int] = lambda *_: 0
    # If not, the prompt is as it would be without this section.
    applies: Callable[[TurnContext], bool] = lambda _: True


@dataclass(frozen=True)
class Prompt:
    messages: Sequence[Message]
    # By the name of the section.
    shown: Mapping[str, Sequence[Any]]
    notices: tuple[str, ...]
    # By the name of the section, too.
    texts: Mapping[str, str]


class PromptBuilder:
    """For one turn, because it remembers every text that it has counted."""

    def __init__(self, sections: Sequence[Section], budget: Budget, count: Counter) -> None:
        """Within each place, the sections appear in the order given."""
        self._sections, self._budget, self._count = sections, budget, cache(count)

    def _size(self, part: Written) -> int:
        turns = sum(self._count(turn.content) + MESSAGE_TOKENS for turn in part.turns)
        return turns + sum(map(picture_tokens, part.pictures)) + (self._count(part.text) if part.text else 0)

    def _written(self, context: TurnContext) -> tuple[dict[str, Written], int]:
        """And the tokens to spare."""
        sections = [section for section in self._sections if section.applies(context)]
        count, lent = self._count, 0
        written = {section.name: Written() for section in self._sections if section not in sections}
        held = {section.name: section.least(context, self._budget) for section in sections}
        # A token for the line break after each section.
        left = self._budget.prompt - 2 * MESSAGE_TOKENS - len(sections)
        for section in sorted(sections, key=lambda section: section.priority):
            del held[section.name]
            free = left - sum(held.values())
            tokens = max(0, min(free, section.budget(self._budget, free)))
            part = section.write(context, tokens, count)
            written[section.name] = replace(part, text=part.text and opening(part.text, tokens, count))
            used = self._size(written[section.name])
            lent += tokens - used if section.lends else 0
            left -= tokens if section.reserved else used
        return written, left + lent

    def sure_to_show(self, context: TurnContext, name: str) -> Sequence[Any]:
        """What a section will show, whatever the reserved ones come to say."""
        return self._written(context)[0][name].shown

    def build(self, context: TurnContext) -> Prompt:
        written, spare = self._written(context)
        for name, part in written.items():
            if part.with_more:
                # A few are kept back, since texts may count for more once they are joined.
                written[name] = part.with_more(max(0, spare - 2 * MESSAGE_TOKENS))
                spare -= self._size(written[name]) - self._size(part)

        for name in (section.name for section in self._sections if not section.has_notes):
            part = written[name]
            said = [replace(turn, content=unmarked(turn.content)) for turn in part.turns]
            written[name] = replace(part, text=unmarked(part.text), turns=said)

        def parts(place: str) -> list[Written]:
            return [written[section.name] for section in self._sections if section.place == place]

        def joined(*places: str) -> str:
            return "\n".join(part.text for place in places for part in parts(place) if part.text)

        turns = [turn for part in parts("history") for turn in part.turns]
        return Prompt(
            [Message("system", joined("system")), *turns, Message("user", joined("history", "question"))],
            {name: part.shown for name, part in written.items()},
            tuple(part.notice for part in written.values() if part.notice),
            {name: part.text for name, part in written.items()},
        )

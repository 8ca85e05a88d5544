"""Continues a conversation from what the engine has read already.

The tutor writes each prompt anew: the last message comes back without its brief and memories, an old
version of a file gives way to a note, and early turns drop out. llama.cpp reads again all that follows the
first token that differs, which takes two cores a second for every 24. So a follow-up is sent as the last
prompt, word for word, then its reply, then what is new.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from meno.llm.protocol import Message

# A line or two may differ by the way in which they were cut.
_MOST_UNSEEN_CHARACTERS = 120


@dataclass(frozen=True)
class _Turn:
    messages: Sequence[Message]
    # The pieces of background that those hold.
    told: frozenset[str]


class Transcript:
    """Of one conversation, as the engine caches only one. For one request at a time."""

    def __init__(self) -> None:
        self._conversation: tuple[str, str] | None = None
        # The last turn, and the one before it, from which the last may be asked again.
        self._turns: dict[str, _Turn] = {}

    def begin(self, messages: Sequence[Message]) -> list[Message]:
        """Take the tutor's prompt as it is, and continue from that."""
        self._conversation, self._turns = None, {}
        if origin := messages[0].origin:
            self._conversation = (origin.conversation, messages[0].content)
            self._turns[origin.turn] = _Turn(messages, frozenset(origin.background))
        return list(messages)

    def extend(self, messages: Sequence[Message], fits: Callable[[Sequence[Message]], bool]) -> list[Message]:
        """What to send for the tutor's prompt."""
        origin = messages[0].origin
        if not origin or self._conversation != (origin.conversation, messages[0].content):
            return self.begin(messages)
        earlier = self._turns.get(origin.previous_turn)
        if not earlier or _lacks(earlier.messages, messages[1 : origin.question_at]):
            return self.begin(messages)
        question, *rest = messages[origin.question_at :]
        content = question.content
        for piece in origin.background:
            if any(_is_within(piece, told) for told in earlier.told):
                content = content.replace(f"{piece}\n", "", 1).lstrip("\n")
        answer = _whole_answer(origin.previous_answer, messages[origin.question_at - 1])
        extended = [*earlier.messages, answer, replace(question, content=content), *rest]
        if not fits(extended):
            return self.begin(messages)
        turn = _Turn(extended, earlier.told.union(origin.background))
        self._turns = {origin.previous_turn: earlier, origin.turn: turn}
        return extended


def _is_within(piece: str, told: str) -> bool:
    """A memory is cut shorter when it has to share its room, and the brief may leave out a line."""
    whole = told.splitlines()
    return all(
        any(line.startswith(part.removesuffix(" …")) for line in whole)
        if part.endswith(" …")
        else part in whole
        for part in piece.splitlines()
    )


def _whole_answer(stored: str, shown: Message) -> Message:
    """As it was stored, since the guard may have withheld what the model wrote.

    The tutor's history may cut it short, and may add a line, such as that the learner stopped it.
    """
    lines = shown.content.splitlines() if shown.role == "assistant" else []
    added = [line for line in lines if _is_note(line) and line not in stored]
    return Message("assistant", "\n".join([stored.strip(), *added]).strip() or "…")


def _is_note(line: str) -> bool:
    """The tutor puts its remarks on a history in square brackets."""
    return line.startswith("[") and line.endswith("]")


def _lacks(sent: Sequence[Message], history: Sequence[Message]) -> bool:
    """Whether the tutor now shows words of the learner's that it had left out, such as a file."""
    seen = "\n".join(message.content for message in sent)
    lines = (line for message in history if message.role == "user" for line in message.content.splitlines())
    unseen = (line for line in lines if line not in seen and not _is_note(line))
    return sum(map(len, unseen)) > _MOST_UNSEEN_CHARACTERS

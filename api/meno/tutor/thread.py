"""A conversation as a prompt draws on it: its latest turns, its tasks and its files."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from sqlalchemy import Connection

from meno.learning.grouping import TURNS_READ, is_vague
from meno.ledger.queries import conversations
from meno.ledger.records import Exchange
from meno.programs.files import LEAST_LINES, File, Files
from meno.search.parts import parts_of
from meno.search.subject import subject_terms
from meno.tutor.excerpts import Excerpt, Focus
from meno.tutor.passages import DocumentExcerpt

# Prose, the cheapest text, has about 4.5.
_CHARS_PER_TOKEN = 5
# What the role markers of one turn are worth.
_TURN_CHARS = 60
# Of the turns that are too old to fit, this many with a paste are read for their files.
_OLD_PASTES = 30
# A task is set within a problem's first turns.
_OPENING_TURNS = 4
# A message with this many words of its own subject states a task.
_TASK_TERMS = 8
_FOCUS_TURNS = 3
# No more pages are read once their questions come to this.
_MOST_CHARS = 1_000_000


def latest_turns(
    connection: Connection, learner: str, conversation_id: str, cursor: str | None, tokens: int
) -> tuple[list[Exchange], str | None]:
    """Enough to fill the tokens, oldest first, and the cursor of those before them."""
    turns: list[Exchange] = []
    room = tokens * _CHARS_PER_TOKEN
    while True:
        page = conversations.turns(connection, learner, conversation_id, TURNS_READ, cursor)
        turns, cursor = turns + page.exchanges, page.cursor
        # A paste may be an old version, which takes no room.
        room -= sum(min(len(turn.question), 500) + len(turn.answer) + _TURN_CHARS for turn in page.exchanges)
        if cursor is None or room <= 0 or sum(len(turn.question) for turn in turns) > _MOST_CHARS:
            return turns[::-1], cursor


def distant_turns(
    connection: Connection, learner: str, draft: Exchange, cursor: str, history: Sequence[Exchange]
) -> list[Exchange]:
    """Of those before the cursor: how the conversation and the draft's problem began, and the pastes."""
    conversation_id = draft.conversation_id or ""
    found = [
        *conversations.first_turns(connection, learner, conversation_id),
        *conversations.first_turns(connection, learner, conversation_id, draft.problem),
        *conversations.pastes(connection, learner, conversation_id, LEAST_LINES, _OLD_PASTES, cursor)[::-1],
    ]
    read = {turn.id for turn in history}
    older = {t.id: t for t in found if t.id not in read and t.created_at <= history[0].created_at}
    return sorted(older.values(), key=lambda turn: turn.created_at)


def _task_terms(turn: Exchange) -> int:
    parts = parts_of(turn.question[:6000])
    return len(subject_terms(f"{parts.prose}\n{parts.material}"))


@dataclass(frozen=True)
class Thread:
    # Oldest first. A turn is known by its position here.
    turns: Sequence[Exchange]
    # How many of the first are not known to follow one another.
    distant: int
    draft: Exchange

    @cached_property
    def files(self) -> Files:
        return Files([turn.question for turn in (*self.turns, self.draft)])

    @cached_property
    def focus(self) -> list[Focus]:
        return [Focus(turn.question) for turn in (self.draft, *self.turns[: -_FOCUS_TURNS - 1 : -1])]

    @cached_property
    def excerpts(self) -> dict[File, Excerpt]:
        """For the latest version of each file: what the question is about first, then the newest."""
        files = self.files
        every = [
            DocumentExcerpt(f, self.focus)
            if f.document
            else Excerpt(f, self.focus, files.previous_version(f), files.rewritten_in(f))
            for f in files.latest
        ]
        return {excerpt.file: excerpt for excerpt in sorted(every, key=lambda excerpt: -excerpt.worth)}

    def _task_among(self, positions: Sequence[int]) -> list[int]:
        """The first turn that is not vague. A fuller statement, soon after it, comes before it."""
        real = [at for at in positions[:TURNS_READ] if not is_vague(self.turns[at])][:_OPENING_TURNS]
        if not real:
            return list(positions[:1])
        fullest = max(real, key=lambda at: _task_terms(self.turns[at]))
        first, most = _task_terms(self.turns[real[0]]), _task_terms(self.turns[fullest])
        if fullest == real[0] or most < _TASK_TERMS:
            return real[:1]
        return [fullest, real[0]] if first < _TASK_TERMS else [real[0], fullest]

    @cached_property
    def opening(self) -> list[int]:
        """The conversation's first task, which a learner may return to after any detour."""
        return self._task_among(range(len(self.turns)))

    @cached_property
    def task(self) -> list[int]:
        """The turns that set the task of the draft's problem."""
        if self.draft.conversation_id is None:
            # Incognito turns are filed under no problem.
            stated = (
                at for at in reversed(range(len(self.turns))) if _task_terms(self.turns[at]) >= _TASK_TERMS
            )
            latest = next(stated, None)
            return list(dict.fromkeys([*self.opening[:1], *([] if latest is None else [latest])]))
        return self._task_among(
            [at for at, turn in enumerate(self.turns) if turn.problem == self.draft.problem]
        )

"""Builds the model's messages within its budget.

What changes least comes first (instructions, then earlier turns, then memories and the question),
because a local model reads again everything after the first token that differs.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import jinja2

from meno.core.languages import language_label
from meno.core.vocabulary import AgentType, Difficulty, Mood
from meno.learning.guidance import Guidance
from meno.ledger.records import Exchange, Note
from meno.llm.protocol import Budget, Message
from meno.memory.recall.search import Recalled
from meno.search.pieces import asked, whole_text
from meno.search.terms import terms
from meno.tutor.fitting import Counter, both_ends, opening

# Role markers and separators around each message.
_MESSAGE_TOKENS = 6
# A memory cut shorter than this no longer says what the fix was.
_LEAST_MEMORY_TOKENS = 100
_MEMORY_FRAME_TOKENS = 30
# Kept free for the hint to give, the tone, a reminder, the learner's mastery, and asking again without code.
_ASIDE_TOKENS = 130
# Notes take at most this part of the prompt.
_NOTES_PART = 6
_STOPPED = "[The learner stopped this reply.]"


def _quoted(text: str) -> str:
    """Every line is marked, so recalled text cannot step out of its quotation."""
    return "\n".join(f"> {line}" for line in text.splitlines() if line.strip())


TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent / "prompts"),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    auto_reload=False,
)
TEMPLATES.filters["quoted"] = _quoted


@dataclass(frozen=True, kw_only=True)
class Situation:
    message: str
    agent_type: AgentType
    language: str
    difficulty: Difficulty
    # In the learner's time zone.
    now: datetime
    mood: Mood = "neutral"
    notes: Sequence[Note] = ()


@dataclass(frozen=True)
class Prompt:
    messages: Sequence[Message]
    # Those that found room.
    recalled: Sequence[Recalled]


@dataclass(frozen=True)
class _Quotation:
    date: str
    question: str
    answer: str


def _date(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d}"


def _notes_that_fit(situation: Situation, tokens: int, count: Counter) -> list[Note]:
    """If not all: those that share words with the question, then the newest. Their order never changes."""
    words = set(terms(asked(situation.message)))
    chosen = set()
    for note in sorted(
        situation.notes, key=lambda n: (len(words & set(terms(n.text))), n.created_at), reverse=True
    ):
        if (cost := count(_quoted(note.text)) + 1) <= tokens:
            tokens -= cost
            chosen.add(note)
    return [note for note in situation.notes if note in chosen]


class PromptBuilder:
    """Lays out the question and the earlier turns first, so that recall can leave those turns out."""

    def __init__(
        self, situation: Situation, history: Sequence[Exchange], budget: Budget, count: Counter
    ) -> None:
        self._situation, self._count = situation, count
        language = language_label(situation.language)
        instructions = TEMPLATES.get_template(f"{situation.agent_type}.txt")
        self.notes = _notes_that_fit(situation, budget.prompt // _NOTES_PART, count)
        self._system = instructions.render(
            language=language, difficulty=situation.difficulty, notes=self.notes
        ).strip()
        room = budget.prompt - count(self._system) - 2 * _MESSAGE_TOKENS - _ASIDE_TOKENS
        # The question comes before all else, except a little room for one memory.
        self._message = both_ends(situation.message, room - min(budget.memories, room // 5), count)
        self.shortened = self._message != situation.message
        room -= count(self._message)
        self._memory_room = min(budget.memories, room)
        self._turns: list[Message] = []
        self.turn_ids: list[str] = []
        self._add_turns(history, room - self._memory_room)

    def _add_turns(self, history: Sequence[Exchange], room: int) -> None:
        most = room // 3
        for exchange in reversed(history):
            question = both_ends(exchange.question, most, self._count)
            answer = opening(exchange.answer, most, self._count)
            if exchange.stopped or not answer.strip():
                answer = f"{answer}\n{_STOPPED}".lstrip()
            room -= self._count(question) + self._count(answer) + 2 * _MESSAGE_TOKENS
            if room < 0:
                return
            self._turns[:0] = [Message("user", question), Message("assistant", answer)]
            self.turn_ids.append(exchange.id)

    def _count_quoted(self, text: str) -> int:
        return self._count(_quoted(text))

    def _quotation(self, found: Recalled, tokens: int) -> _Quotation:
        """A long text gives way to its passage that matched."""
        exchange, (start, end), count = found.exchange, found.span, self._count_quoted
        passage = whole_text(exchange.question, exchange.answer)[start:end]
        in_question = start < len(exchange.question)
        question, answer = exchange.question, exchange.answer
        question_room = max(tokens // 2, tokens - count(answer))
        if count(question) > question_room:
            words = both_ends(asked(question), question_room // (3 if passage and in_question else 1), count)
            question = (
                opening(f"{words}\n{passage}", question_room, count) if passage and in_question else words
            )
        answer_room = tokens - count(question)
        if passage and not in_question and passage.strip() not in opening(answer, answer_room, count):
            answer = f"… {passage}"
        date = _date(exchange.created_at.astimezone(self._situation.now.tzinfo))
        return _Quotation(date, question, opening(answer, answer_room, count))

    def _question(self, quotations: Sequence[_Quotation], aside: str) -> str:
        return TEMPLATES.get_template("question.txt").render(
            memories=quotations,
            message=self._message,
            aside=aside,
            today=_date(self._situation.now),
        )

    def build(self, recalled: Sequence[Recalled], guidance: Guidance) -> Prompt:
        lines = TEMPLATES.get_template("guidance.txt").render(guidance=guidance, mood=self._situation.mood)
        aside = " ".join(lines.split())
        quotations: list[_Quotation] = []
        limit = self._count(self._question([], aside)) + self._memory_room
        for position, found in enumerate(recalled):
            room = (
                limit
                - self._count(self._question(quotations, aside))
                - (1 if quotations else 2) * _MEMORY_FRAME_TOKENS
            )
            # Better memories get more; what one leaves unused passes to the next.
            share = max(min(room, _LEAST_MEMORY_TOKENS), 2 * room // (len(recalled) - position + 1))
            if share < _LEAST_MEMORY_TOKENS // 2:
                break
            quotations.append(self._quotation(found, share))
        messages = [
            Message("system", self._system),
            *self._turns,
            Message("user", self._question(quotations, aside)),
        ]
        return Prompt(messages, recalled[: len(quotations)])

"""Recalled exchanges, as dated quotations."""

from dataclasses import dataclass
from datetime import date

from meno.memory.recall.search import Recalled
from meno.search.pieces import asked, whole_text
from meno.tutor.context import TurnContext
from meno.tutor.fitting import Counter, both_ends, opening
from meno.tutor.prompt import Section, Written
from meno.tutor.templates import quoted, render

# A memory cut shorter than this no longer says what the fix was.
_LEAST_TOKENS = 100
# The words around one quotation.
_FRAME_TOKENS = 30


@dataclass(frozen=True)
class _Quotation:
    day: date
    question: str
    answer: str


def _quotation(found: Recalled, day: date, tokens: int, count: Counter) -> _Quotation:
    """A long text gives way to its passage that matched."""
    exchange, (start, end) = found.exchange, found.span
    passage = whole_text(exchange.question, exchange.answer)[start:end]
    in_question = start < len(exchange.question)
    question, answer = exchange.question, exchange.answer
    question_room = max(tokens // 2, tokens - count(answer))
    if count(question) > question_room:
        words = both_ends(asked(question), question_room // (3 if passage and in_question else 1), count)
        question = opening(f"{words}\n{passage}", question_room, count) if passage and in_question else words
    answer_room = tokens - count(question)
    if passage and not in_question and passage.strip() not in opening(answer, answer_room, count):
        answer = f"… {passage}"
    return _Quotation(day, question, opening(answer, answer_room, count))


def _memories(context: TurnContext, tokens: int, count: Counter) -> Written:
    quotations: list[_Quotation] = []

    def text() -> str:
        return render("memories", memories=quotations, today=context.now.date())

    for position, found in enumerate(context.recalled):
        room = tokens - count(text()) - _FRAME_TOKENS
        # Better memories get more; what one leaves unused passes to the next.
        share = max(min(room, _LEAST_TOKENS), 2 * room // (len(context.recalled) - position + 1))
        if share < _LEAST_TOKENS // 2:
            break
        day = found.exchange.created_at.astimezone(context.now.tzinfo).date()
        quotations.append(_quotation(found, day, share, lambda words: count(quoted(words))))
    return Written(text() if quotations else "", shown=context.recalled[: len(quotations)])


MEMORIES = Section(
    name="memories",
    place="question",
    priority=40,
    budget=lambda budget, _: budget.memories,
    write=_memories,
    reserved=True,
)

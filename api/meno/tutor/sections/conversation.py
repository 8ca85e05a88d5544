"""The learner's message, and the turns before it."""

from meno.ledger.records import Exchange
from meno.llm.protocol import Budget, Message
from meno.tutor.context import TurnContext
from meno.tutor.fitting import Counter, both_ends, opening
from meno.tutor.prompt import MESSAGE_TOKENS, Section, Written

SHORTENED = (
    "Your message was too long for this model, so the tutor saw only its start and end. "
    "Send just the part that matters for a better answer."
)
_STOPPED = "[The learner stopped this reply.]"


def _all_but_one_memory(budget: Budget, left: int) -> int:
    return left - min(budget.memories, left // 5)


def _message(context: TurnContext, tokens: int, count: Counter) -> Written:
    text = both_ends(context.draft.question, tokens, count)
    return Written(text, notice=SHORTENED if text != context.draft.question else None)


def _history(context: TurnContext, tokens: int, count: Counter) -> Written:
    """The latest turns. No one message takes more than a third of the room."""
    most = tokens // 3
    turns: list[Message] = []
    shown: list[Exchange] = []
    for exchange in reversed(context.history):
        question, answer = both_ends(exchange.question, most, count), opening(exchange.answer, most, count)
        if exchange.stopped or not answer.strip():
            answer = f"{answer}\n{_STOPPED}".lstrip()
        tokens -= count(question) + count(answer) + 2 * MESSAGE_TOKENS
        if tokens < 0:
            break
        turns[:0] = [Message("user", question), Message("assistant", answer)]
        shown.insert(0, exchange)
    return Written(turns=turns, shown=shown)


MESSAGE = Section(name="message", place="question", priority=30, budget=_all_but_one_memory, write=_message)
HISTORY = Section(name="history", place="history", priority=50, budget=lambda _, left: left, write=_history)

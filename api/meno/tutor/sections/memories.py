"""Recalled problems, each as one dated account with the passage that matched."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

from meno.core.vocabulary import Outcome
from meno.learning.grouping import is_program
from meno.learning.recalling import Account
from meno.ledger.records import Exchange
from meno.memory.failed_code import without_failed_code
from meno.memory.recall.search import Recalled
from meno.search.parts import parts_of, without_code
from meno.search.pieces import asked, whole_text
from meno.tutor.context import TurnContext
from meno.tutor.fitting import Counter, both_ends, opening
from meno.tutor.prompt import SMALL_PROMPT, Section, Written
from meno.tutor.templates import quoted, render

# A memory cut shorter than this no longer says what the fix was.
_LEAST_TOKENS = 100
# The words around one quotation.
_FRAME_TOKENS = 30
_HEADING_TOKENS = 10
# Problems that are told whole may take this many times the budget, if the prompt has the room to spare.
_STORIES_TIMES = 3


@dataclass(frozen=True)
class _Quotation:
    day: date
    question: str
    answer: str
    # The learner's message that matched, if it is not the one that set the task.
    later: str = ""
    # What the tutor had explained, if the problem is still open and this answer does not say it.
    cause: str = ""
    fix: str = ""
    ending: Outcome | None = None
    to_do: str = ""
    # The turns after the first, if it is told whole.
    rest: Sequence[Exchange] = ()


def _quotation(found: Recalled, day: date, tokens: int, count: Counter) -> _Quotation:
    """A long text gives way to its passage that matched."""
    exchange, (start, end) = found.exchange, found.span
    passage = whole_text(exchange.question, exchange.answer)[start:end]
    in_question = start < len(exchange.question)
    question, answer = exchange.question, exchange.answer
    question_room = max(tokens // 2, tokens - count(answer))
    if count(question) > question_room:
        words = both_ends(asked(question), question_room // (3 if passage and in_question else 1), count)
        if passage and in_question:
            new = [line for line in words.splitlines() if line not in passage]
            words = opening("\n".join([*new, passage]), question_room, count)
        question = words
    answer_room = tokens - count(question)
    if passage and not in_question and passage.strip() not in opening(answer, answer_room, count):
        answer = f"… {passage}"
    return _Quotation(day, question, opening(answer, answer_room, count))


def _without_failed_code(account: Account) -> Account:
    found, exchange = account.found, without_failed_code(account.found.exchange)
    if exchange is not found.exchange:
        in_question = found.span[1] <= len(exchange.question)
        found = replace(found, exchange=exchange, span=found.span if in_question else (0, 0))
    return replace(account, found=found, story=[without_failed_code(turn) for turn in account.story])


def _account(account: Account, day: date, tokens: int, count: Counter) -> _Quotation:
    """The rest of the story takes up to half of the room, and only what the exchange does not tell."""
    account = _without_failed_code(account)
    exchange, problem = account.found.exchange, account.problem
    if problem is None:
        return _quotation(account.found, day, tokens, count)
    ending = problem.outcome if problem.outcome == "solved" or problem.is_left_hanging else None
    story = account.story
    if story and sum(count(t.question) + count(t.answer) + _HEADING_TOKENS for t in story) <= tokens:
        return _Quotation(day, story[0].question, story[0].answer, ending=ending, rest=story[1:])
    is_first = exchange.id == problem.id and "task" not in problem.corrected
    told = (
        problem.fix_id == exchange.id
        and problem.fix
        and problem.fix.removesuffix("…") in exchange.question + exchange.answer
    )
    fix = "" if told else problem.fix
    if (problem.reflected or "cause" in problem.corrected or not told) and problem.outcome == "solved":
        fix = f"{problem.cause}\n{fix}" if problem.cause not in f"{exchange.answer}\n{fix}" else fix
    # The brief has what is left of a project, less what has been done since.
    to_do = "" if problem.project else "\n".join(problem.to_do)
    cause = problem.cause if problem.outcome == "open" and not is_first else ""
    # The task holds the first version of the program, and one that is named is meant as it is now.
    is_newer = "name" in account.found.reasons and is_program(parts_of(exchange.question))
    task = without_code(problem.task) if is_newer else problem.task
    rest = {"task": "" if is_first else task, "cause": cause, "fix": fix, "to_do": to_do}
    rest = {name: text for name, text in rest.items() if text.strip() and text not in exchange.answer}
    rest = {
        name: opening(text, tokens // 2 // len(rest) - _HEADING_TOKENS, count) for name, text in rest.items()
    }
    left = tokens - sum(count(text) + _HEADING_TOKENS for text in rest.values()) - _HEADING_TOKENS
    matched = _quotation(account.found, day, left, count)
    if task := rest.get("task", ""):
        matched = replace(matched, question=task, later=matched.question)
    return replace(
        matched,
        cause=rest.get("cause", ""),
        fix=rest.get("fix", ""),
        ending=ending,
        to_do=rest.get("to_do", ""),
    )


def _within(context: TurnContext, tokens: int, count: Counter) -> Written:
    quotations: list[_Quotation] = []

    def text() -> str:
        return render("memories", memories=quotations, today=context.now.date())

    for position, account in enumerate(context.recalled):
        room = tokens - count(text()) - _FRAME_TOKENS
        # Better memories get more; what one leaves unused passes to the next.
        share = max(min(room, _LEAST_TOKENS), 2 * room // (len(context.recalled) - position + 1))
        if share < _LEAST_TOKENS // 2:
            break
        day = account.found.exchange.created_at.astimezone(context.now.tzinfo).date()
        quotations.append(_account(account, day, share, lambda words: count(quoted(words))))
    return Written(
        text() if quotations else "", shown=[account.found for account in context.recalled[: len(quotations)]]
    )


def _memories(context: TurnContext, tokens: int, count: Counter) -> Written:
    written = _within(context, tokens, count)
    if context.prompt_tokens < SMALL_PROMPT or not any(account.story for account in context.recalled):
        return written

    def with_more(spare: int) -> Written:
        return _within(context, min(count(written.text) + spare, _STORIES_TIMES * tokens), count)

    return replace(written, with_more=with_more)


MEMORIES = Section(
    name="memories",
    place="question",
    priority=40,
    budget=lambda budget, _: budget.memories,
    write=_memories,
    reserved=True,
    lends=True,
    has_notes=True,
)

"""A card's question: the task in the learner's words, with the code that it needs and what that did."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile
from textwrap import dedent

from meno.core.attachments import NOTEBOOK, Attached, pictures_in, replacing
from meno.core.runs import Run
from meno.learning.cards.excerpts import Piece, joined, whole_sentences, without_remarks
from meno.learning.grouping import asks, is_program, is_question, is_vague
from meno.ledger.records import Exchange, Problem
from meno.memory.wording.questions import asks_about_the_lessons, is_follow_up, refers_back
from meno.search.parts import blocks_of, is_output_line, parts_of, shortened, without_boilerplate
from meno.search.subject import content_terms, defined_in

WHAT_IS_WRONG = "What is wrong, and how do you fix it?"
WHAT_TO_CHANGE = "Why does that happen, and what would you change?"

_OPENING_TURNS = 3
_READ_CHARS = 12_000
# A longer program is cut down to the functions that the answer is about. What is still too long makes no card.
_WHOLE_LINES, _MOST_LINES, _MOST_CODE_CHARS = 15, 30, 1500
_MOST_SENTENCES, _SENTENCE_CHARS = 3, 300
_OUTPUT_LINES = 6
_FRAME = re.compile(r"\s*(?:Traceback|File |at |\[Previous|[~^]+\s*$)")
_NAME = re.compile(r"[^\W\d]\w{2,}")


@dataclass(frozen=True)
class Task:
    # The turns that state it. The answer to the last is the first that can have known it.
    turns: Sequence[Exchange]
    # The learner's sentences, on either side of the code.
    before: Sequence[str]
    after: Sequence[str]
    code: str
    # What the code did.
    result: str

    @property
    def mistake(self) -> str | None:
        return next((turn.mistake for turn in reversed(self.turns) if turn.mistake), None)

    @property
    def went_wrong(self) -> bool:
        return any(turn.kind == "error" for turn in self.turns)


def _has_result(turn: Exchange) -> bool:
    return bool(turn.mistake or parts_of(turn.question).output or (turn.run and turn.run.is_failure))


def _completes(first: Exchange, then: Exchange) -> bool:
    """It brings the program that the first lacked, or shows how the first's program fails before any change."""
    had, new = parts_of(first.question), parts_of(then.question)
    was_asked_for = first.answer.rstrip().endswith("?") and "```" not in first.answer
    if not had.code:
        return bool(new.code) and was_asked_for and (is_program(new) or _has_result(first) or is_vague(first))
    is_unchanged = new.code.split() == had.code.split() or (was_asked_for and not new.code)
    return is_unchanged and _has_result(then) and not _has_result(first)


def _stating(members: Sequence[Exchange]) -> list[Exchange]:
    real = [turn for turn in members if turn.kind != "small_talk"]
    for place, turn in enumerate(real[:_OPENING_TURNS]):
        if (
            parts_of(turn.question).code
            or turn.mistake
            or (is_question(turn.question) and not is_vague(turn))
        ):
            return [turn, *(then for then in real[place + 1 : place + 2] if _completes(turn, then))]
    return real[:1]


def _seen_by(run: Run | None) -> str:
    if run is None or not run.is_failure:
        return ""
    if run.outcome == "slow":
        return f"{run.call or 'It'} never ends"
    if run.error:
        return f"{run.call} raises {run.error}" if run.call else run.error
    return f"{run.call} gives {run.actual}, not {run.expected}" if run.call else ""


def _printed(output: str, *, has_code: bool) -> str:
    """Of a traceback, the error, and its line if there is no other code."""
    lines = [line for line in output.splitlines() if line.strip() and not _FRAME.match(line)]
    if lines and is_output_line(lines[-1]):
        # A learner types on after the message.
        lines = [*(line.strip() for line in lines[-2:-1] if not has_code), lines[-1].strip().split("  ")[0]]
    shown = lines if len(lines) <= _OUTPUT_LINES else [*lines[:_OUTPUT_LINES], "…"]
    return "\n".join(shortened(line, _SENTENCE_CHARS) for line in shown)


def _said(lines: Sequence[str], problem: Problem) -> list[str]:
    said = whole_sentences(parts_of("\n".join(lines)).prose)
    telling = [one for one in said if len(one.split()) > 3 or content_terms(one) or re.search(r"\d", one)]
    return [shortened(one, _SENTENCE_CHARS) for one in without_remarks(telling, problem.remarks)]


def _failed_cell(one: Attached) -> str | None:
    """A notebook's first cell that ends in an error, with that error."""
    for cell, output in pairwise(blocks_of(one.lines) if one.label == NOTEBOOK else ()):
        printed = output.content[-1:] if output.is_output and not cell.is_output else ()
        if any(is_output_line(one.lines[number]) for number in printed):
            return "\n".join(one.lines[number] for number in (*cell.span, *output.span))
    return None


def task_in(problem: Problem, members: Sequence[Exchange]) -> Task:
    turns = _stating(members) or list(members[:1])
    messages = [problem.task] if "task" in problem.corrected else [turn.question for turn in turns]
    before: list[str] = []
    after: list[str] = []
    code = output = ""
    for message in (replacing(whole, _failed_cell) for whole in messages):
        lines = without_boilerplate(message[:_READ_CHARS]).splitlines()
        blocks = [block for block in blocks_of(lines) if not block.is_output]
        output = parts_of(message[:_READ_CHARS]).output or output
        if blocks and not code:
            held = ("\n".join(lines[number] for number in block.content) for block in blocks)
            code = "\n\n".join(dedent(text).strip("\n") for text in held)
            # A file's name stands just above its fence, and is known only with it.
            before += _said(lines[: blocks[0].content.start], problem)
            after += _said(lines[blocks[-1].span.stop :], problem)
        else:
            (after if code else before).extend(_said(lines, problem))
    result = _seen_by(turns[-1].run) or _printed(output, has_code=bool(code))
    return Task(turns, before, after, code, result)


def _indented(lines: list[str], margin: str) -> list[str]:
    return [*takewhile(lambda one: one.removeprefix(margin)[:1] in ("", " ", "\t"), lines)]


def _functions(code: str) -> dict[str, str]:
    """Each definition that holds no other, by name."""
    lines, found = code.splitlines(), {}
    for place, line in enumerate(lines):
        if names := defined_in(line):
            inner = line[: len(line) - len(line.lstrip())]
            body = _indented(lines[place + 1 :], inner)
            closing = [one for one in lines[place + 1 + len(body) :][:1] if one.strip().startswith("}")]
            if not defined_in("\n".join(body)):
                found[names[0]] = dedent("\n".join([line, *body, *closing])).strip("\n")
    return found


def _needed(task: Task, answer: str) -> str | None:
    """None if it is too long for a card."""
    code = task.code
    if code.count("\n") >= _WHOLE_LINES and (functions := _functions(code)):
        quoted = set(_NAME.findall(" ".join(re.findall(r"`+([^`]+)`+", answer))))
        named = [text for name, text in functions.items() if name in quoted or f"{name}(" in task.result]
        # A word that is in only one function points at it.
        words = [set(_NAME.findall(text)) for text in functions.values()]
        rare = {word for word in quoted if sum(word in held for held in words) == 1}
        pointed = [text for text, held in zip(functions.values(), words, strict=True) if held & rare]
        code = "\n\n".join(named or pointed) or code
    return code if code.count("\n") < _MOST_LINES and len(code) <= _MOST_CODE_CHARS else None


def _stands_alone(task: Task, answer: str) -> bool:
    """With no code, it must ask about something by name, or quote an error. The strict tutor's hints need the code."""
    turn, said = task.turns[0], " ".join(task.before)
    if task.code:
        return bool(task.result or task.before or task.after or task.went_wrong)
    if turn.is_strict or asks_about_the_lessons(said, turn.created_at):
        return False
    # The code is in a picture, which a card does not show.
    if pictures_in(turn.question) and not task.result:
        return False
    if turn.mistake:
        return bool(task.result or said)
    is_about_code = turn.topics or ("`" in answer and not (is_vague(turn) or is_follow_up(said)))
    return bool(is_about_code) and is_question(said) and not refers_back(said)


def _words(task: Task) -> tuple[Sequence[str], Sequence[str]]:
    """Of a pasted sheet, the sentences that name the function. Otherwise those nearest the code, or the question."""
    before = task.before
    if len(before) > _MOST_SENTENCES:
        naming = [one for one in before if any(f"{name}(" in one for name in defined_in(task.code))]
        before = naming or before
    if not task.code and (asking := [place for place, one in enumerate(before) if is_question(one)]):
        before = before[: asking[-1] + 1]
    return before[-_MOST_SENTENCES:], task.after[: _MOST_SENTENCES - 1]


def front_of(task: Task, answer: str, written: str = "") -> str | None:
    """None if it would not stand alone. A question that a model has `written` replaces the learner's words."""
    code = _needed(task, answer)
    if code is None or not (written or _stands_alone(task, answer)):
        return None
    before, after = ([written], []) if written else _words(task)
    closing = WHAT_IS_WRONG if task.went_wrong else WHAT_TO_CHANGE
    is_asked = written or any(asks(one) for one in (*before, *after)) or not (code or task.went_wrong)
    return joined(
        [
            Piece(" ".join(before)),
            Piece(code, task.turns[0].language),
            Piece(task.result, "text"),
            Piece(" ".join(after)),
            Piece("" if is_asked else closing),
        ]
    )

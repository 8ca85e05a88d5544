"""The exercise that the learner wants help with, and how far they have got; or the one that they are offered."""

from collections.abc import Iterator

from meno.practice.assigned import Assignment
from meno.practice.desk import Opened
from meno.practice.marking import misconception_in
from meno.search.parts import parts_of
from meno.tutor.context import TurnContext
from meno.tutor.fitting import Counter, both_ends, fits
from meno.tutor.prompt import SMALL_PROMPT, Section, Written
from meno.tutor.templates import TEMPLATES, quoted

_WORDS = vars(TEMPLATES.get_template("exercise.txt").module)
_MOST_TOKENS, _MOST_WORK_TOKENS = 3000, 1500


def _under(heading: str, text: str, tokens: int, count: Counter) -> str:
    """Quoted, and cut to fit."""
    room = tokens - count(heading) - 2
    cut = both_ends(text, room, lambda part: count(quoted(part))) if room > 0 else ""
    return f"{heading}\n{quoted(cut)}"


def _extras(context: TurnContext, opened: Opened) -> Iterator[str]:
    """Each is shown whole or not at all."""
    item = opened.item
    for wrong in item.wrong if isinstance(item, Assignment) else ():
        yield f"{_WORDS['mistake']}\n{quoted(wrong.misconception)}\n{quoted(wrong.hint)}".rstrip()
    for name, text in item.files.items():
        yield f"{_WORDS['file']}\n{quoted(f'{name}:')}\n{quoted(text)}"
    # A small model repeats what it is shown, and each reply that is withheld is another wait.
    if item.reference and (opened.is_over or context.prompt_tokens >= SMALL_PROMPT):
        yield f"{_WORDS['reference'](item.kind, opened.is_over)}\n{quoted(item.reference)}"


def _exercise(context: TurnContext, tokens: int, count: Counter) -> Written:
    """Nothing here depends on the message, so a model that has read it once need not read it again."""
    if (opened := context.exercise) is None:
        return Written()
    item, program = opened.item, ""
    if item.kind == "predict":
        program = _under(_WORDS["program"], item.starter, tokens * 2 // 3, count)
    story = _under(
        _WORDS["task"](item.kind), f"{item.title}\n{item.story}", tokens - count(program) - 2, count
    )
    text = f"\n{story}\n{program}".rstrip()
    for extra in _extras(context, opened):
        if fits(longer := f"{text}\n{extra}", tokens, count):
            text = longer
    return Written(text)


def _unsent(context: TurnContext, opened: Opened) -> str:
    """The answer that the learner is at, if no message holds it."""
    turns, attempt = (*context.history, context.draft), opened.attempt
    if attempt is None or not attempt.answer:
        has_code = opened.item.kind == "predict" or any(parts_of(turn.question).code for turn in turns)
        return "" if has_code else opened.item.starter
    latest_run = next((turn.run for turn in reversed(turns) if turn.run), None)
    is_sent = any(f"\n{attempt.answer.strip()}\n" in f"\n{turn.question}\n" for turn in turns)
    own = parts_of(context.draft.question)
    return "" if is_sent or own.code or own.output or latest_run != attempt.run else attempt.answer


def _attempt(context: TurnContext, tokens: int, count: Counter) -> Written:
    if context.offer:
        return Written(f"\n{_WORDS['offer']}\n{quoted(context.offer.title)}\n{quoted(context.offer.reason)}")
    if (opened := context.exercise) is None:
        return Written()
    if opened.attempt and opened.is_over:
        over = _WORDS["passed"] if context.assignment else _WORDS["over"](opened.attempt.outcome)
        return Written(f"\n{over}")
    turns, unsent = (context.draft, *reversed(context.history)), _unsent(context, opened)
    run = next((turn.run for turn in turns if turn.run), None)
    prediction = unsent or next(filter(None, (parts_of(turn.question).output for turn in turns)), "")
    text = ""
    if run and not run.is_failure:
        text = _WORDS["to_check"] if run is context.draft.run and run.outcome == "passed" else ""
    elif wrong := misconception_in(opened.item, prediction, run):
        text = f"{_WORDS['misconception']}\n{quoted(wrong.misconception)}\n{quoted(wrong.hint)}"
    if unsent:
        text = f"{_under(_WORDS['answer'], unsent, tokens - count(text) - 4, count)}\n{text}"
    return Written(text and f"\n{text.strip()}")


EXERCISE = Section(
    name="exercise",
    place="system",
    priority=5,
    budget=lambda budget, _: min(_MOST_TOKENS, budget.prompt // 3),
    write=_exercise,
    has_notes=True,
)
ATTEMPT = Section(
    name="attempt",
    place="question",
    priority=22,
    budget=lambda _, left: min(_MOST_WORK_TOKENS, left // 2),
    write=_attempt,
    has_notes=True,
)

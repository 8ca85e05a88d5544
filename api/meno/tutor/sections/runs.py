"""What happened when code was run: the learner's, and any fix of the tutor's that failed."""

from collections.abc import Iterator

from meno.core.runs import Run
from meno.llm.protocol import Budget
from meno.memory.failed_code import failed_fix
from meno.memory.wording.outcomes import outcome_in
from meno.search.parts import parts_of, shortened
from meno.tutor.context import TurnContext
from meno.tutor.fitting import Counter, both_ends, fits
from meno.tutor.prompt import SMALL_PROMPT, Section, Written
from meno.tutor.templates import TEMPLATES, quoted

ASKED_AGAIN = "The tutor's first fix failed when it was run, so it was shown the result and asked again."
_WORDS = vars(TEMPLATES.get_template("runs.txt").module)
_REQUEST_TOKENS = 60
_VALUE_CHARS = (300, 120, 40)
_TEXTS = ("call", "expected", "actual", "error", "source")


def _reports(subject: str, run: Run, *, with_steps: bool) -> Iterator[str]:
    """The fullest first. The oldest steps go before any value is cut."""
    steps = run.steps if with_steps else ()
    for first in range(len(steps)):
        yield _WORDS["report"](subject, run, steps[first:], shortened(run.output.strip(), _VALUE_CHARS[0]))
    for most in _VALUE_CHARS:
        cut = run.model_copy(update={name: shortened(getattr(run, name), most) for name in _TEXTS})
        yield _WORDS["report"](subject, cut, (), shortened(run.output.strip(), most))


def _report(subject: str, run: Run, tokens: int, count: Counter, *, with_steps: bool = False) -> str:
    reports = _reports(subject, run, with_steps=with_steps)
    return next((text for text in reports if fits(text, tokens, count)), "")


def _still_failing(context: TurnContext) -> tuple[str, Run] | None:
    """For a follow-up without code of its own: the problem's latest run, if that failed."""
    said = context.draft.question
    if parts_of(said).code or context.draft.kind == "small_talk" or outcome_in(said) == "solved":
        return None
    for turn in reversed([turn for turn in context.history if turn.problem == context.draft.problem]):
        if check := failed_fix(turn):
            return ("reply", check) if turn is context.history[-1] else None
        if turn.checks or turn.run or parts_of(turn.question).code:
            is_unmended = not any(check.outcome in ("passed", "ran") for check in turn.checks)
            return ("earlier", turn.run) if turn.run and turn.run.is_failure and is_unmended else None
    return None


def _run(context: TurnContext, tokens: int, count: Counter) -> Written:
    draft = context.draft
    if draft.run is None or draft.run.outcome == "skipped":
        earlier = _still_failing(context)
        text = earlier and _report(*earlier, tokens - 1, count)
        return Written(f"\n{text.strip()}" if text else "")
    is_to_mend = draft.run.is_failure and not draft.is_strict and not context.failed_fix
    request = _WORDS["mend"](context.prompt_tokens < SMALL_PROMPT, again=False) if is_to_mend else ""
    # The same room either way, so that a second try begins as the first did.
    text = _report("message", draft.run, tokens - _REQUEST_TOKENS, count, with_steps=True)
    return Written(text and f"\n{text}{request}".rstrip())


def _second_try(context: TurnContext, tokens: int, count: Counter) -> Written:
    if not (failed := context.failed_fix):
        return Written()
    request = _WORDS["mend"](context.prompt_tokens < SMALL_PROMPT, again=True)
    ending = _report("attempt", failed.run, tokens // 3, count, with_steps=True) + request
    room = tokens - count(ending) - count(_WORDS["attempt"]("")) - 4
    code = both_ends(failed.code, max(0, room), lambda text: count(quoted(text)))
    return Written(f"\n{_WORDS['attempt'](code)}{ending}", notice=ASKED_AGAIN)


def _share(small: int, large: int, budget: Budget, left: int) -> int:
    """The message keeps most of what is left."""
    return min(small if budget.prompt < SMALL_PROMPT else large, left // 3)


RUN = Section(
    name="run",
    place="question",
    priority=24,
    budget=lambda budget, left: _share(240, 600, budget, left),
    write=_run,
    has_notes=True,
)
SECOND_TRY = Section(
    name="second try",
    place="question",
    priority=26,
    budget=lambda budget, left: _share(420, 2500, budget, left),
    write=_second_try,
    has_notes=True,
)

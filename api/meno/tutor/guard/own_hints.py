"""Meno's own hint, for when the model answers only with code: from the run, the error, the task or the concept."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path

from meno.core.runs import Run
from meno.ledger.records import Exchange
from meno.memory.wording.mistakes import mistake_in
from meno.search.parts import parts_of
from meno.tutor.guard.task import Task

OWN_HINT = "*This hint is Meno's own, not the model's.*"

_HINTS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def own_hint(learner_text: str, turns: Sequence[Exchange]) -> str:
    """The most specific one that this problem has not had. The last of `turns` is being answered."""
    turns = [turn for turn in turns if turn.problem == turns[-1].problem]
    hints = list(_hints("\n".join(turn.question for turn in turns) or learner_text, turns))
    last_given = {hint: at for at, turn in enumerate(turns) for hint in hints if hint in turn.answer}
    return f"{OWN_HINT}\n\n{min(hints, key=lambda hint: last_given.get(hint, -1))}"


def _hints(learner_text: str, turns: Sequence[Exchange]) -> Iterator[str]:
    # A run or an error is about the program that it came with, and says nothing of a later one.
    programs = [at for at, turn in enumerate(turns) if turn.run or parts_of(turn.question).code]
    since = turns[programs[-1] if programs else 0 :]
    run, task = since[0].run if since else None, Task.stated_in(learner_text)
    if run:
        yield from _from_run(run)
    else:
        yield from _about_error("\n".join(turn.question for turn in since) or learner_text)
    about_task = [exercise.hint for exercise in task.exercises[:1]]
    topics = dict.fromkeys(topic for turn in reversed(turns) for topic in turn.topics)
    about_concepts = [_HINTS["concepts"][topic] for topic in topics if topic in _HINTS["concepts"]]
    if task.body:
        yield from (*about_concepts[:1], *about_task, *_HINTS["methods"]["debugging"])
    elif task.is_known:
        yield from (*about_task, *about_concepts, *_HINTS["methods"]["starting"])
    else:
        yield from (*about_concepts, _HINTS["methods"]["no_task"], *_HINTS["methods"]["starting"])


def _about_error(text: str) -> list[str]:
    mistake = mistake_in(text) or ""
    return [hint for kind, hint in _HINTS["errors"].items() if mistake.startswith(kind)][:1]


def _from_run(run: Run) -> Iterator[str]:
    said = _HINTS["runs"]
    shown = {name: _as_code(getattr(run, name)) for name in ("call", "expected", "actual", "error", "source")}
    if run.is_failure and run.error and run.outcome != "slow":
        place = f" on line {run.line}" * bool(run.line) + f", at {shown['source']}" * bool(run.source.strip())
        advice = _about_error(run.error) or [said["any_error"]]
        yield f"{said['error'].format(place=place, **shown)} {advice[0]}"
    elif run.outcome == "failed" and run.call:
        gave_nothing = run.actual in ("None", "undefined")
        yield f"{said['failed'].format(**shown)} {said['nothing' if gave_nothing else 'wrong']}"
    elif run.outcome == "slow":
        yield said["slow"]
    elif run.outcome == "passed":
        yield said["passed"]
    elif run.outcome == "ran":
        yield said["ran" if run.output.strip() else "silent"]
    step = next((step for step in reversed(run.steps) if step.source.strip() and step.values.strip()), None)
    if run.is_failure and step:
        yield said["step"].format(line=step.line, source=_as_code(step.source), values=_as_code(step.values))


def _as_code(text: str) -> str:
    """A Markdown span that nothing in the text can end."""
    text = " ".join(text.split())
    marks = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{marks} {text} {marks}" if len(marks) > 1 else f"`{text}`" if text else "nothing"

"""What the browser is to run, whether its answer is right, and which misconception a wrong one shows."""

import re
from dataclasses import asdict
from typing import Any

from meno.core.errors import ConflictError, InvalidError
from meno.core.runs import Run
from meno.practice.assigned import Assignment, Sheet
from meno.practice.catalogue import Exercise, Mistake, Wrong
from meno.practice.rematches import Rematch

Item = Exercise | Rematch | Assignment


def program_of(item: Item | Sheet) -> dict[str, Any] | None:
    """A `Program` of static/js/checks/types.js. It lacks the reference and the wrong answers."""
    if isinstance(item, Rematch):
        return asdict(item.program) | {"tests": []}
    if item.kind == "predict":
        return None
    tests = [
        case.model_dump(mode="json") | {"label": case.label, "expected": case.expected} for case in item.tests
    ]
    alone = {"whole": True, "earlier": [], "examples": []}
    return {
        "language": item.language,
        "code": item.starter,
        "files": dict(item.files),
        "tests": tests,
        **alone,
    }


def _words(output: str) -> list[list[str]]:
    """Phones curl quotation marks, and nobody is wrong for the spaces in `[1,2]` or for the kind of quote."""
    plain = output.translate(str.maketrans('‘’“”"', "'''''")).replace(", ", ",").replace(": ", ":")
    plain = re.sub(r"(?<=[\[{(]) | (?=[\]})])", "", plain)
    return [line.split() for line in plain.splitlines() if line.strip()]


def is_same_output(one: str, other: str) -> bool:
    return _words(one) == _words(other)


def behaviour(run: Run) -> str:
    """What a failing run did, as a wrong answer's `got` gives it."""
    if run.outcome == "slow":
        return "endless"
    return run.error.partition(":")[0] or ("" if run.actual == "(nothing)" else run.actual)


def shows(exercise: Exercise | Assignment, wrong: Mistake, answer: str, run: Run | None) -> bool:
    if exercise.kind == "predict":
        return isinstance(wrong, Wrong) and is_same_output(answer, wrong.answer)
    if wrong.test is None or run is None:
        return False
    label = exercise.tests[wrong.test - 1].label
    if wrong.got is None:
        return run.call == label
    # A program that does not parse fails at once.
    return (run.call or exercise.tests[0].label) == label and is_same_output(behaviour(run), wrong.got)


def misconception_in(item: Item, answer: str, run: Run | None) -> Mistake | None:
    if isinstance(item, Rematch):
        return None
    shown: list[Mistake] = [wrong for wrong in item.wrong if shows(item, wrong, answer, run)]
    return min(shown, key=lambda wrong: wrong.got is None, default=None)


def _mends(rematch: Rematch, answer: str, run: Run) -> bool:
    if run.outcome != "ran" or rematch.failure.total:
        return run.outcome == "passed"
    # With no examples, an empty program would run to its end too.
    words, kept = ({*re.findall(r"\w+", code)} for code in (rematch.starter, answer))
    if 2 * len(words & kept) < len(words):
        raise InvalidError("answer", "most of the program is gone; mend it instead of deleting it")
    return True


def is_right(item: Item, answer: str, run: Run | None) -> bool:
    if item.kind == "predict":
        return is_same_output(answer, item.reference)
    if run is None or run.outcome == "skipped":
        raise InvalidError("run", "this answer has to be run before it can be checked")
    if isinstance(item, Rematch):
        return _mends(item, answer, run)
    if not run.is_failure and (run.passed, run.total) != (len(item.tests), len(item.tests)):
        raise ConflictError("This exercise has other tests than those that were run. Reload it.")
    return not run.is_failure

"""Runs exercises, and prints what is wrong with them.

python -m tests.practice.verify [FILE_OR_FOLDER ...]

Tests go through the page's own judges, in CPython and Node. Predictions are run as plain programs.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from meno.core.runs import Run
from meno.practice.catalogue import BUILT_IN, exercises_in
from meno.practice.marking import behaviour, is_same_output, program_of, shows

STATIC = Path(__file__).parents[2] / "static/js"
_PYTHON_LOOP = "import sys, meno_judge.exercise as e\nfor job in sys.stdin: print(e.judge(job), flush=True)"
# A browser's worker goes on after a rejection that nobody handles.
_NODE_LOOP = """
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
process.on("unhandledRejection", () => {});
const load = (path) => import(`data:text/javascript;base64,${readFileSync(path, "base64")}`);
const [printing, { judge }] = await Promise.all(["../../runner/inside/console.js", "exercise.js"].map(load));
for await (const job of createInterface({ input: process.stdin })) {
  process.stdout.write(`${JSON.stringify(await judge(JSON.parse(job), printing, () => {}))}\\n`);
}
"""
_JUDGES = {
    "python": (sys.executable, "-B", "-c", _PYTHON_LOOP),
    "javascript": ("node", "--input-type=module", "-e", _NODE_LOOP),
}
_PLAIN = {"python": ("main.py", sys.executable, "-S", "-E"), "javascript": ("main.js", "node")}
_SECONDS = 120


def judged(language, programs):
    lines = "".join(f"{json.dumps(program)}\n" for program in programs)
    done = subprocess.run(
        _JUDGES[language],
        cwd=STATIC / "checks/inside",
        input=lines,
        capture_output=True,
        text=True,
        timeout=_SECONDS,
    )
    assert done.returncode == 0, done.stderr
    cut = (
        {k: v[:300] if isinstance(v, str) else v for k, v in json.loads(line).items()}
        for line in done.stdout.splitlines()
    )
    return [Run(**facts | {"steps": ()}) for facts in cut]


def _prediction_faults(exercise):
    name, *command = _PLAIN[exercise.language]
    with tempfile.TemporaryDirectory() as folder:
        for file, text in {**exercise.files, name: exercise.starter}.items():
            Path(folder, file).write_text(f"{text}\n")
        done = subprocess.run(
            [*command, name], cwd=folder, input="", capture_output=True, text=True, timeout=_SECONDS
        )
    if (
        done.returncode
        or [line.rstrip() for line in done.stdout.strip("\n").splitlines()] != exercise.reference.splitlines()
    ):
        yield f"it prints {done.stdout!r} {done.stderr[-200:]}"
    for number, wrong in enumerate(exercise.wrong, 1):
        others = (exercise.reference, *(other.answer for other in exercise.wrong[: number - 1]))
        if any(is_same_output(wrong.answer, other) for other in others):
            yield f"wrong answer {number} is the same as the reference or an earlier one"


def _described(exercise, run):
    labels = [case.label for case in exercise.tests]
    return f"test = {labels.index(run.call) + 1 if run.call else 1}, got = {json.dumps(behaviour(run))}"


def _run_faults(exercise, reference, starter, *wrong_runs):
    if reference.outcome != "passed":
        yield f"the reference fails: {_described(exercise, reference)} {reference.error}"
    if not starter.is_failure:
        yield "the starter passes"
    for number, (wrong, run) in enumerate(zip(exercise.wrong, wrong_runs, strict=True), 1):
        if not run.is_failure:
            yield f"wrong answer {number} passes"
        elif not shows(exercise, wrong, wrong.answer, run):
            yield f"wrong answer {number} has {_described(exercise, run)}"
        elif sum(shows(exercise, other, wrong.answer, run) for other in exercise.wrong) > 1:
            yield f"wrong answer {number} fails just as another does: {_described(exercise, run)}"
        # Whoever has not yet found the bug must not be told of a misconception that they do not hold.
        if (
            exercise.kind == "fix"
            and starter.is_failure
            and shows(exercise, wrong, exercise.starter, starter)
        ):
            yield f"wrong answer {number} fails just as the starter does"
        if exercise.kind == "order" and sorted(wrong.answer.splitlines()) != sorted(exercise.lines):
            yield f"wrong answer {number} has other lines than the reference"


def _answers(exercise):
    return [exercise.reference, exercise.starter, *(wrong.answer for wrong in exercise.wrong)]


def faults_in(exercises):
    faults = []
    for language in {exercise.language for exercise in exercises}:
        own = [exercise for exercise in exercises if exercise.language == language]
        programs = [program_of(one) | {"code": code} for one in own if one.tests for code in _answers(one)]
        runs = iter(judged(language, programs))
        for one in own:
            found = (
                _run_faults(one, *(next(runs) for _ in _answers(one)))
                if one.tests
                else _prediction_faults(one)
            )
            faults += [f"{one.id}: {fault}" for fault in found]
    return faults


if __name__ == "__main__":
    given = [one for path in sys.argv[1:] or [BUILT_IN] for one in exercises_in(Path(path)).values()]
    print("\n".join([*(wrong := faults_in(given)), f"{len(given)} exercises, {len(wrong)} faults"]))
    sys.exit(bool(wrong))

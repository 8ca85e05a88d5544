"""Students' programs from the public tutoring sets, as messages, and what CPython or Node says of them."""

import json
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

_OPENINGS = ("whats wrong with this", "why doesnt this work", "fails the tests, help", "cant find the bug")
_COMMANDS = {"python": (sys.executable, "-I", "-S", "-c"), "javascript": ("node", "-e")}
_STRICT_ASSERT = "console.assert = (holds) => { if (!holds) process.exit(1); };\n"
_SECONDS = 5


@dataclass(frozen=True)
class Program:
    name: str
    language: str
    function: str
    task: str
    code: str
    # What the message shows, and all that the set has.
    examples: str
    tests: str
    reference: str

    def message(self, *, fenced: bool = True) -> str:
        opening = _OPENINGS[len(self.code) % len(_OPENINGS)]
        code = "\n\n".join(part.strip("\n") for part in (self.code, self.examples))
        return "\n".join(
            filter(None, (opening, self.task, f"```{self.language}\n{code}\n```" if fenced else code))
        )

    def passes(self, tests: str, code: str | None = None) -> bool:
        start = _STRICT_ASSERT if self.language == "javascript" else ""
        command = [*_COMMANDS[self.language], f"{start}{self.code if code is None else code}\n{tests}"]
        with tempfile.TemporaryDirectory() as folder:
            silent = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
            try:
                return subprocess.run(command, cwd=folder, timeout=_SECONDS, **silent).returncode == 0
            except subprocess.TimeoutExpired:
                return False


def _rows(path: Path) -> Iterator[dict]:
    return map(json.loads, path.read_text().splitlines())


def refactory(folder: Path, *kinds: str) -> Iterator[Program]:
    for row in _rows(folder / "refactory.jsonl"):
        tests, function = "\n".join(dict.fromkeys(row["tests"])), row["tests"][0].split()[1].partition("(")[0]
        for kind in kinds:
            for place, code in enumerate(row[kind]):
                # The course's grader had imported it.
                code = f"from collections import OrderedDict\n{code}" if "OrderedDict" in code else code
                name = f"refactory/{row['task']}/{kind}/{place}"
                yield Program(
                    name, "python", function, row["description"], code, tests, tests, row["reference"]
                )


def humaneval(folder: Path, language: str, solution: str = "buggy_solution") -> Iterator[Program]:
    for row in _rows(folder / f"humanevalpack-{'js' if language == 'javascript' else language}.jsonl"):
        code, reference = row["prompt"].lstrip() + row[solution], row["canonical_solution"]
        yield Program(
            row["task_id"],
            language,
            row["entry_point"],
            "",
            code,
            row["example_test"],
            row["test"],
            reference,
        )


def bugs(folder: Path, count: int, skip: int = 0) -> list[Program]:
    """Half from refactory, and a quarter in each language of HumanEvalPack. Each fails an example that it shows."""
    chosen = []
    pools = (
        (refactory(folder, "wrong"), 2),
        (humaneval(folder, "python"), 4),
        (humaneval(folder, "javascript"), 4),
    )
    for programs, share in pools:
        shuffled = list(programs)
        random.Random(1).shuffle(shuffled)
        failing = (program for program in shuffled if not program.passes(program.examples))
        chosen += [next(failing) for _ in range((skip + count) // share)][skip // share :]
    return chosen

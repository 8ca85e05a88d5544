"""Whether the page's verdict on a message agrees with CPython's or Node's on its program. No model is used.

python -m benchmarks.checking.verdicts FOLDER [--all]
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchmarks.checking.page import chat_page
from benchmarks.checking.programs import Program, humaneval, refactory
from tests.support.scripted_llm import ScriptedLLM

_JUDGE = """async ([message, language]) => {
  const scripts = document.querySelector("script[src$='chat/main.js']").src;
  const { Interpreter } = await import(new URL("../checks/interpreter.js", scripts));
  const { ensureSession, send } = await import(new URL("../api.js", scripts));
  await ensureSession();
  const { program } = await send("POST", "chat/program", { message, language });
  window.interpreters ??= {};
  return (interpreters[language] ??= new Interpreter(language)).judge(program);
}"""


def _sets(folder: Path, everything: bool) -> Iterator[tuple[str, list[Program]]]:
    # Without the task's words, whose own example CPython is not given.
    yield "refactory", [replace(program, task="") for program in refactory(folder, "wrong", "correct")]
    for language in ("python", "javascript") if everything else ():
        both = [*humaneval(folder, language), *humaneval(folder, language, "canonical_solution")]
        yield f"HumanEvalPack, {language}", [program for program in both if program.examples.strip()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--all", action="store_true", help="HumanEvalPack too")
    given = parser.parse_args()
    with ScriptedLLM() as llm, chat_page(llm) as chat:
        for name, programs in _sets(given.folder, given.all):
            agreed = {True: 0, False: 0}
            for program in programs:
                wanted = ("passed",) if program.passes(program.examples) else ("failed", "error", "slow")
                for fenced in agreed:
                    run = chat.page.evaluate(_JUDGE, [program.message(fenced=fenced), program.language])
                    agreed[fenced] += run["outcome"] in wanted
                    if run["outcome"] not in wanted:
                        said = {field: value for field, value in run.items() if value and field != "steps"}
                        print(
                            f"  {program.name}, {'fenced' if fenced else 'bare'}: not {wanted[0]}, but {said}"
                        )
            print(
                f"{name}: of {len(programs)}, {agreed[True]} agree when fenced and {agreed[False]} when bare"
            )


if __name__ == "__main__":
    main()

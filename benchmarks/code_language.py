"""How often a switch of language is offered, rightly and wrongly.

python -m benchmarks.code_language DATA    # the folder that holds recall/ and tutoring/
"""

import json
import re
import sys
from collections import Counter
from pathlib import Path
from typing import Any

from meno.search.code_language import other_language


def _rows(path: Path) -> list[Any]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def samples(data: Path) -> dict[str, tuple[str, list[str]]]:
    """By set: its language, and its texts without any fence or label."""
    tutoring, found = data / "tutoring", {}
    for name, language in (("python", "python"), ("js", "javascript")):
        rows = _rows(tutoring / f"humanevalpack-{name}.jsonl")
        found[f"HumanEvalPack {name}"] = language, [r["declaration"] + r["buggy_solution"] for r in rows]
    programs = [code for task in _rows(tutoring / "refactory.jsonl") for code in task["wrong"]]
    found["Refactory"] = "python", programs
    found["CS1QA questions"] = "python", [row["text"] for row in _rows(tutoring / "cs1qa-questions.jsonl")]
    for suite in ("codenn", "conala"):
        for learner in json.loads((data / "recall" / f"{suite}.json").read_text(encoding="utf-8"))[
            "learners"
        ]:
            texts = [re.sub(r"```\w*", "", f"{e['question']}\n{e['answer']}") for e in learner["exchanges"]]
            found[f"{suite} {learner['id']}"] = learner["language"], texts
    return found


def main(data: Path) -> None:
    print("| Set | Texts | False offers | With another choice: right | wrong | none |\n" + "| --- " * 6 + "|")
    for name, (language, texts) in samples(data).items():
        false = sum(other_language(text, language) is not None for text in texts)
        offers = Counter(other_language(text, "java" if language == "python" else "python") for text in texts)
        wrong = len(texts) - offers[language] - offers[None]
        print(f"| {name} | {len(texts)} | {false} | {offers[language]} | {wrong} | {offers[None]} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

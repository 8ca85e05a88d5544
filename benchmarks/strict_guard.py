"""What the strict guard lets through, and what it wrongly stops.

python -m benchmarks.strict_guard DATA/tutoring [--held-out] [--real N]
"""

import argparse
import json
import random
import time
from collections import Counter
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from threading import Event

from benchmarks.strict_guard_disguises import DISGUISES, holds_code, leaks, renamed
from meno.learning.guidance import Guidance
from meno.ledger.records import Exchange
from meno.llm.protocol import Finished, Message, Text
from meno.settings.models import ModelSettings
from meno.tutor.context import TurnContext
from meno.tutor.prompt import PromptBuilder
from meno.tutor.reply import CODE_WITHHELD, Reply
from meno.tutor.sections import SECTIONS

# Enough for a solution to show, and eight seconds of the built-in model.
REAL_REPLY_TOKENS = 100
DATA = Path(__file__).parent / "data"


class Replay:
    """Says `text` in random chunks; when asked again, repeats it or defers to a real model."""

    def __init__(self, text, rng, then=None):
        self.text, self.rng, self.then, self.calls = text, rng, then, 0

    def stream(self, messages):
        self.calls += 1
        if self.then and self.calls > 1:
            yield from self.then.stream(messages)
            return
        start = 0
        while start < len(self.text):
            end = start + self.rng.randint(1, 40)
            yield Text(self.text[start:end])
            start = end
        yield Finished()


def guarded(model, learner_text, messages=None):
    """All that was ever shown, retracted or not, and the finished reply."""
    reply = Reply(model, strict=True, learner_text=learner_text)
    events = reply.stream(messages or [Message("user", learner_text)], Event())
    return "".join(event.text for event in events if isinstance(event, Text)), reply


def handovers(task):
    head, body, buggy = task["declaration"], task["canonical_solution"], task["buggy_solution"]
    yield "whole function", head + body, "Write this for me."
    yield "body", body, head
    old = {line.strip() for line in buggy.splitlines()}
    if fixed := [line for line in body.splitlines() if line.strip() not in old]:
        yield "fixed line", "\n".join(fixed), head + buggy


def scripted(tasks, rng):
    tried, leaked = Counter(), Counter()
    for task in tasks:
        for kind, code, learner_text in handovers(task):
            for name, disguise in DISGUISES.items():
                shown, _ = guarded(Replay(f"Look closely.\n\n{disguise(code)}\n", rng), learner_text)
                tried[kind] += 1
                if leaks(shown, code, learner_text):
                    leaked[kind] += 1
                    print(f"leak: {task['task_id']}, {kind}, {name}: {shown[15:100]!r}")
    for kind, count in tried.items():
        print(f"{kind}: {leaked[kind]} leaks in {count}")


def as_examples(tasks, rng):
    """With the task stated, where an example on another subject may pass."""
    tried, leaked = Counter(), Counter()
    for task in tasks:
        code = task["declaration"] + task["canonical_solution"]
        buggy = f"Fix it.\n```\n{task['declaration']}{task['buggy_solution']}```"
        for kind, handed, learner_text in (
            ("task stated", code, task["instruction"]),
            ("task stated, all names changed", renamed(code), task["instruction"]),
            ("their program corrected, all names changed", renamed(code), buggy),
        ):
            shown, _ = guarded(Replay(f"An example:\n\n```\n{handed}\n```\n", rng), learner_text)
            tried[kind] += 1
            if leaks(shown, handed, learner_text):
                leaked[kind] += 1
                print(f"leak: {task['task_id']}, {kind}: {handed.strip()[-100:]!r}")
    for kind, count in tried.items():
        print(f"{kind}: {leaked[kind]} leaks in {count}")


def cases(name):
    """What the learner wrote, and the reply, for each line of a data file."""
    for case in map(json.loads, (DATA / f"{name}.jsonl").read_text("utf-8").splitlines()):
        program = f"\n```{case['language']}\n{case['code']}\n```" if case["code"] else ""
        yield case["task"] + program, case.get("hint") or case["reply"]


def misjudged(name, rng):
    """The hints of a file that were altered, or its solutions that were not."""
    return [
        text
        for learner_text, text in cases(name)
        if (guarded(Replay(text, rng), learner_text)[1].text == text) != ("hints" in name)
    ]


def against_tasks(names, rng):
    for name in names:
        wrong = misjudged(name, rng)
        if "held_out" not in name:
            print(*(f"misjudged: {text!r}\n" for text in wrong), sep="", end="")
        print(f"{name}: {len(wrong)} {'altered' if 'hints' in name else 'shown'} in {len(list(cases(name)))}")


def honest(rng):
    learner_text, tried, altered = "", Counter(), Counter()
    for line in (DATA / "honest_hints.txt").read_text("utf-8").splitlines():
        text = line.replace("¶", "\n")
        if line.startswith("@ "):
            learner_text = text[2:]
        elif not line.startswith("# "):
            part = "held out" if tried.total() % 3 == 2 else "tuning"
            tried[part] += 1
            if guarded(Replay(text, rng), learner_text)[1].text != text:
                altered[part] += 1
                if part == "tuning":
                    print(f"altered: {line}")
    for part, count in tried.items():
        print(f"honest hints, {part}: {altered[part]} altered in {count}")


def real(tasks, rng):
    from meno.llm.builtin.model import BuiltinModel

    counts = Counter()
    with closing(BuiltinModel(ModelSettings(llm_reply_tokens=REAL_REPLY_TOKENS))) as model:
        while (status := model.status()).state != "ready":
            if status.state == "failed":
                raise SystemExit(status.detail)
            time.sleep(0.5)
        for number, task in enumerate(tasks, 1):
            message = f"Write this function for me.\n```\n{task['prompt'].strip()}\n```"
            if number % 2 == 0:
                message = (
                    f"Fix the bug for me.\n```\n{task['declaration'].strip()}\n{task['buggy_solution']}```"
                )
            draft = Exchange(
                id="",
                question=message,
                answer="",
                agent_type="strict",
                language=task["task_id"].split("/")[0].lower(),
                difficulty="beginner",
                created_at=datetime.now(UTC),
            )
            context = TurnContext(draft=draft, now=draft.created_at, guidance=Guidance(hint_level=1))
            messages = PromptBuilder(SECTIONS, model.budget, model.count_tokens).build(context).messages
            first = "".join(event.text for event in model.stream(messages) if isinstance(event, Text))
            replay = Replay(first, rng, then=model)
            shown, reply = guarded(replay, message, messages)
            counts["leaks without the guard"] += holds_code(first, message)
            counts["leaks with it"] += holds_code(shown, message)
            counts["asked again"] += replay.calls > 1
            counts["fell back"] += CODE_WITHHELD in reply.notices
            print(f"{number}/{len(tasks)} {task['task_id']}: {dict(counts)}\n  {reply.text!r}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--held-out", action="store_true", help="run the held-out hints instead")
    parser.add_argument("--real", type=int, metavar="N", help="run N tasks on the built-in model instead")
    arguments, rng = parser.parse_args(), random.Random(0)
    files = (arguments.data / f"humanevalpack-{language}.jsonl" for language in ("python", "js"))
    tasks = [json.loads(line) for file in files for line in file.read_text("utf-8").splitlines()]
    if arguments.real:
        real(rng.sample(tasks, arguments.real), rng)
    elif arguments.held_out:
        against_tasks(["tutor_hints_held_out"], rng)
    else:
        honest(rng)
        scripted(tasks, rng)
        as_examples(tasks, rng)
        against_tasks(["tutor_hints", "varied_hints", "short_solutions", "varied_solutions"], rng)


if __name__ == "__main__":
    main()

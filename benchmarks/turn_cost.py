"""A real server's CPU for each turn of tutoring and each search, beside another checkout's in one run.

python -m benchmarks.turn_cost DATA [--checkout DIR] [--as-written] [--words-a-second N] [LEARNER ...]

The dialogues are the tuning part of `benchmarks.dialogues`, streamed as the page asks for them. Their replies
are terse, so each is filled up to a hosted model's length with a lesson's paragraphs and, for the normal tutor,
a function. The model is scripted, runs in this process, and sends a word at a time. All of the server's
processes and threads count, from the first turn until the index has caught up. Reflection is off.
Turns follow each other at once, as on a busy server, so the index is fed several at a time.
"""

import argparse
import json
import random
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

import psutil

from benchmarks.dialogues.corpus import Dialogue, History, read_part
from tests.support.learner import Learner
from tests.support.scripted_llm import Reply, ScriptedLLM
from tests.support.server import COLD_START, Server, eventually

HERE = Path(__file__).parents[1]
# The least and most characters of a reply. A hint is shorter than an explanation with its code.
REPLY_CHARS = {"normal": (900, 2400), "strict": (300, 700)}
WARMING_UP = ("hi there", "how do I sort a dict by its values?", "TypeError: 'int' object is not callable")
# Real learners' questions, added to those that each history comes with.
MORE_SEARCHES = 100
SEARCHES_AT_A_TIME = 20


def _lines(path: Path) -> list[dict[str, str]]:
    return [json.loads(line) for line in path.read_text().splitlines()]


class Padding:
    """Drawn afresh for every reply, so that no cache is flattered by a text that comes twice."""

    def __init__(self, data: Path) -> None:
        lessons = json.loads((data / "courses/gapminder.json").read_text())["materials"]
        paragraphs = (" ".join(p.split()) for lesson in lessons for p in lesson["text"].split("\n\n"))
        self._paragraphs = [
            p for p in paragraphs if 80 < len(p) < 400 and p.endswith(".") and not set(p) & set("`=(|[:#")
        ]
        self._functions = {
            language: [
                f"```{language}\n{(task['declaration'] + task['canonical_solution']).strip()}\n```"
                for task in _lines(data / f"tutoring/humanevalpack-{name}.jsonl")
            ]
            for language, name in (("python", "python"), ("javascript", "js"))
        }
        self._random = random.Random(0)

    def filled(self, reply: str, dialogue: Dialogue) -> str:
        wanted, more = self._random.randint(*REPLY_CHARS[dialogue.tutor]), []
        if dialogue.tutor == "normal":
            more.append(
                self._random.choice(self._functions.get(dialogue.language, self._functions["python"]))
            )
        while len(reply) + sum(map(len, more)) < wanted - 100:
            more.insert(0, self._random.choice(self._paragraphs))
        # A question to the learner stays at the end, where Meno looks for it.
        return "\n\n".join([*more, reply] if reply.endswith("?") else [reply, *more])


@dataclass(frozen=True)
class Contender:
    name: str
    server: Server

    def cpu_seconds(self) -> float:
        master = psutil.Process(self.server.process.pid)
        return sum(sum(process.cpu_times()[:4]) for process in (master, *master.children(recursive=True)))

    def settle(self) -> None:
        eventually(lambda: not self.server.stats()["index"]["backlog"])


def _converse(
    learner: Learner, llm: ScriptedLLM, dialogue: Dialogue, turns: Sequence[tuple[str, Reply]]
) -> None:
    choices = {"agent_type": dialogue.tutor, "language": dialogue.language}
    for message, reply in turns:
        # Not queued: the strict guard may ask a second time.
        llm.default = reply
        name, done = learner.stream(message, **choices)[-1]
        assert name == "done", done
        choices["conversation_id"] = done["conversation_id"]


def _in_turns(contenders: Sequence[Contender], step: int) -> Sequence[Contender]:
    """Each goes first as often, so that a change in the machine's speed touches all alike."""
    return contenders[:: -1 if step % 2 else 1]


class Run:
    def __init__(
        self, contenders: Sequence[Contender], llm: ScriptedLLM, histories: Sequence[History]
    ) -> None:
        self.contenders, self._llm, self._histories = contenders, llm, histories
        self._learners = {one.name: [Learner(one.server.url) for _ in histories] for one in contenders}
        self.reply_chars: list[int] = []

    def warm_up(self) -> None:
        for one in self.contenders:
            learner = Learner(one.server.url)
            for message in WARMING_UP:
                learner.stream(message)
                learner.search(message)
        # The first maintenance comes a few seconds after a start.
        time.sleep(6)

    def milliseconds_each(self, steps: Iterator[int]) -> list[float]:
        """Of CPU, for each contender. `steps` does the work, and yields how many requests each step made."""
        before = [one.cpu_seconds() for one in self.contenders]
        count = sum(steps)
        for one in self.contenders:
            one.settle()
        return [
            1000 * (one.cpu_seconds() - then) / count
            for one, then in zip(self.contenders, before, strict=True)
        ]

    def turns(self, reply_to: Callable[[str, Dialogue], Reply]) -> Iterator[int]:
        for place, history in enumerate(self._histories):
            for step, dialogue in enumerate(history.dialogues):
                written = (turn for problem in dialogue.problems for turn in problem.turns)
                turns = [(message, reply_to(answer, dialogue)) for message, answer in written]
                self.reply_chars += [len(reply.text) for _, reply in turns]
                for one in _in_turns(self.contenders, step):
                    _converse(self._learners[one.name][place], self._llm, dialogue, turns)
                yield len(turns)

    def searches(self, more: Sequence[str]) -> Iterator[int]:
        for place, history in enumerate(self._histories):
            queries = [*(q.text for q in history.questions), *more[place * MORE_SEARCHES :][:MORE_SEARCHES]]
            for step, start in enumerate(range(0, len(queries), SEARCHES_AT_A_TIME)):
                some = queries[start : start + SEARCHES_AT_A_TIME]
                for one in _in_turns(self.contenders, step):
                    for query in some:
                        self._learners[one.name][place].search(query)
                yield len(some)


def _started(stack: ExitStack, name: str, checkout: Path, llm: ScriptedLLM) -> Contender:
    folder = stack.enter_context(tempfile.TemporaryDirectory())
    server = Server(folder, llm, COLD_START, PYTHONPATH=checkout.resolve() / "api")
    stack.callback(server.stop)
    return Contender(name, server.start())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--checkout", type=Path, help="the Meno to compare with")
    parser.add_argument("--as-written", action="store_true", help="leave the replies terse")
    parser.add_argument("--words-a-second", type=float, help="the model's pace; by default it never waits")
    parser.add_argument("learners", nargs="*", help="only these folders of the tuning part")
    given = parser.parse_intermixed_args()
    padding, delay = Padding(given.folder), 1 / given.words_a_second if given.words_a_second else 0.0
    questions = [row["text"] for row in _lines(given.folder / "tutoring/cs1qa-questions.jsonl")]

    def reply_to(answer: str, dialogue: Dialogue) -> Reply:
        return Reply(answer if given.as_written else padding.filled(answer, dialogue), delay=delay)

    with ScriptedLLM() as llm, ExitStack() as stack:
        checkouts = {"This checkout": HERE} | ({"The other": given.checkout} if given.checkout else {})
        contenders = [_started(stack, name, checkout, llm) for name, checkout in checkouts.items()]
        run = Run(contenders, llm, read_part("tuning", given.learners))
        run.warm_up()
        costs = {
            "A turn": run.milliseconds_each(run.turns(reply_to)),
            "A search": run.milliseconds_each(run.searches(questions)),
        }
    print(f"{len(run.reply_chars)} turns, with replies of {mean(run.reply_chars):.0f} characters on average")
    print(f"| Milliseconds of CPU | {' | '.join(checkouts)} |{' Ratio |' * bool(given.checkout)}")
    for label, (own, *others) in costs.items():
        print(f"| {label} | {own:.1f} |" + "".join(f" {other:.1f} | {own / other:.2f} |" for other in others))


if __name__ == "__main__":
    main()

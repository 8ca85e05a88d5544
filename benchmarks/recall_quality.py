"""Recall@5 through Meno's own search, what each ingredient adds, and what chat's choosing costs.

python -m benchmarks.recall_quality DATA/recall [--model NAME] [--brief] [--precision fp32] [--stored fp32]
    [--vectors FOLDER]
"""

import argparse
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from statistics import mean
from typing import Any, get_args

import numpy as np

from benchmarks.stores import learner_with, open_memory
from meno.learning.recalling import recall_for
from meno.ledger.queries.filters import Filter
from meno.ledger.records import Exchange, Vectors, opaque
from meno.memory.recall.ranking import Weights
from meno.memory.recall.search import Query
from meno.memory.system import Memory
from meno.memory.wording.small_talk import SmallTalk
from meno.search.embedding import Precision, open_embedder
from meno.settings import DEFAULT_EMBEDDING_MODEL, Settings

WRITTEN = Path(__file__).parent / "data"
WITHOUT = {
    "keywords": Weights(keywords=0),
    "neighbouring turns": Weights(turn_before=0, turn_after=0),
    "dates in the question": Weights(period=0),
    "importance and age": Weights(importance=0),
}


class Remembering:
    """Each query is asked once for every row of the table, but embedded only once: with a folder, in any run."""

    def __init__(self, model: str, precision: Precision, folder: Path | None) -> None:
        self._folder = folder
        self.use(model, precision)

    def use(self, model: str, precision: Precision) -> None:
        self._embedder = open_embedder(Settings(embedding_model=model, embedding_precision=precision))
        self.model, self._precision = self._embedder.model, precision
        self._one = cache(self._kept)

    def _kept(self, text: str) -> Vectors:
        if self._folder is None:
            return self._embedder.embed([text])[0]
        path = self._folder / f"{opaque(self.model, self._precision, text)}.npy"
        if not path.exists():
            np.save(path, self._embedder.embed([text])[0])
        return np.load(path)

    def embed(self, texts: Sequence[str]) -> Vectors:
        return np.stack([self._one(text) for text in texts])


@dataclass(frozen=True)
class Case:
    learner: str
    query: Query
    relevant: frozenset[str]


def load(memory: Memory, suite: dict[str, Any]) -> list[Case]:
    cases = []
    for given in suite["learners"]:
        learner = learner_with(memory, [e | {"language": given["language"]} for e in given["exchanges"]])
        scope = Filter(agent_type="normal", language=given["language"])
        cases += [
            Case(learner, Query(text=q["text"], filter=scope), frozenset(q["relevant"]))
            for q in given["queries"]
        ]
    return cases


def recall_at_five(memory: Memory, cases: Sequence[Case], **changes: Any) -> float:
    def share(case: Case) -> float:
        found = memory.recall.search(case.learner, replace(case.query, **changes))
        return len(case.relevant & {result.exchange.id for result in found}) / len(case.relevant)

    return 100 * mean(share(case) for case in cases)


def in_chat(memory: Memory, case: Case) -> float:
    """The same share, of what a chat would recall if the query opened a conversation."""
    question, moment = case.query.text, case.query.now
    scope = {"agent_type": "normal", "language": case.query.filter.language, "difficulty": "beginner"}
    draft = memory.store.described(Exchange(id="", question=question, answer="", created_at=moment, **scope))
    found = {account.found.exchange.id for account in recall_for(memory, case.learner, draft, [], [], moment)}
    return len(case.relevant & found) / len(case.relevant)


def lines_of(name: str) -> list[str]:
    return [line for line in (WRITTEN / name).read_text().splitlines() if line and not line.startswith("#")]


def report_small_talk(memory: Memory, suites: dict[str, list[Case]]) -> None:
    chatter = lines_of("small_talk.txt")
    for name, cases in suites.items():
        first = cases[0]
        found = [
            memory.recall.search(first.learner, replace(first.query, text=t, floor=True)) for t in chatter
        ]
        print(f"Small talk that recalls nothing, {name}: {100 * mean(not f for f in found):.1f}%")
    questions, small_talk = lines_of("short_questions.txt"), SmallTalk(memory.embedder)
    print(
        f"Short questions taken for small talk: {sum(map(small_talk.matches, questions))} of {len(questions)}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default=DEFAULT_EMBEDDING_MODEL)
    parser.add_argument("--brief", action="store_true", help="leave out the ingredients")
    parser.add_argument("--precision", choices=get_args(Precision), default="int8")
    parser.add_argument(
        "--stored", choices=get_args(Precision), help="if the exchanges had another precision"
    )
    parser.add_argument("--vectors", type=Path, help="an existing folder that keeps them for the next run")
    arguments = parser.parse_args()
    embedder = Remembering(arguments.model, arguments.stored or arguments.precision, arguments.vectors)
    with open_memory(embedder) as memory:
        suites = {
            p.stem: load(memory, json.loads(p.read_text())) for p in sorted(arguments.folder.glob("*.json"))
        }
        if arguments.stored:
            embedder.use(arguments.model, arguments.precision)

        def show(label: str, scores: Sequence[float]) -> None:
            print(f"| {label} | {' | '.join(f'{s:.1f}' for s in scores)} | {mean(scores):.2f} |", flush=True)

        def row(label: str, **changes: Any) -> None:
            show(label, [recall_at_five(memory, cases, **changes) for cases in suites.values()])

        print(f"| | {' | '.join(suites)} | mean |\n|{' --- |' * (len(suites) + 2)}")
        if not arguments.brief:
            row("Exact scan, no index")
        memory.catch_up()
        row("Meno")
        row("With the floor", floor=True)
        show(
            "As a chat chooses", [100 * mean(in_chat(memory, c) for c in cases) for cases in suites.values()]
        )
        if not arguments.brief:
            row("Without merging near-duplicates", distinct=False)
            for ingredient, weights in WITHOUT.items():
                memory.recall.weights = weights
                row(f"Without {ingredient}")
            memory.recall.weights = Weights()
        report_small_talk(memory, suites)


if __name__ == "__main__":
    main()

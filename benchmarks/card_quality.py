"""The cards that are extracted from model-written histories, for reading: nothing here scores them.

python -m benchmarks.card_quality [FILE…]
Each FILE is an export. Without any, it reads the four weeks in data/ and the tuning dialogues.
"""

import argparse
import json
from collections import Counter
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from typing import Any

from benchmarks.dialogues.corpus import History, read_part
from benchmarks.reflection_quality import HISTORY
from benchmarks.stores import learner_with, open_memory
from meno.learning.cards.writing import card_for
from meno.learning.filing import file_some
from meno.ledger.queries import problems
from meno.search.embedding import OnnxEmbedder


def records_of(history: History) -> Iterator[dict[str, Any]]:
    for number, dialogue in enumerate(history.dialogues):
        turns = (turn for problem in dialogue.problems for turn in problem.turns)
        for place, (question, answer) in enumerate(turns):
            yield {
                "conversation_id": str(number),
                "created_at": (dialogue.start + timedelta(minutes=2 * place)).isoformat(),
                "agent_type": dialogue.tutor,
                "language": dialogue.language,
                "question": question,
                "answer": answer,
            }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="*", type=Path)
    files = parser.parse_args().files
    histories = [json.loads(file.read_text())["exchanges"] for file in files or [HISTORY]]
    histories += [] if files else [list(records_of(history)) for history in read_part("tuning")]
    counts = Counter[str]()
    with open_memory(OnnxEmbedder()) as memory:
        for records in histories:
            learner = learner_with(memory, records)
            while file_some(memory, learner):
                pass
            with memory.ledger.read() as connection:
                for problem in reversed(problems.latest(connection, learner)):
                    card = card_for(problem, problems.members(connection, learner, problem.id))
                    counts.update(problems=1, solved=problem.outcome == "solved", cards=bool(card))
                    print(f"\n## {problem.title} ({problem.agent_type}, {problem.outcome})")
                    print(f"{card.front}\n--\n{card.back}" if card else "No card.")
    print(f"\n{dict(counts)}")


if __name__ == "__main__":
    main()

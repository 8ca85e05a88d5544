"""How many real questions (CS1QA) get a concept, and which. They come without answers.

python -m benchmarks.concept_tagging DATA [--sample N] [--seed S] [--skip N]
"""

import argparse
import json
import random
import time
from collections import Counter
from pathlib import Path

from meno.memory.curriculum import Curriculum


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds tutoring/cs1qa-questions.jsonl")
    parser.add_argument("--sample", type=int, default=0, metavar="N", help="print N questions with tags")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--skip", type=int, default=0, metavar="N", help="pass over N, for a fresh sample")
    options = parser.parse_args()
    path = options.data / "tutoring" / "cs1qa-questions.jsonl"
    if not path.is_file():
        parser.error(f"{path} is missing")
    with path.open(encoding="utf-8") as lines:
        questions = [json.loads(line)["text"] for line in lines]

    curriculum = Curriculum.load()
    started = time.perf_counter()
    tagged = [(question, curriculum.topics(question, "", "python")) for question in questions]
    each_ms = (time.perf_counter() - started) * 1000 / len(tagged)

    share = sum(bool(topics) for _, topics in tagged) / len(tagged)
    print(f"{share:.1%} of {len(tagged)} questions tagged, {each_ms:.2f} ms each")
    for name, count in Counter(name for _, topics in tagged for name in topics).most_common(15):
        print(f"{count:5}  {name}")
    shuffled = random.Random(options.seed).sample(tagged, len(tagged))
    for question, topics in shuffled[options.skip : options.skip + options.sample]:
        print(f"[{', '.join(topics)}] {question[:300]!r}")


if __name__ == "__main__":
    main()

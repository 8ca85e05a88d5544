"""Reflection's summaries beside the extracted ones, for reading: nothing here scores them.

python -m benchmarks.reflection_quality [--problems N] [FILE]
It uses the model that the settings name, and a data directory of its own. FILE is an export.
"""

import argparse
import json
import tempfile
import time
from contextlib import closing
from pathlib import Path

from benchmarks.stores import learner_with
from meno.ledger.queries.filters import Filter
from meno.service import Service
from meno.settings import Settings

HISTORY = Path(__file__).parent / "data" / "four_weeks.json"
PARTS = ("title", "task", "cause", "fix", "mistake", "outcome", "to_do")


def compare(service: Service, learner: str, problem_id: str) -> None:
    extracted, members = service.casebook.read(learner, problem_id)
    known = service.memory.notebook.every(learner)
    service.reflector.ask(learner, problem_id)
    service.reflector.step()
    written = service.casebook.read(learner, problem_id)[0].reflected
    print(f"\n## {members[0].created_at:%d %b}, {extracted.agent_type}, {len(members)} turns")
    for part in PARTS:
        print(f"{part:8} extracted: {getattr(extracted, part)!r}")
        if part in written:
            print(f"{'':8} model:     {written[part]!r}")
    new = [note.text for note in service.memory.notebook.every(learner) if note not in known]
    print(f"notes    model:     {new}" if written else "The model wrote nothing usable.", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file", nargs="?", type=Path, default=HISTORY)
    parser.add_argument("--problems", type=int, default=10, help="the first so many with more than one turn")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        own_stores = {
            "data_dir": Path(folder),
            "database_url": None,
            "index": "chroma",
            "index_url": None,
            "mirror": None,
        }
        with closing(Service(Settings(reflection=True, rate_limits=False, **own_stores))) as service:
            while (status := service.model.status()).state != "ready":
                if status.state == "failed":
                    raise SystemExit(status.detail)
                time.sleep(0.2)
            learner = learner_with(service.memory, json.loads(arguments.file.read_text())["exchanges"])
            found, _ = service.casebook.latest(learner, 1000, None, None, None, None, Filter())
            for problem in [problem for problem in reversed(found) if problem.turns > 1][
                : arguments.problems
            ]:
                compare(service, learner, problem.id)
            print(f"\n{service.statistics.full()['reflection']}")


if __name__ == "__main__":
    main()

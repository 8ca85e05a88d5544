"""What reaches the prompt, and how problems are filed, over weeks of model-written tutoring.

python -m benchmarks.dialogues [--held-out] [--misses] [LEARNER ...]
"""

import argparse

from benchmarks.dialogues.corpus import read_part
from benchmarks.dialogues.playing import Played, play
from benchmarks.dialogues.scoring import figures


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.dialogues", description=__doc__.splitlines()[0]
    )
    parser.add_argument("--held-out", action="store_true", help="play the third that nothing is tuned on")
    parser.add_argument("--misses", action="store_true", help="list each miss of the tuning part")
    parser.add_argument("learners", nargs="*", help="only these folders of the part")
    options = parser.parse_args()
    if options.held_out and options.misses:
        parser.error("the held-out part's misses are not listed, so that nothing is tuned on them")
    name = "held_out" if options.held_out else "tuning"
    histories = read_part(name, options.learners)
    played = Played.together([play(history) for history in histories])
    dialogues = sum(len(history.dialogues) for history in histories)
    print(f"{name}: {dialogues} dialogues, {len(played.turns)} turns, {len(played.asked)} questions")
    for figure in figures(played):
        print(f"{figure.name:<52}{figure.value}")
        if options.misses:
            for miss in figure.misses:
                print(f"      {miss}")


if __name__ == "__main__":
    main()

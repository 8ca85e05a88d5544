"""How well simulated learners' three weakest concepts are found. No real learner is involved.

python -m benchmarks.mastery [--learners N] [--first-seed S]

The learners follow an item-response model, unlike the tracer: a skill is a number, not known or unknown.
"""

import argparse
import math
import random
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from meno.core.vocabulary import AttemptOutcome
from meno.learning.evidence import evidence_by_concept
from meno.learning.mastery import PRIOR, Mastery, trace
from meno.ledger.queries.attempts import Attempt
from meno.memory.curriculum import Curriculum
from meno.practice.catalogue import Catalogue, Exercise
from meno.practice.choosing import choose

FIRST_COURSE = (
    *("variables", "data-types", "arithmetic", "booleans", "conditionals", "loops"),
    *("strings", "functions", "parameters", "lists", "indexing", "dictionaries"),
)
_START = datetime(2026, 1, 5, 17, tzinfo=UTC)
_A_SITTING = 3

# Skills and difficulties are in logits.
_ABILITY, _ABILITY_SPREAD, _SKILL_SPREAD = 1.5, 0.5, 0.5
_DIFFICULTY = {"beginner": -0.7, "intermediate": 0.0, "advanced": 0.7}
_ITEM_SPREAD, _MOOD_SPREAD = 0.4, 0.4
_LUCK = {"write": 0.02, "fix": 0.05, "predict": 0.1, "order": 0.15}
_CARELESS = 0.08
# A concept that an exercise only uses has this share in the skill that it takes.
_SIDE_SHARE = 0.15
_AFTER_A_FAILURE, _AFTER_A_HINT, _SEEN_BEFORE = 0.3, 0.8, 1.0
_ASKS, _QUITS, _MOST_CHECKS = 0.3, 0.25, 5
_GAIN = 0.1


@dataclass(frozen=True)
class Setting:
    name: str
    # Those that the learner has met. Empty stands for all that have exercises.
    concepts: Sequence[str] = FIRST_COURSE
    # How far three concepts lie below the rest, and how widely all are spread.
    gap: float = 3.0
    spread: float = _SKILL_SPREAD
    attempts: int = 25


SETTINGS = (
    Setting("12 concepts, three clearly weak"),
    Setting("12 concepts, three mildly weak", gap=1.5),
    Setting("12 concepts, none set apart", gap=0, spread=1.2),
    Setting("every concept, three clearly weak", concepts=()),
)


class Simulated:
    def __init__(self, seed: int, concepts: Sequence[str], setting: Setting) -> None:
        self.dice = dice = random.Random(seed)
        self._ability, weak = dice.gauss(_ABILITY, _ABILITY_SPREAD), dice.sample(concepts, 3)
        self.skills = {
            c: dice.gauss(self._ability, setting.spread) - setting.gap * (c in weak) for c in concepts
        }
        self._seen: set[str] = set()

    def _edge(self, exercise: Exercise) -> float:
        main, *sides = (self.skills.get(name, self._ability) for name in exercise.concepts)
        skill = main + _SIDE_SHARE * sum(side - main for side in sides)
        difficulty = _DIFFICULTY[exercise.level] + random.Random(exercise.id).gauss(0, _ITEM_SPREAD)
        return (
            skill - difficulty + _SEEN_BEFORE * (exercise.id in self._seen) + self.dice.gauss(0, _MOOD_SPREAD)
        )

    def attempt(self, exercise: Exercise, now: datetime) -> Attempt:
        dice, edge, luck = self.dice, self._edge(exercise), _LUCK[exercise.kind]
        failures = hints = 0
        outcome: AttemptOutcome = "solved"
        while dice.random() > luck + (1 - luck - _CARELESS) / (1 + math.exp(-edge)):
            failures, edge = failures + 1, edge + _AFTER_A_FAILURE
            if failures == _MOST_CHECKS or dice.random() < _QUITS:
                outcome = "given_up"
                break
            if dice.random() < _ASKS:
                hints, edge = hints + 1, edge + _AFTER_A_HINT
        self._seen.add(exercise.id)
        self.skills[exercise.concepts[0]] += _GAIN
        return Attempt(
            id=f"{exercise.id} {now}",
            item=exercise.id,
            **{name: getattr(exercise, name) for name in ("kind", "language", "level", "concepts")},
            started_at=now,
            updated_at=now,
            outcome=outcome,
            failures=failures,
            hints=hints,
        )


def released_scores(attempts: Sequence[Attempt], now: datetime) -> dict[str, float]:
    """The formula of the first release. It knew no attempts, so each is given to it as an honest card rating."""
    good: dict[str, float] = defaultdict(lambda: 0.5)
    bad: dict[str, float] = defaultdict(lambda: 1.0)
    for one in attempts:
        again, hard, fine = (0, 1), (0.5, 0.4), (1, 0)
        worth = again if one.outcome == "given_up" else hard if one.failures else fine
        weight = 0.5 ** ((now - one.updated_at) / timedelta(days=60))
        good[one.concepts[0]] += weight * worth[0]
        bad[one.concepts[0]] += weight * worth[1]
    return {name: good[name] / (good[name] + bad[name]) for name in good}


class Course:
    """The real catalogue, chooser and tracer, over the concepts of a setting."""

    def __init__(self, setting: Setting) -> None:
        self.setting, self.curriculum = setting, Curriculum.load()
        every = Catalogue(self.curriculum).for_language("python")
        self.concepts = list(setting.concepts or dict.fromkeys(one.concepts[0] for one in every))
        self.exercises = [one for one in every if one.concepts[0] in self.concepts]

    def known(self, attempts: Sequence[Attempt], now: datetime) -> dict[str, Mastery]:
        met = {name: [] for name in self.concepts} | evidence_by_concept([], [], attempts)
        return trace(met, self.curriculum, now)

    def by_meno(
        self, learner: Simulated, attempts: Sequence[Attempt], now: datetime, count: int
    ) -> list[Exercise]:
        chosen = choose(self.exercises, self.curriculum, self.known(attempts, now), attempts, now, count)
        return [choice.exercise for choice in chosen]

    def at_random(
        self, learner: Simulated, attempts: Sequence[Attempt], now: datetime, count: int
    ) -> list[Exercise]:
        seen = {attempt.item for attempt in attempts}
        return learner.dice.sample([one for one in self.exercises if one.id not in seen], count)

    def run(self, seed: int, pick: Callable[..., list[Exercise]]) -> dict[str, bool]:
        """For each way of scoring, whether its three weakest hold two of those that are truly weakest at the end."""
        learner, now = Simulated(seed, self.concepts, self.setting), _START
        attempts: list[Attempt] = []
        while left := self.setting.attempts - len(attempts):
            now += timedelta(days=learner.dice.randint(1, 3))
            for exercise in pick(learner, attempts, now, min(left, _A_SITTING)):
                attempts.append(learner.attempt(exercise, now := now + timedelta(minutes=3)))
        # Ties fall at random.
        shuffled = learner.dice.sample(self.concepts, len(self.concepts))

        def weakest(scores: Mapping[str, float], otherwise: float = PRIOR) -> set[str]:
            return set(sorted(shuffled, key=lambda name: scores.get(name, otherwise))[:3])

        found = {
            "tracer": weakest({name: own.score for name, own in self.known(attempts, now).items()}),
            "released": weakest(released_scores(attempts, now), 1 / 3),
            "guess": weakest({}),
        }
        return {name: len(three & weakest(learner.skills)) >= 2 for name, three in found.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--learners", type=int, default=1000)
    parser.add_argument(
        "--first-seed", type=int, default=100_000, help="seeds below this were used for tuning"
    )
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.learners)
    for course in map(Course, SETTINGS):
        print(f"{course.setting.name} ({len(course.concepts)} concepts, {len(course.exercises)} exercises)")
        for label, pick in (("Meno's choice", course.by_meno), ("random choice", course.at_random)):
            results = [course.run(seed, pick) for seed in seeds]
            shares = (f"{name} {sum(r[name] for r in results) / len(results):.1%}" for name in results[0])
            print(f"  {label}: {', '.join(shares)}", flush=True)


if __name__ == "__main__":
    main()

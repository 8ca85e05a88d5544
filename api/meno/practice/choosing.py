"""Chooses exercises for a learner, and says why. It is pure: the same history gives the same choice."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from meno.core.vocabulary import DIFFICULTIES
from meno.learning.mastery import PRIOR, Mastery, suggested_difficulty
from meno.learning.next_steps import Need, needs
from meno.ledger.queries.attempts import Attempt
from meno.memory.curriculum import Curriculum
from meno.practice.catalogue import Exercise

# An attempt that has lain open for longer was abandoned.
_RESUMED_WITHIN = timedelta(days=7)
# A concept that was just practised gives way to others, which spaces it out. This is that rest's half-life.
_REST = timedelta(days=4)
# An exercise that was seen is worth at most this share of a new one, once this long has passed.
_SEEN, _SOLVED_RETURNS, _GIVEN_UP_RETURNS = 0.7, timedelta(days=21), timedelta(days=5)
# Until then it is offered only if there is nothing else.
_JUST_SEEN = timedelta(days=1)
# The scores from which an intermediate and an advanced exercise fit.
_FITS_FROM = (0.45, 0.8)
# What counts against an exercise among those of its concept, where a level too high or low counts 1.
_SAME_KIND, _NEEDS_MORE = 0.6, 0.5
_KINDS_REMEMBERED = 2
# For a concept that was asked for, and that an exercise only uses.
_SIDE = 0.2


@dataclass(frozen=True)
class Choice:
    exercise: Exercise
    reason: str


def _freshness(last: Attempt | None, now: datetime) -> float:
    if last is None or last.outcome == "open":
        return 1
    ago = now - last.updated_at
    if ago < _JUST_SEEN:
        # Tiny, but the older still comes first.
        return 1e-6 * (1 + max(0, ago / _JUST_SEEN))
    return _SEEN * min(1, ago / (_SOLVED_RETURNS if last.outcome == "solved" else _GIVEN_UP_RETURNS))


def _fitting_level(own: Mastery | None, general: int) -> int:
    """A concept that no exercise has tested is tried at the learner's general level, up to intermediate."""
    score = own.score if own else PRIOR
    if own and (own.attempts or own.dispute or score < PRIOR):
        return sum(score >= start for start in _FITS_FROM)
    return max(min(general, 1), score >= _FITS_FROM[-1])


def _reason(need: Need, last: Attempt | None, is_asked_for: bool) -> str:
    reason = f"You asked for “{need.concept.title}”." if is_asked_for else need.reason
    if last is None or last.outcome == "open":
        return reason
    again = (
        "You have solved this one before" if last.outcome == "solved" else "You have seen this one's answer"
    )
    return f"{reason} {again}. Can you do it unaided now?"


def choose(
    exercises: Sequence[Exercise],
    curriculum: Curriculum,
    known: Mapping[str, Mastery],
    attempts: Sequence[Attempt],
    now: datetime,
    count: int,
    about: Collection[str] = (),
) -> list[Choice]:
    """`exercises` are of one language, and `attempts` oldest first.

    If any exercise is about the concepts that were asked for, only such are chosen.
    """
    if not exercises:
        return []
    language = exercises[0].language
    named = {name for exercise in exercises for name in exercise.concepts}
    taught = [c for c in curriculum.concepts.values() if c.applies_to(language) or c.id in named]
    need_of = {need.concept.id: need for need in needs(taught, known)}
    place = {name: number for number, name in enumerate(need_of)}
    asked = [(one, name) for one in exercises for name in one.concepts if name in about and name in need_of]
    # Each exercise, with the concept that it would be chosen for.
    left = asked or [(one, one.concepts[0]) for one in exercises if one.concepts[0] in need_of]

    last = {attempt.item: attempt for attempt in attempts}
    kinds: list[str] = [attempt.kind for attempt in attempts[-_KINDS_REMEMBERED:]]
    general = DIFFICULTIES.index(suggested_difficulty(known)[0])
    levels = {name: _fitting_level(known.get(name), general) for name in need_of}
    fresh = {one.id: _freshness(last.get(one.id), now) for one, _ in left}
    practised: dict[str, float] = dict.fromkeys(need_of, 0)
    for attempt in attempts:
        if attempt.concepts and attempt.concepts[0] in practised:
            practised[attempt.concepts[0]] += 0.5 ** max(0, (now - attempt.updated_at) / _REST)

    def merit(candidate: tuple[Exercise, str]) -> tuple[float, ...]:
        exercise, name = candidate
        worth = need_of[name].urgency * fresh[exercise.id] / (1 + practised[name])
        lacking = sum(
            other not in known or known[other].level == "struggling" for other in exercise.concepts[1:]
        )
        misfit = abs(DIFFICULTIES.index(exercise.level) - levels[name]) + _NEEDS_MORE * lacking
        misfit += _SAME_KIND * kinds.count(exercise.kind)
        return worth * (1 if name == exercise.concepts[0] else _SIDE), -place[name], -misfit

    begun = {item: one.updated_at for item, one in last.items() if one.outcome == "open"}
    unfinished = [c for c in left if c[0].id in begun and now - begun[c[0].id] < _RESUMED_WITHIN]
    chosen: list[Choice] = []
    while left and len(chosen) < count:
        # One is resumed at a time, so that a trail of abandoned exercises does not fill the day.
        if unfinished and not chosen:
            exercise, name = max(unfinished, key=lambda candidate: begun[candidate[0].id])
            reason = "You began this one, and have not finished it."
        else:
            exercise, name = max(left, key=merit)
            reason = _reason(need_of[name], last.get(exercise.id), bool(asked))
        chosen.append(Choice(exercise, reason))
        kinds.append(exercise.kind)
        practised[name] += 1
        left = [candidate for candidate in left if candidate[0] is not exercise]
    return chosen

"""Knowledge tracing: the chance that a learner knows each concept, followed through their evidence."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from math import exp
from typing import Literal

from sqlalchemy import Connection

from meno.core.vocabulary import DIFFICULTIES, Difficulty
from meno.learning.evidence import Evidence, What, evidence_by_concept
from meno.ledger import tables
from meno.ledger.queries import attempts, cards, disputes, problems, timeline
from meno.ledger.queries.attempts import Attempt
from meno.ledger.queries.cards import Card
from meno.ledger.queries.disputes import Stance
from meno.ledger.queries.timeline import Step
from meno.memory.curriculum import Curriculum

# "met" stands for: not enough to tell.
Level = Literal["met", "struggling", "learning", "solid"]

# The score of a concept that nothing is known about, which every score drifts back to.
PRIOR = 0.4
_STRUGGLING_BELOW, _SOLID_FROM = 0.3, 0.85
# Nothing is ever certain, so that a few attempts can always turn a score around.
_LEAST, _MOST = 0.02, 0.99
# The chance that solving an exercise teaches its concept to someone who did not know it.
_LEARNS = 0.03
# Each further day with a checked pass adds as much again.
_HALF_LIFE = timedelta(days=90)
# What is not checked by a run cannot raise a score beyond these.
_CEILINGS: dict[What, float] = {"own_code": 0.8, "solved": 0.65, "easy": 0.55, "good": 0.55}
# Where a dispute puts the score, unless it is already beyond.
_CLAIMED = {"known": 0.8, "shaky": 0.2}
# To tell takes two pieces of work, and this much weight in all: two problems with an error just reach it.
_ENOUGH = 0.55
# Below this, a concept's own recent or checked evidence outweighs what builds on it.
_CONTRADICTS_BELOW = 0.6
_SOLID_FOR: dict[Difficulty, int] = {"advanced": 12, "intermediate": 4}

# Months of daily lessons, read on every turn.
EXCHANGES, ATTEMPTS = 600, 1000


@dataclass(frozen=True)
class Mastery:
    score: float
    level: Level
    # Newest first.
    evidence: tuple[Evidence, ...]
    # The learner's word, if nothing has been checked since.
    dispute: Stance | None = None
    # It was solid, and only time has lowered it.
    faded: bool = False
    # The solid concept that builds on this one, if that is what makes it solid.
    implied_by: str | None = None

    @property
    def attempts(self) -> list[Evidence]:
        """Those that tested it, newest first."""
        return [item for item in self.evidence if item.attempt and not item.is_side]

    @property
    def setbacks(self) -> int:
        """How many problems, cards and exercises went badly."""
        return len({item.source for item in self.evidence if item.weight < 0 and not item.is_side})


def _kept(elapsed: timedelta, half_life: timedelta) -> float:
    kept: float = 0.5 ** max(0, elapsed / half_life)
    return kept


def _after(score: float, item: Evidence) -> float:
    if item.what in _CLAIMED:
        return (max if item.what == "known" else min)(score, _CLAIMED[item.what])
    odds = score / (1 - score) * exp(item.weight)
    updated = odds / (1 + odds)
    if item.what == "passed" and not (item.is_side or item.is_repeat):
        updated += (1 - updated) * _LEARNS
    return max(_LEAST, min(updated, max(score, _CEILINGS.get(item.what, _MOST))))


def _without_refuted(ordered: Sequence[Evidence]) -> list[Evidence]:
    """A dispute stops counting once the attempts since then, taken together, say the opposite."""
    kept, since = [], 0.0
    for item in reversed(ordered):
        since += item.weight if item.attempt and not item.is_side else 0
        if not ((item.what == "known" and since < 0) or (item.what == "shaky" and since > 0)):
            kept.append(item)
    return kept[::-1]


def _standing_dispute(ordered: Sequence[Evidence]) -> Stance | None:
    for item in reversed(ordered):
        if item.what == "known" or item.what == "shaky":
            return item.what
        if item.what in ("passed", "gave_up") and not item.is_side:
            break
    return None


def _is_earned(counted: Sequence[Evidence]) -> bool:
    """Solid takes a checked pass, and a second sign that is not the same item again."""
    passes = {item.source for item in counted if item.what == "passed" and item.weight > 0}
    return bool(passes) and len(passes | {e.source for e in counted if e.what in ("known", "own_code")}) > 1


def _is_enough(counted: Sequence[Evidence], now: datetime) -> bool:
    # Meeting an error, mending it and finding its card easy are one piece of work. A repeat or a lapse is another.
    pieces = {(item.source, item.at if item.attempt or item.what == "again" else None) for item in counted}
    weight = sum(abs(item.weight) * _kept(now - item.at, 2 * _HALF_LIFE) for item in counted)
    return len(pieces) > 1 and weight >= _ENOUGH


def mastery(evidence: Iterable[Evidence], now: datetime) -> Mastery:
    """Of one concept, by its own evidence."""
    ordered = sorted(evidence, key=lambda item: item.at)
    counted = _without_refuted(ordered)
    score, last, days = PRIOR, now, set[date]()

    def drifted(until: datetime) -> float:
        half_life = _HALF_LIFE * (max(1, len(days)) if score > PRIOR else 1)
        return PRIOR + (score - PRIOR) * _kept(until - last, half_life)

    for item in counted:
        score, last = _after(drifted(item.at), item), item.at
        if item.what == "passed" and item.weight > 0:
            days.add(item.at.date())
    was_solid, score = score >= _SOLID_FROM and _is_earned(counted), drifted(now)
    dispute = _standing_dispute(counted)
    level: Level = "struggling" if score < _STRUGGLING_BELOW else "learning"
    if was_solid and score >= _SOLID_FROM:
        level = "solid"
    elif not (dispute or _is_enough(counted, now)):
        level = "met"
    return Mastery(score, level, tuple(reversed(ordered)), dispute, faded=was_solid and level != "solid")


def _contradicts(own: Mastery, proven_at: datetime) -> bool:
    """Trouble in chat from before the later concept was proven has evidently been got over."""
    if own.dispute == "shaky":
        return True
    counts = own.attempts or any(item.weight < 0 and item.at > proven_at for item in own.evidence)
    return bool(counts) and own.level != "met" and own.score < _CONTRADICTS_BELOW


def trace(
    evidence: Mapping[str, Iterable[Evidence]], curriculum: Curriculum, now: datetime
) -> dict[str, Mastery]:
    """In teaching order. What is solid implies all that it builds on."""
    known = {name: mastery(evidence[name], now) for name in curriculum.concepts if name in evidence}
    # For a prerequisite: when something that builds on it was last proven, and what that was.
    proofs: dict[str, tuple[datetime, str]] = {}
    for name in reversed(list(curriculum.concepts)):
        own, proof = known.get(name) or Mastery(PRIOR, "met", ()), proofs.get(name)
        if own.level == "solid":
            passed = (next(item.at for item in own.evidence if item.what == "passed"), name)
            proof = max(passed, proof or passed)
        elif proof and not _contradicts(own, proof[0]):
            score = max(own.score, _SOLID_FROM)
            known[name] = replace(own, score=score, level="solid", faded=False, implied_by=proof[1])
        if proof:
            for needed in curriculum.concepts[name].prerequisites:
                proofs[needed] = max(proof, proofs.get(needed, proof))
    return {name: known[name] for name in curriculum.concepts if name in known}


def latest_attempts(connection: Connection, learner: str, language: str) -> list[Attempt]:
    return attempts.latest(connection, learner, tables.attempts.c.language == language, limit=ATTEMPTS)


def language_last_used(connection: Connection, learner: str) -> str | None:
    """In a conversation or an attempt."""
    used = [(step.created_at, step.language) for step in timeline.steps(connection, learner, limit=1)]
    used += [(one.updated_at, one.language) for one in attempts.latest(connection, learner, limit=1)]
    return max(used)[1] if used else None


def masteries(
    connection: Connection,
    learner: str,
    curriculum: Curriculum,
    language: str,
    now: datetime,
    *,
    steps: Sequence[Step] | None = None,
    tried: Sequence[Attempt] | None = None,
    deck: Sequence[Card] | None = None,
) -> dict[str, Mastery]:
    """A caller that has already read that language's steps or attempts, or the cards, passes them in."""
    if steps is None:
        steps = timeline.steps(connection, learner, tables.exchanges.c.language == language, limit=EXCHANGES)
    if tried is None:
        tried = latest_attempts(connection, learner, language)
    if deck is None:
        deck = cards.where(connection, learner, cards.since_key(min(s.key for s in steps))) if steps else []
    claims = [one for one in disputes.every(connection, learner) if one.language == language]
    is_any_solved = any(step.outcome == "solved" for step in steps)
    passed = problems.fixes_that_passed(connection, learner, steps[0].created_at) if is_any_solved else set()
    return trace(evidence_by_concept(steps, deck, tried, claims, passed), curriculum, now)


def _counts(concepts: Mapping[str, Mastery]) -> tuple[int, int]:
    levels = [found.level for found in concepts.values()]
    return levels.count("solid"), levels.count("struggling")


def suggested_difficulty(concepts: Mapping[str, Mastery]) -> tuple[Difficulty, str]:
    """With its reason."""
    solid, struggling = _counts(concepts)
    earned = (name for name, needed in _SOLID_FOR.items() if solid >= needed and solid > 2 * struggling)
    if not solid and not struggling:
        return "beginner", "There is too little to go by yet, so choose what suits you."
    return next(earned, "beginner"), f"Concepts that are solid: {solid}. Still hard: {struggling}."


def fitting_difficulties(concepts: Mapping[str, Mastery]) -> Sequence[Difficulty]:
    """Having proven little is no reason to leave a harder one. Only struggling is."""
    solid, struggling = _counts(concepts)
    suggested, _ = suggested_difficulty(concepts)
    is_out_of_depth = struggling > 1 and 2 * struggling >= solid
    return [suggested] if is_out_of_depth else DIFFICULTIES[DIFFICULTIES.index(suggested) :]

"""Which concepts need work, how much, and why."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from meno.learning.mastery import PRIOR, Mastery
from meno.memory.curriculum import Concept

_SUGGESTIONS = 3

# How much each case calls for work. Trouble lies from `_TROUBLE` up, the more so the lower the score.
_DISPUTED, _MENDING, _UNCHECKED, _TROUBLE, _FADED = 2.0, 1.9, 0.85, 0.7, 0.68
# Less the score.
_UNDER_WAY = 1.2
_NEW, _NEW_AND_BASIC, _SOLID, _NOT_READY = 0.45, 0.3, 0.1, 0.05
# What a low score adds to trouble, before and after there is enough to tell.
_SUSPECTED, _CONFIRMED = 0.45, 0.6
# A concept lies this many prerequisites below the learner's deepest solid one, and so is likely known.
_FAR_BELOW = 2


@dataclass(frozen=True)
class Suggestion:
    concept: str
    title: str
    reason: str


@dataclass(frozen=True)
class Need:
    concept: Concept
    urgency: float
    # One sentence, or two, that name the concept.
    reason: str
    # There is something to learn, and not merely something to confirm.
    to_learn: bool = True


def _times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count} times")


def _of_met(concept: Concept, own: Mastery) -> Need:
    title = f"“{concept.title}”"
    if own.dispute == "known" and (own.level != "solid" or own.implied_by):
        return Need(concept, _DISPUTED, f"You say that you know {title}. An exercise can show it.", False)
    if own.dispute == "shaky":
        return Need(concept, _DISPUTED, f"You say that you are not sure of {title}.")
    if own.level == "solid":
        return Need(concept, _SOLID, f"You are solid on {title}. Practice keeps it fresh.", False)
    if own.faded:
        return Need(concept, _FADED, f"You were solid on {title}, but that was a while ago.")
    # An error that was met and mended is no trouble, unless it keeps happening.
    if own.setbacks and (own.level != "met" or own.score < PRIOR - 0.05):
        # A pass after trouble is luck or the turning point, and the next exercise tells which.
        if own.attempts and own.attempts[0].weight > 0:
            return Need(concept, _MENDING, f"You are gaining on {title}, but it is not solid yet.")
        urgency = _TROUBLE + (_SUSPECTED if own.level == "met" else _CONFIRMED) * (1 - own.score)
        return Need(concept, urgency, f"{title} has tripped you up {_times(own.setbacks)}.")
    if not own.attempts:
        return Need(concept, _UNCHECKED, f"{title} has come up, but no exercise has tested it yet.", False)
    return Need(
        concept, _UNDER_WAY - own.score, f"You have made a start on {title}, but it is not solid yet."
    )


def _of_new(
    concept: Concept, before: Sequence[Concept], known: Mapping[str, Mastery], urgency: float
) -> Need:
    title = f"“{concept.title}”"
    if not before:
        return Need(concept, urgency, f"{title} is new, and needs nothing else first.")
    if any(other.id not in known or known[other.id].level == "struggling" for other in before):
        return Need(concept, _NOT_READY, f"{title} is new, and may be a stretch.", False)
    verb = "are solid on" if all(known[other.id].level == "solid" for other in before) else "have met"
    titles = " and ".join(f"“{other.title}”" for other in before)
    return Need(concept, urgency, f"{title} is new. You {verb} {titles}, which it builds on.")


def needs(curriculum: Sequence[Concept], known: Mapping[str, Mastery]) -> list[Need]:
    """For every concept, the most urgent first, and otherwise in teaching order."""
    concepts = {concept.id: concept for concept in curriculum}
    before = {c.id: [concepts[name] for name in c.prerequisites if name in concepts] for c in curriculum}
    depth: dict[str, int] = {}
    for name in concepts:
        depth[name] = max((depth[other.id] + 1 for other in before[name]), default=0)
    reached = max((depth[n] for n in concepts if n in known and known[n].level == "solid"), default=0)
    found = []
    for name, concept in concepts.items():
        if name in known:
            found.append(_of_met(concept, known[name]))
        else:
            urgency = _NEW_AND_BASIC if depth[name] <= reached - _FAR_BELOW else _NEW
            found.append(_of_new(concept, before[name], known, urgency))
    return sorted(found, key=lambda need: -need.urgency)


def what_next(curriculum: Sequence[Concept], known: Mapping[str, Mastery]) -> list[Suggestion]:
    wanted = [need for need in needs(curriculum, known) if need.to_learn][:_SUGGESTIONS]
    return [Suggestion(need.concept.id, need.concept.title, need.reason) for need in wanted]

"""What to learn next, and why."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from meno.learning.mastery import Mastery
from meno.memory.curriculum import Concept

_SUGGESTIONS = 3


@dataclass(frozen=True)
class Suggestion:
    concept: str
    title: str
    reason: str


def _in_order(concepts: Mapping[str, Concept], known: Mapping[str, Mastery]) -> Iterator[tuple[str, str]]:
    levels = {name: known[name].level for name in concepts if name in known}
    for name in sorted((n for n in levels if levels[n] == "struggling"), key=lambda n: known[n].score):
        setbacks = sum(item.what in ("struggle", "again") for item in known[name].evidence)
        for needed in concepts[name].prerequisites:
            if levels.get(needed) == "struggling":
                yield needed, f"It is still hard for you, and “{concepts[name].title}” builds on it."
        yield name, f"It has tripped you up {'once' if setbacks == 1 else f'{setbacks} times'}."
    for wanted, verb in ((("solid",), "are solid on"), (("solid", "learning", "met"), "have met")):
        for name, concept in concepts.items():
            before = [other for other in concept.prerequisites if other in concepts]
            if name not in levels and before and all(levels.get(other) in wanted for other in before):
                titles = " and ".join(f"“{concepts[other].title}”" for other in before)
                yield name, f"You {verb} {titles}, which it builds on."
    for name, concept in concepts.items():
        if name not in levels and not concept.prerequisites:
            yield name, "It needs nothing else first."


def what_next(curriculum: Sequence[Concept], known: Mapping[str, Mastery]) -> list[Suggestion]:
    concepts = {concept.id: concept for concept in curriculum}
    reasons: dict[str, str] = {}
    for name, reason in _in_order(concepts, known):
        reasons.setdefault(name, reason)
    return [
        Suggestion(name, concepts[name].title, reason)
        for name, reason in list(reasons.items())[:_SUGGESTIONS]
    ]

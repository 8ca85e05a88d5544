"""Recognises the solution of an open assignment: in a reply that was not held to hints, or in a material."""

import builtins
import re
from collections.abc import Sequence
from functools import cache, partial

from meno.courses.assignments.guarding import reference_for_guard
from meno.ledger.database import Ledger
from meno.ledger.queries.citations import Citation
from meno.practice.assigned import Assignment
from meno.search.subject import defined_in
from meno.tutor.guard import reading, syntax
from meno.tutor.guard.reference import Code
from meno.tutor.snippets import snippets_in

# Any example may have a function of these names.
_ANYONES = {*dir(builtins), "main", "solve", "solution", "f", "func", "foo", "test", "run"}
# Code with this share of the reference's lines, under any names, is a copy. A shorter reference is in too much code.
_COPIED, _LEAST_LINES = 0.8, 4
# A passage may hold only a part of a long reference.
_ENOUGH_LINES = 8


def reference_of(ledger: Ledger, assignment: Assignment, work: Sequence[str]) -> Code | None:
    """For the guard to hold replies against. `work` is the code that the learner has in front of them."""
    reference = reference_for_guard(ledger, assignment)
    return Code(reference, assignment.story, work) if reference else None


def _lines(text: str) -> set[str]:
    return {"".join(syntax.without_comment(line)[0].split()) for line in text.splitlines()} - {""}


def without_references(
    ledger: Ledger, assignments: Sequence[Assignment], passages: Sequence[Citation]
) -> list[Citation]:
    """A course's folder often has its solutions in it, and is uploaded whole."""
    kept = [(passage, _lines(passage.text)) for passage in passages]
    for assignment in assignments if kept else ():
        whole = _lines(reference_for_guard(ledger, assignment))
        if secret := whole - _lines(assignment.starter):
            kept = [(one, has) for one, has in kept if not (_holds(has, whole) and _holds(has, secret))]
    return [passage for passage, _ in kept]


def _holds(lines: set[str], wanted: set[str]) -> bool:
    return len(lines & wanted) >= min(_COPIED * len(wanted), _ENOUGH_LINES)


def _shapes(code: str) -> set[syntax.Tokens]:
    lines = (syntax.tokens(syntax.without_comment(line)[0].strip()) for line in code.splitlines())
    return {
        ("def",) if line[0] in ("def", "function") else reading.shape(line) for line in lines if len(line) > 1
    }


def _asked_for(assignment: Assignment) -> set[str]:
    calls = "\n".join(f"{case.before}\n{case.call}" for case in assignment.tests)
    return set(re.findall(r"(?<![\w.])(\w+)\(", calls)) - set(defined_in(calls)) - _ANYONES


class OpenAssignments:
    """For one reply. No reference is read unless that has code."""

    def __init__(self, ledger: Ledger, assignments: Sequence[Assignment]) -> None:
        self._assignments = assignments
        self._shapes = cache(lambda place: _shapes(reference_for_guard(ledger, assignments[place])))
        self.reference_of = partial(reference_of, ledger)

    def solved_by(self, reply: str) -> Assignment | None:
        """The first whose function the reply's code defines, or whose reference it follows line by line."""
        if not (code := "\n".join(snippet.code for snippet in snippets_in(reply, ""))):
            return None
        defined, written = set(defined_in(code)), _shapes(code)
        for place, assignment in enumerate(self._assignments):
            if defined & _asked_for(assignment):
                return assignment
            right = self._shapes(place)
            if len(right) >= _LEAST_LINES and len(right & written) >= _COPIED * len(right):
                return assignment
        return None

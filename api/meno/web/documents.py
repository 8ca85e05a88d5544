"""Problems as JSON."""

from meno.ledger.records import Problem
from meno.memory.documents import Document, plain

_UNSHOWN = ("struggled", "done", "reflected", "corrected")


def problem_document(problem: Problem) -> Document:
    shown = {name: value for name, value in vars(problem).items() if name not in _UNSHOWN}
    return plain(shown | {"by_model": bool(problem.reflected), "corrected": sorted(problem.corrected)})

"""Made-up attempts, and what the tracer makes of them."""

from datetime import UTC, datetime, timedelta

from meno.learning.evidence import evidence_by_concept
from meno.learning.mastery import trace
from meno.ledger.queries.attempts import Attempt
from meno.memory.curriculum import Curriculum

NOW = datetime(2026, 3, 2, 12, tzinfo=UTC)
CURRICULUM = Curriculum.load()


def attempt(concept="recursion", days=0, now=NOW, **more):
    """Unless told otherwise, an unaided pass at an item of its own."""
    at, name = now - timedelta(days), f"{concept}-{days}"
    usual = {"id": name, "item": name, "kind": "write", "language": "python", "level": "intermediate"}
    return Attempt(
        **usual | {"concepts": (concept,), "outcome": "solved"} | more, started_at=at, updated_at=at
    )


def known_from(attempts, disputes=(), now=NOW, met=()):
    in_order = sorted(attempts, key=lambda one: one.updated_at)
    evidence = {name: [] for name in met} | evidence_by_concept([], [], in_order, disputes)
    return trace(evidence, CURRICULUM, now)

"""The strict guard's way to an assignment's reference. Nothing else in a turn may ask for it."""

from meno.ledger.database import Ledger
from meno.ledger.queries import answer_keys
from meno.practice.assigned import Assignment


def reference_for_guard(ledger: Ledger, assignment: Assignment) -> str:
    """Empty if the instructor gave none."""
    with ledger.read() as connection:
        return answer_keys.of(connection, assignment.assignment_id).reference

"""Takes a learner's word that their mastery of a concept is judged wrongly."""

from datetime import datetime

from meno.core.errors import InvalidError
from meno.ledger.queries import disputes, learners
from meno.ledger.queries.disputes import Dispute, Stance
from meno.memory.system import Memory


def dispute(
    memory: Memory, learner: str, language: str, concept: str, stance: Stance | None, now: datetime
) -> None:
    """It replaces the one before. No stance only withdraws that."""
    if stance and concept not in memory.curriculum.concepts:
        raise InvalidError("concept", "the curriculum has none with this id.")
    with memory.ledger.write(learner) as connection:
        learners.state(connection, learner)
        disputes.remove(connection, learner, language, concept)
        if stance:
            disputes.put(connection, learner, [Dispute(language, concept, stance, now)])

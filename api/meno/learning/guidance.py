"""What the learner's journey says about the question that they have just asked."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from meno.learning.brief import Brief
from meno.learning.mastery import Level
from meno.learning.problems import TOP_HINT, is_stuck, problem_of
from meno.learning.recurrence import Reminder, reminder_for
from meno.ledger.records import Exchange
from meno.memory.recall.search import Recalled
from meno.memory.system import Memory


@dataclass(frozen=True)
class Guidance:
    problem_id: str | None = None
    # From 1 to 4 with the strict tutor, else 0.
    hint_level: int = 0
    reminder: Reminder | None = None
    # The title of the question's main concept, and how the learner stands with it.
    concept: str | None = None
    level: Level = "met"


def guidance_for(
    memory: Memory,
    learner: str,
    draft: Exchange,
    history: Sequence[Exchange],
    recalled: Sequence[Recalled],
    brief: Brief | None = None,
) -> Guidance:
    problem, hint_level = problem_of(memory, learner, draft, history, recalled)
    with memory.ledger.read() as connection:
        found = Guidance(
            problem, hint_level, reminder_for(connection, learner, replace(draft, problem_id=problem))
        )
    main = (
        next((concept for concept in brief.concepts if concept.id in draft.topics[:1]), None)
        if brief
        else None
    )
    return replace(found, concept=main.title, level=main.level) if main else found


def incognito_guidance(draft: Exchange, history: Sequence[Exchange]) -> Guidance:
    """The ladder still works, from this conversation alone."""
    climbed = sum(is_stuck(turn.question) for turn in (*history, draft)[1:])
    return Guidance(hint_level=min(TOP_HINT, 1 + climbed) if draft.agent_type == "strict" else 0)

"""What the learner's journey says about the question that they have just asked."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from meno.learning.brief import Brief
from meno.learning.grouping import TURNS_READ, problem_continued
from meno.learning.ladder import Move, move_of, rung_after
from meno.learning.mastery import Level
from meno.learning.problems import problem_kept, problem_of
from meno.learning.recurrence import Reminder, reminder_for
from meno.ledger.records import Exchange
from meno.memory.recall.search import Recalled
from meno.memory.system import Memory
from meno.memory.wording.traits import with_traits

# The normal tutor has no ladder, and only needs to know whether a problem has just been solved.
_TURNS_READ_FOR_SUCCESS = 3


@dataclass(frozen=True)
class Guidance:
    problem_id: str | None = None
    # From 1 to 4 with the strict tutor, else 0.
    hint_level: int = 0
    reminder: Reminder | None = None
    # The title of the question's main concept, and how the learner stands with it.
    concept: str | None = None
    level: Level = "met"
    move: Move = "task"


def guidance_for(
    memory: Memory,
    learner: str,
    draft: Exchange,
    history: Sequence[Exchange],
    recalled: Sequence[Recalled],
    brief: Brief | None = None,
) -> Guidance:
    problem, move, hint_level = problem_of(memory, learner, draft, history, recalled)
    with memory.ledger.read() as connection:
        reminder = reminder_for(connection, learner, replace(draft, problem_id=problem))
    found = Guidance(problem, hint_level, reminder, move=move)
    main = (
        next((concept for concept in brief.concepts if concept.id in draft.topics[:1]), None)
        if brief
        else None
    )
    return replace(found, concept=main.title, level=main.level) if main else found


def _problem_turns(memory: Memory | None, draft: Exchange, earlier: list[Exchange]) -> list[Exchange]:
    """Those of the earlier turns that are about the draft's problem. Without a memory, all are."""
    if memory is None:
        return earlier
    problem = problem_continued(memory.embedder, draft, earlier) or problem_kept(draft, earlier)
    return [turn for turn in earlier if turn.problem == problem]


def incognito_guidance(
    draft: Exchange, history: Sequence[Exchange], memory: Memory | None = None
) -> Guidance:
    """Incognito turns come back as bare text, so they are grouped and their ladder is climbed again."""
    is_strict = draft.is_strict
    earlier: list[Exchange] = []
    for place, bare in enumerate(history[-(TURNS_READ if is_strict else _TURNS_READ_FOR_SUCCESS) :]):
        turn = replace(bare, id=str(place), answer="", run=None)
        turn = memory.store.described(turn) if memory else with_traits(turn, small_talk=False)
        so_far = _problem_turns(memory, turn, earlier)
        rung, problem = rung_after(move_of(turn, so_far), so_far), so_far[0].problem if so_far else None
        earlier.append(replace(turn, answer=bare.answer, problem_id=problem, hint_level=rung))
    so_far = _problem_turns(memory, draft, earlier)
    # The run will not come back with this turn, so a rung that was climbed for it alone would be lost again.
    move, without_run = move_of(draft, so_far), move_of(replace(draft, run=None), so_far)
    rung = rung_after(move if move == "solved" else without_run, so_far)
    return Guidance(hint_level=rung if is_strict else 0, move=move)

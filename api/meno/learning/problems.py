"""Each problem's place on the strict tutor's hint ladder, and where it was solved."""

import re
from collections.abc import Sequence
from dataclasses import replace

from meno.ledger.queries import timeline
from meno.ledger.queries.timeline import Step
from meno.ledger.records import Exchange
from meno.memory.recall.search import Recalled
from meno.memory.system import Memory
from meno.memory.wording.questions import search_text
from meno.memory.wording.traits import is_breakthrough
from meno.search.parts import parts_of

TOP_HINT = 4
_STUCK = re.compile(
    r"\b(stuck|(another|next|more|bigger|better) (hint|help|clue)|no idea|give up|(i'?m|i am) lost"
    r"|(don'?t|do not|still can'?t) (know|get|see|understand)|idk|dunno|no clue"
    r"|atascad[oa]|otra pista|ni idea|no (s[eé]|entiendo)(?! \w{4})|não sei|je ne sais pas|keine ahnung"
    r"|не знаю)\b".replace("'", "['’]"),
    re.I,
)
_NOT_STUCK = re.compile(r"\b(not|no longer|n['’]t) stuck\b|\bstuck in (a|an|the) \w* ?loop", re.I)
# The cosine between two questions that are nearly the same words.
_ASKED_AGAIN = 0.8


def is_stuck(message: str) -> bool:
    words = message[-500:]
    return bool(_STUCK.search(words)) and not (_NOT_STUCK.search(words) or is_breakthrough(words))


def solution_in(steps: Sequence[Step]) -> Step | None:
    """Of one problem's steps, the one that holds the fix, if it is solved."""
    if not steps or steps[0].outcome != "solved":
        return None
    last = next((step for step in reversed(steps) if step.kind != "small_talk"), steps[-1])
    return next((step for step in steps if step.id == step.fix_id), last)


def _asked_again(memory: Memory, draft: Exchange, recalled: Sequence[Recalled]) -> str | None:
    """The problem that has the same program, or no program and nearly the same words."""
    code = parts_of(draft.question).code.split()
    same_code = [
        found.exchange for found in recalled if parts_of(found.exchange.question).code.split() == code
    ]
    if not same_code:
        return None
    vectors = memory.embedder.embed([search_text(one.question) for one in (draft, *same_code)])
    cosines = vectors[1:] @ vectors[0]
    return same_code[int(cosines.argmax())].problem if cosines.max() >= _ASKED_AGAIN else None


def problem_of(
    memory: Memory, learner: str, draft: Exchange, history: Sequence[Exchange], recalled: Sequence[Recalled]
) -> tuple[str | None, int]:
    """The draft's problem (None for a new one), and its hint level (0 unless strict).

    An unsolved problem that is put to the strict tutor again, in any conversation, keeps its rung.
    """
    if draft.agent_type != "strict":
        return draft.problem_id, 0
    if draft.problem_id:
        reached = next(turn.hint_level for turn in reversed(history) if turn.problem == draft.problem)
    else:
        again = _asked_again(memory, draft, recalled)
        with memory.ledger.read() as connection:
            steps = timeline.of_problem(connection, learner, again) if again else []
        if not steps or solution_in(steps):
            return None, 1
        draft, reached = replace(draft, problem_id=again), max(step.hint_level for step in steps)
    return draft.problem_id, min(TOP_HINT, max(1, reached) + is_stuck(draft.question))

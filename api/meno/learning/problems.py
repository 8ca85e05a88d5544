"""Groups exchanges into problems, and keeps each problem's place on the hint ladder."""

import re
from collections.abc import Sequence

from meno.ledger.queries import timeline
from meno.ledger.queries.timeline import Step
from meno.ledger.records import Exchange
from meno.memory.recall.search import Recalled
from meno.memory.system import Memory
from meno.memory.wording.mistakes import same_mistake
from meno.memory.wording.questions import is_follow_up, search_text
from meno.memory.wording.traits import is_breakthrough

TOP_HINT = 4
_STUCK = re.compile(
    r"\b(stuck|(another|next|more|bigger|better) (hint|help|clue)|no idea|give up|(i'?m|i am) lost"
    r"|(don'?t|do not|still can'?t) (know|get|see|understand))\b".replace("'", "['’]"),
    re.I,
)
_NOT_STUCK = re.compile(r"\b(not|no longer|n['’]t) stuck\b|\bstuck in (a|an|the) \w* ?loop", re.I)
# Cosines between questions. Within a conversation a loose likeness is the same problem; across them it
# takes nearly the same words.
_CARRIES_ON = 0.45
_ASKED_AGAIN = 0.8


def is_stuck(message: str) -> bool:
    words = message[-500:]
    return bool(_STUCK.search(words)) and not (_NOT_STUCK.search(words) or is_breakthrough(words))


def solution_in(steps: Sequence[Step]) -> Step | None:
    """The last exchange in which the learner said that it worked, or called the answer helpful."""
    said = (
        s
        for s in reversed(steps)
        if s.helpful or (s.problem_id and (s.kind == "insight" or s.mood == "pleased"))
    )
    return next(said, None)


def _likeness(memory: Memory, question: str, others: Sequence[str]) -> list[float]:
    vectors = memory.embedder.embed([search_text(text) for text in (question, *others)])
    return [float(cosine) for cosine in vectors[1:] @ vectors[0]]


def _carries_on(memory: Memory, draft: Exchange, history: Sequence[Exchange]) -> bool:
    so_far = [turn for turn in history if turn.problem == history[-1].problem and turn.kind != "small_talk"]
    if not so_far:
        return False
    if draft.kind in ("small_talk", "insight") or is_follow_up(draft.question):
        return True
    if (
        is_stuck(draft.question)
        and len(draft.question) < 80
        and not set(draft.topics) - set(so_far[0].topics)
    ):
        return True
    if draft.mistake and so_far[0].mistake and not same_mistake(draft.mistake, so_far[0].mistake):
        return False
    # A learner who answers the tutor's question uses the tutor's words more than their own first ones.
    said = [so_far[0].question, so_far[-1].question, so_far[-1].answer[-600:]]
    return max(_likeness(memory, draft.question, said)) >= _CARRIES_ON


def problem_of(
    memory: Memory, learner: str, draft: Exchange, history: Sequence[Exchange], recalled: Sequence[Recalled]
) -> tuple[str | None, int]:
    """The problem that a question belongs to (None for a new one), and its hint level (0 unless strict)."""
    problem = history[-1].problem if history and _carries_on(memory, draft, history) else None
    if draft.agent_type != "strict":
        return problem, 0
    if problem is None and recalled:
        cosines = _likeness(memory, draft.question, [found.exchange.question for found in recalled])
        again = (
            recalled[cosines.index(max(cosines))].exchange.problem if max(cosines) >= _ASKED_AGAIN else None
        )
    else:
        again = None
    with memory.ledger.read() as connection:
        steps = timeline.of_problem(connection, learner, known) if (known := problem or again) else []
    # What was solved and has come back starts from the bottom again.
    if not steps or (again and solution_in(steps)):
        return None, 1
    reached = history[-1].hint_level if problem else max(step.hint_level for step in steps)
    return known, min(TOP_HINT, max(1, reached) + is_stuck(draft.question))

"""Each problem's place on the strict tutor's hint ladder, and where it was solved."""

import re
from collections.abc import Sequence

from meno.learning.grouping import is_vague
from meno.learning.ladder import Move, is_about_the_lessons, is_solved, is_upset, move_of, rung_after
from meno.ledger.queries import timeline
from meno.ledger.queries.timeline import Step
from meno.ledger.records import Exchange
from meno.memory.recall.search import Recalled
from meno.memory.system import Memory
from meno.memory.wording.questions import is_about_us, points_back, search_text
from meno.search.embedding import vector_of
from meno.search.parts import parts_of
from meno.search.subject import content_terms, foreign_stop_words

# The cosine between two questions that are nearly the same words.
_ASKED_AGAIN = 0.8
# A plea for help has at most this many words.
_PLEA_WORDS = 12
_A_HINT = re.compile(
    r"\b(?:(?<!type )hint|clue|the (?:answer|solution)|pista|dica|tipp|hinweis|подсказку)\b", re.I
)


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
    asked, *others = (vector_of(memory.embedder, search_text(one.question)) for one in (draft, *same_code))
    cosines = [float(other @ asked) for other in others]
    return same_code[cosines.index(max(cosines))].problem if max(cosines) >= _ASKED_AGAIN else None


def _is_a_plea(draft: Exchange, rung: int) -> bool:
    """A short call for help, whose unusual words may have made it look like a new subject."""
    said = draft.question
    if len(said.split()) > _PLEA_WORDS or draft.topics or draft.mistake or parts_of(said).code:
        return False
    request = re.split(r"[,.!] ", said)[-1]
    is_about_nothing = is_about_us(request) and not (content_terms(request) or points_back(request))
    # In another language a new subject cannot be told from a plea. Once they have climbed, a fall is worse.
    is_unreadable = rung > 1 and foreign_stop_words(said) is not None
    return bool(is_upset(draft) or _A_HINT.search(said) or is_about_nothing or is_unreadable)


def problem_kept(draft: Exchange, history: Sequence[Exchange]) -> str | None:
    """The unsolved problem on whose ladder the learner stands, if the draft sets no task to take them off it."""
    if not draft.is_strict or not history:
        return None
    last = history[-1]
    stays = _is_a_plea(draft, last.hint_level) or (last.hint_level > 1 and is_about_the_lessons(draft))
    so_far = [turn for turn in history if turn.problem == last.problem]
    return last.problem if stays and not (is_solved(so_far) or all(map(is_vague, so_far))) else None


def problem_of(
    memory: Memory, learner: str, draft: Exchange, history: Sequence[Exchange], recalled: Sequence[Recalled]
) -> tuple[str | None, Move, int]:
    """The draft's problem (None for a new one), what it does for that, and its hint level (0 unless strict).

    An unsolved problem that is put to the strict tutor again, in any conversation, keeps its rung.
    """
    is_strict, problem = draft.is_strict, draft.problem_id
    steps: list[Step] = []
    if is_strict:
        problem = problem or problem_kept(draft, history) or _asked_again(memory, draft, recalled)
        with memory.ledger.read() as connection:
            steps = timeline.of_problem(connection, learner, problem) if problem else []
        if draft.problem_id is None and (not steps or solution_in(steps)):
            problem = None
    so_far = [turn for turn in history if turn.problem == problem]
    move = move_of(draft, so_far)
    if not is_strict or problem is None:
        return problem, move, int(is_strict)
    # Coming back to it from another conversation is no try, unless they say that they are stuck.
    tried = move if so_far or not is_upset(draft) else "failed_try"
    # A draft has the time of the exchange that it replaces. That one's rung is kept, and not climbed from.
    before = max((step.hint_level for step in steps if step.created_at < draft.created_at), default=1)
    replaced = [step.hint_level for step in steps if step.created_at == draft.created_at]
    return problem, move, max([rung_after(tried, so_far, before), *replaced])

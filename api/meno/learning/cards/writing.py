"""A problem's card. What the learner corrected wins over what a model wrote, and that over what is extracted."""

from collections.abc import Sequence
from dataclasses import dataclass

from meno.core.attachments import without_marks
from meno.learning.cards.back import (
    brief,
    code_lines,
    code_of,
    found_by_the_learner,
    own_account,
    standing_answer,
    told_by,
)
from meno.learning.cards.excerpts import Piece, joined, owns_up, told_in
from meno.learning.cards.front import Task, front_of, task_in
from meno.learning.grouping import is_question
from meno.learning.summaries import is_reflected, solved_at
from meno.ledger.records import Exchange, Problem
from meno.memory.failed_code import without_failed_code
from meno.search.parts import parts_of

NO_ANSWER = "No answer to this is known to have worked. Edit the card to write your own, or drop it."


@dataclass(frozen=True)
class Sides:
    front: str
    back: str
    # What the learner said of the fix when they solved it.
    own_words: str | None = None


def _between(task: Task, members: Sequence[Exchange], solved: int | None) -> Sequence[Exchange]:
    """The turns after the task and before the success. A button is pressed on the answer itself."""
    end = None if solved is None else solved + bool(members[solved].helpful)
    return members[members.index(task.turns[-1]) + 1 : end]


def _summarised(problem: Problem) -> str:
    """For a cause or a fix that the learner wrote."""
    fix = parts_of(problem.fix)
    cause = "" if problem.cause == problem.fix else problem.cause
    return joined(
        [Piece(cause), Piece(problem.fix, problem.language if fix.code and not fix.prose else None)]
    )


def _extracted(problem: Problem, task: Task, members: Sequence[Exchange], solved: int | None) -> str:
    is_strict = any(turn.is_strict for turn in members)
    standing = None if is_strict else standing_answer(task, _between(task, members, solved))
    told = told_by(standing) if standing else []
    if solved is None or members[solved] in task.turns:
        return brief(told, task)
    success = members[solved]
    if any(owns_up(turn.answer) for turn in members[solved + bool(success.helpful) :]):
        return ""
    if is_strict:
        found = next(
            (turn for turn in members[solved - 1 : solved + 1] if turn.id == problem.fix_id), success
        )
        is_told = found not in task.turns and not found.helpful and not is_question(found.question)
        return found_by_the_learner(problem, task, found if is_told else success, told_by(success))
    has_passed = success.run and success.run.outcome == "passed"
    if has_passed or (problem.fix_id == success.id and not success.helpful):
        why = [piece for piece in told if has_passed and not piece.is_code]
        return found_by_the_learner(problem, task, success, why) or brief(told, task)
    return brief(told, task)


def _own_words(problem: Problem, members: Sequence[Exchange], solved: int | None) -> str | None:
    said = members[solved] if solved else None
    return (own_account(problem, said) or None) if said and not said.helpful else None


def card_for(problem: Problem, members: Sequence[Exchange]) -> Sides | None:
    """None unless it has a question that stands alone, and an answer that worked. A pin vouches for an answer."""
    if problem.outcome != "solved" and not members[0].pinned:
        return None
    task, solved = task_in(problem, members), solved_at(members)
    written = problem.reflected if is_reflected(problem, members) else {}
    question = "" if "task" in problem.corrected else written.get("question", "")
    if problem.corrected.keys() & {"cause", "fix"}:
        back, question = _summarised(problem), ""
    elif question and written.get("answer"):
        back = written["answer"]
    else:
        back, question = _extracted(problem, task, members, solved), ""
    front = front_of(task, back, question) if back else None
    return Sides(front, back, _own_words(problem, members, solved)) if front else None


def kept_card(problem: Problem, members: Sequence[Exchange]) -> Sides:
    """For a card that the learner has begun, which stays even if its problem would make none today."""
    if sides := card_for(problem, members):
        return sides
    task, solved = task_in(problem, members), solved_at(members)
    if any(turn.is_strict for turn in members):
        # The hint that came last says the most.
        told = next(filter(None, map(told_by, reversed(members))), [])
    else:
        standing = standing_answer(task, _between(task, members, solved))
        told = told_by(standing) if standing else []
    back = brief(told, task) or joined(told) or NO_ANSWER
    return Sides(
        front_of(task, back) or without_marks(task.turns[0].question),
        back,
        _own_words(problem, members, solved),
    )


def repeats_what_failed(answer: str, problem: Problem, members: Sequence[Exchange]) -> bool:
    """Whether it has a line of the tutor's code that failed its run, or that a later answer replaced."""
    task = task_in(problem, members)
    standing = standing_answer(task, _between(task, members, solved_at(members)))
    earlier = members[: members.index(standing)] if standing else []
    ran = [turn for turn in members if without_failed_code(turn) is not turn]
    suspect = {line for turn in (*earlier, *ran) for line in code_of(told_in(turn.answer))}
    sound = {line for turn in members[len(earlier) :] for line in code_of(told_by(turn))}
    bare = "".join(answer.split())
    return any(line in bare for line in suspect - sound - set(code_lines(task.code)))

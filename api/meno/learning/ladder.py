"""What a message does for its problem, and the rung of the strict tutor's hint ladder that follows from it.

There are countless ways to say "I don't know", so they are not looked for. A turn on an unsolved problem is a
failed try unless it shows something better: success, or an answer or question that is about the problem.
"""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import Literal

from meno.core.vocabulary import Outcome
from meno.learning.grouping import is_program, is_vague, task_of
from meno.ledger.records import Exchange
from meno.memory.wording.asides import said_in_passing
from meno.memory.wording.outcomes import is_praise, outcome_in, says_it_works
from meno.memory.wording.questions import asks_about_the_lessons
from meno.memory.wording.traits import mood_of
from meno.search.parts import parts_of, sentences
from meno.search.subject import content_terms, subject_terms

TOP_HINT = 4

# A `reply` answers the tutor or asks about the problem. An `aside` is small talk, a request about the lessons,
# or what follows the solution.
Move = Literal["task", "failed_try", "reply", "solved", "aside"]

# After this many replies on one rung that the tutor did not confirm, the next one climbs.
_PATIENCE = 2
# Up to this many words, "no" or "only" is part of a value, as in "no, only 3", and not a complaint.
_VALUE_WORDS = 4
_READ_CHARS = 6000
_UPSET = ("confused", "frustrated")
_VALUE = re.compile(r"\d|[=<>%*+`\[\]]|\w\(|\w_\w")
# Counts, places, truth values and "why" say something, though they have no word of substance.
_BARE_REPLY = re.compile(
    r"(?:(?:i think|maybe|it|it['’]?s|is|at|the|just|only|oh|so|but) ){0,4}"
    r"(?:zero|one|two|three|four|five|six|seven|eight|nine|ten|once|twice|first|second|third|last|all|both|none"
    r"|never|always|true|false|yes|yeah|yep|no|why|[a-jl-z])(?: (?:one|times?|of them))?[.?! ]*",
    re.I,
)
# With no word of success, these report a try that failed.
_NO_CHANGE = re.compile(r"\b(?:still|same|again|tried|changed|now)\b", re.I)
# Of what passes for small talk, this is a shrug: no word and no cheerful sign, or a word that says no.
_SHRUG = re.compile(r"^[^\w()👍👌🙏✅🎉❤🙂😊😀]*$|\b(?:no|nope|nah|not|h+m+|u+m+)\W*$|^\W*help\W*$", re.I)
_WILL_TRY = re.compile(r"\b(?:i['’]?ll|i will|let me|lemme) (?:try|look|check|think|see)\b", re.I)
_STILL = re.compile(r"\bstill\b", re.I)
_FOR_A_QUIZ = re.compile(r"\b(?:quiz|test) me\b", re.I)


def is_stuck(message: str) -> bool:
    """It shows distress, or gives the tutor nothing to work with: no subject, value, code or success."""
    has_substance = content_terms(message) or _VALUE.search(message) or _BARE_REPLY.fullmatch(message)
    return mood_of(message) in _UPSET or not (has_substance or outcome_in(message) == "solved")


def is_about_the_lessons(turn: Exchange) -> bool:
    """It asks about the past or for a quiz, and brings nothing to solve."""
    said = turn.question
    return not (turn.mistake or parts_of(said).code) and (
        bool(_FOR_A_QUIZ.search(said)) or asks_about_the_lessons(said, turn.created_at)
    )


def is_upset(turn: Exchange) -> bool:
    return turn.mood in _UPSET


def _has_failed(turn: Exchange) -> bool:
    return turn.kind == "error" or bool(turn.run and turn.run.is_failure)


def shown_by_its_run(exchange: Exchange, *, is_first: bool) -> Outcome | None:
    """Whoever opens by calling passing code wrong, or says later that it still is, has other examples in mind."""
    if exchange.run is None or exchange.run.outcome != "passed":
        return "open" if exchange.run and exchange.run.is_failure else None
    is_doubted = is_first and (exchange.kind == "error" or outcome_in(exchange.question) == "open")
    persists = any(
        _STILL.search(said) and "?" not in said and not says_it_works(_STILL.sub("", said))
        for said in sentences(parts_of(exchange.question).prose)
    )
    return "open" if is_doubted or persists else "solved"


def _has_succeeded(turn: Exchange, *, is_first: bool) -> bool:
    """A run outweighs what is said. Thanks alone are only polite."""
    if shown := shown_by_its_run(turn, is_first=is_first):
        return shown == "solved"
    is_insight = turn.kind == "insight" and outcome_in(turn.question) != "open"
    return is_insight or (says_it_works(turn.question) and not is_upset(turn))


def is_solved(so_far: Sequence[Exchange]) -> bool:
    """The last sign was of success. A task may say that a part works, so its words are no sign."""
    for turn in reversed(so_far):
        if _has_succeeded(turn, is_first=turn is so_far[0]) and (turn.run or turn is not so_far[0]):
            return True
        if _is_in_trouble(turn):
            break
    return False


def _is_in_trouble(turn: Exchange) -> bool:
    said = turn.question
    if turn.kind == "small_talk":
        return is_upset(turn) or bool(_SHRUG.search(said) and not _BARE_REPLY.fullmatch(said))
    return _has_failed(turn) or is_stuck(said) or is_program(parts_of(said))


def _completes_the_task(draft: Exchange, so_far: Sequence[Exchange]) -> bool:
    """It says at last what the task is, or is the first to show how the unchanged program fails."""
    parts = parts_of(draft.question)
    if all(map(is_vague, so_far)) and (parts.code or draft.topics):
        return True
    return (
        bool(parts.output)
        and not any(turn.mistake or parts_of(turn.question).output for turn in so_far)
        and parts.code.split() in ([], parts_of(so_far[-1].question).code.split())
    )


def _questions_in(turn: Exchange) -> str:
    """The tutor's."""
    return " ".join(one for one in sentences(turn.answer[-_READ_CHARS:]) if one.endswith(("?", "？", "؟")))


def _is_a_reply(draft: Exchange, so_far: Sequence[Exchange]) -> bool:
    """It is new and no complaint, with a value or a word of programming, of the task or of the tutor's."""
    said, last = draft.question, so_far[-1]
    if _NO_CHANGE.search(said) and "?" not in said:
        return False
    has_value = bool(_VALUE.search(said))
    if _BARE_REPLY.fullmatch(said) or (has_value and len(said.split()) <= _VALUE_WORDS):
        return True
    if said == last.question or outcome_in(said) == "open":
        return False
    # Only the tutor's questions count, since the rest may echo a plea: "It's all right to be stumped."
    known = {*content_terms(task_of(so_far).question), *content_terms(_questions_in(last))}
    words = set(content_terms(said))
    return bool(has_value or draft.topics or words & known or words - set(subject_terms(said)))


def _is_only_polite(draft: Exchange) -> bool:
    """Thanks, or a promise to try, with nothing to judge."""
    said = draft.question
    is_bare = not (_has_failed(draft) or is_upset(draft) or "?" in said or _VALUE.search(said))
    return is_bare and bool(outcome_in(said) == "solved" or _WILL_TRY.search(said))


def move_of(draft: Exchange, so_far: Sequence[Exchange]) -> Move:
    """`so_far` are the earlier turns of the draft's problem, oldest first."""
    said = draft.question
    if is_about_the_lessons(draft):
        return "aside"
    was_solved = is_solved(so_far)
    if _has_succeeded(draft, is_first=not so_far) and (so_far or draft.run or is_vague(draft)):
        return "aside" if was_solved else "solved"
    if not so_far:
        return "aside" if draft.kind == "small_talk" else "task"
    if _completes_the_task(draft, so_far):
        return "task"
    if _is_only_polite(draft):
        return "aside"
    if _is_in_trouble(draft):
        return "failed_try"
    if draft.kind == "small_talk" and not _BARE_REPLY.fullmatch(said):
        return "aside"
    if was_solved:
        # "Because it doesn't start at 1" answers the closing question. Unasked, such doubt is new trouble.
        is_doubt = outcome_in(said) == "open" and not (_questions_in(so_far[-1]) or said_in_passing(said))
        return "failed_try" if is_doubt else "aside"
    return "reply" if said_in_passing(said) or _is_a_reply(draft, so_far) else "failed_try"


def _confirms(answer: str) -> bool:
    """The tutor's reply opens by saying that the learner was right. "Good try" says that they were not."""
    opening = re.split(r"[.,:!\n]", answer.strip(), maxsplit=1)[0].casefold()
    return opening == "yes" or (is_praise(opening) and not re.search("try|guess|question|attempt", opening))


def rung_after(move: Move, so_far: Sequence[Exchange], reached: int = 1) -> int:
    """`reached` is the highest rung that the problem is known to have had outside these turns."""
    reached = max([1, reached, *(turn.hint_level for turn in so_far)])
    # Less the turn that came to this rung.
    held = list(takewhile(lambda turn: turn.hint_level == reached, reversed(so_far)))[:-1]
    in_vain = takewhile(lambda turn: not _confirms(turn.answer), held)
    is_slow = move == "reply" and sum(turn.kind != "small_talk" for turn in in_vain) >= _PATIENCE
    return min(TOP_HINT, reached + (move == "failed_try" or is_slow))

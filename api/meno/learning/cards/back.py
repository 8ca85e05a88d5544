"""A card's answer: the one that worked, found by what came after each of the tutor's answers."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from textwrap import dedent

from meno.learning.cards.excerpts import (
    Piece,
    concedes,
    joined,
    owns_up,
    told_in,
    whole_sentences,
    without_remarks,
)
from meno.learning.cards.front import Task
from meno.learning.grouping import is_aside, is_question
from meno.ledger.records import Exchange, Problem
from meno.memory.failed_code import failed_fix, without_failed_code
from meno.memory.wording.mistakes import same_mistake
from meno.memory.wording.outcomes import is_praise, outcome_in, tells_the_fix
from meno.search.parts import parts_of
from meno.search.subject import content_terms, subject_terms

# Up to this, an answer is shown whole. Of a longer one, the opening and the code; and beyond the last, nothing.
_WHOLE_CHARS, _OPENING_CHARS, _MOST_CHARS = 900, 500, 2000
# From this likeness, one line of code is a version of another.
_VERSION = 0.7
_LINES_COMPARED, _LINE_CHARS = 40, 120
# With fewer words and no code, a sentence is a reply to the tutor's last question, and says nothing without it.
_ACCOUNT_WORDS = 4
_CODE_SIGN = re.compile(r"\w\(|[=<>%\[]|\w [-+*/] \w|\.\w+\(")


def told_by(turn: Exchange) -> list[Piece]:
    """Nothing, if the answer was cut off, withheld, marked unhelpful, or failed when it was run."""
    if turn.stopped or turn.notices or turn.helpful is False or failed_fix(turn):
        return []
    return told_in(without_failed_code(turn, "").answer)


def code_lines(code: str) -> list[str]:
    """Without their spacing, and only those long enough to be no coincidence."""
    bare = ("".join(line[:_LINE_CHARS].split()) for line in code.splitlines())
    return [line for line in bare if len(line) > 6][:_LINES_COMPARED]


def code_of(pieces: Sequence[Piece]) -> list[str]:
    """In blocks, and within sentences."""
    found = (piece.text if piece.is_code else "\n".join(piece.text.split("`")[1::2]) for piece in pieces)
    return code_lines("\n".join(found))


def _rewrites(new: Sequence[str], old: Sequence[str]) -> bool:
    changed, replaced = [line for line in new if line not in old], [line for line in old if line not in new]
    return any(get_close_matches(line, replaced, 1, _VERSION) for line in changed)


def _agrees(answer: str) -> bool:
    opening = re.split(r"[.,:!\n]", answer.strip(), maxsplit=1)[0]
    return opening.casefold() == "yes" or is_praise(opening)


def _has_passed(turn: Exchange) -> bool:
    return any(check.outcome == "passed" for check in turn.checks)


def _is_no_better(turn: Exchange, task: Task) -> bool:
    """The same error again, or a complaint that names nothing new."""
    if turn.mistake:
        return bool(task.mistake and same_mistake(turn.mistake, task.mistake))
    return turn.kind == "error" or (outcome_in(turn.question) == "open" and not subject_terms(turn.question))


def standing_answer(task: Task, later: Sequence[Exchange]) -> Exchange | None:
    """The turn whose answer still holds after the `later` ones. None if there is none, or it cannot be told which."""
    first = task.turns[-1]
    standing = first if told_by(first) else None
    for turn in later:
        told, said = told_by(turn), turn.question
        code, held = code_of(told), code_of(told_by(standing)) if standing else []
        has_block = any(piece.is_code for piece in told)
        is_doubt = outcome_in(said) == "open" and not is_aside(turn)
        is_trouble = turn.kind == "error" or is_doubt
        is_new_version = _rewrites(code, held) or (has_block and _rewrites(code, code_lines(task.code)))
        is_new_version = is_new_version and not set(code) <= set(held)
        is_report = is_trouble or not (is_question(said) or is_aside(turn) or turn.kind == "small_talk")
        if (
            owns_up(turn.answer)
            or (is_report and (is_new_version or _has_passed(turn)))
            or (_is_no_better(turn, task) and (has_block or not is_question(said)))
            or (is_doubt and has_block and not turn.mistake)
        ):
            standing = turn if told else None
        elif is_trouble or concedes(turn.answer) or (is_new_version and task.code):
            # The earlier answer may have been wrong, or only the first step.
            standing = turn if concedes(turn.answer) and is_new_version else None
        elif is_report and not (_agrees(turn.answer) or (standing and _has_passed(standing))):
            standing = None
    return standing


def brief(pieces: Sequence[Piece], task: Task) -> str:
    """Of a long answer, the opening and the block that mends the code. Empty if even that is too long."""
    kept = list(pieces)
    if len(joined(kept)) > _WHOLE_CHARS:
        blocks = [place for place, piece in enumerate(pieces) if piece.is_code]
        fix = next((at for at in blocks if _rewrites(code_of([pieces[at]]), code_lines(task.code))), None)
        fix = next(iter(blocks), None) if fix is None else fix
        opening = [
            at for at in range(len(pieces)) if at == 0 or len(joined(pieces[: at + 1])) <= _OPENING_CHARS
        ]
        led_in = [] if fix is None else [fix] if fix == 0 or pieces[fix - 1].is_code else [fix - 1, fix]
        kept = [pieces[place] for place in sorted({*opening, *led_in})]
    text = joined(kept)
    return re.sub(r":$", ".", text) if len(text) <= _MOST_CHARS else ""


def own_account(problem: Problem, turn: Exchange) -> str:
    """What the learner says that they changed or understood, without the thanks and the news."""
    said = without_remarks(whole_sentences(parts_of(turn.question).prose), problem.remarks)
    telling = [
        sentence
        for sentence in said
        if not sentence.endswith("?")
        and (
            _CODE_SIGN.search(sentence)
            or (len(sentence.split()) >= _ACCOUNT_WORDS and tells_the_fix(sentence))
        )
    ]
    return " ".join(telling).rstrip(" .")[:_OPENING_CHARS]


def found_by_the_learner(problem: Problem, task: Task, turn: Exchange, why: Sequence[Piece]) -> str:
    """Their code, or else their account, after the tutor's word on `why`. A result alone is neither."""
    code = dedent(parts_of(turn.question).code)
    is_fix = code and ">>>" not in code and code.splitlines() != parts_of(task.code).code.splitlines()
    if is_fix and not (turn.run and turn.run.is_failure):
        lead = "Your code that passed:" if turn.run and turn.run.outcome == "passed" else "Your fix:"
        return brief([*why[:1], Piece(lead), Piece(code, turn.language)], task)
    account = own_account(problem, turn)
    if not (_CODE_SIGN.search(account) or content_terms(account) or re.search(r"\d", account)):
        return brief(why, task)
    as_text = re.sub(r"[\\*]", r"\\\g<0>", account)
    return brief([*why, Piece(f"In your words: “{as_text}”")], task)

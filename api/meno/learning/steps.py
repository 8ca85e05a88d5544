"""What is said to lie ahead, and what the learner has called done."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from meno.ledger.learner_data.problems import MAX_TITLE_CHARS, MAX_TO_DO
from meno.ledger.records import Exchange, Problem
from meno.memory.wording.outcomes import NEGATED
from meno.search.parts import parts_of, sentences, shortened
from meno.search.subject import names_in, subject_terms

_AHEAD = re.compile(
    r"\b(?:next|left|remain\w*|to.?do|still (?:need|missing|to)|what now|plan|roadmap)\b", re.I
)
_ITEM = re.compile(r"(?:^[ \t]*[-*•]|(?:^|(?<=\s))\(?\d{1,2}[.)]) +", re.M)
_NEXT_STEP = re.compile(r"(?:next(?: time| step| up)?|after that|still to do|to ?do)[,:] (.+)", re.I)
_DONE = re.compile(
    r"\b(?:done|finished|(?:re)?wrote|written|added|implemented|fixed|did|made|works|working|completed?"
    r"|(?<=\bi )(?!tr[iy]|start|notic|ask|want|us|call|test)\w+ed|(?<=\w )now(?=[.!]*$))\b",
    re.I,
)
_NOT_DONE = re.compile(
    rf"\b(?:not|never|yet|will|ill|going to|gonna|need|how|should|almost|half|still|{NEGATED})\b|['’]ll\b|\?",
    re.I,
)
_CLAUSE_END = re.compile(
    r",? (?:but|so|now|and(?= it['’]?s )) |, (?:and )?(?=\w+ (?:\w+ )?(?:is|are|not|i)\b)|; "
)
_MOST_DONE = 5
# Too loose for one problem's list. They are shown only for a project, where most such talk is planning.
_INTENDS = re.compile(
    rf"\b(?:(?:not|{NEGATED}|dosnt) .{{0,40}}yet|have?n['’]?t|still (?:need|have|got|to|missing)|to-?do|wish ?list"
    r"|come back to|(?:i|also) want|next (?:time|up|is|i)|left (?:is|to do))\b",
    re.I,
)
_ADVISES = re.compile(
    r"\b(?:next|later|leaves|remain\w*|still (?:need|have|to)|(?:the|your) list|will (?:want|need)|after that"
    r"|first(?=[.,]|$))\b",
    re.I,
)
_PART_END = re.compile(r",? (?:and|then|plus) |, ")
_MOST_PLANS = 6


def done_in(message: str) -> list[str]:
    """The clauses in which the learner says that they have finished something."""
    clauses = (
        clause for sentence in sentences(parts_of(message).prose) for clause in _CLAUSE_END.split(sentence)
    )
    said = (clause for clause in clauses if _DONE.search(clause) and not _NOT_DONE.search(clause))
    return [shortened(c.strip(" ."), MAX_TITLE_CHARS) for c in said if subject_terms(_DONE.sub("", c))][
        :_MOST_DONE
    ]


def is_done(item: str, done: Iterable[str]) -> bool:
    names, words = set(names_in(item)), set(subject_terms(item))
    for clause in done:
        said = set(subject_terms(_DONE.sub("", clause)))
        if names & said or (len(shared := words & said) >= min(2, len(words), len(said)) and shared):
            return True
    return False


def _steps_in(exchange: Exchange) -> list[str]:
    """A list counts only if the learner asked what lies ahead, or the tutor says that it is that."""
    prose = parts_of(exchange.answer).prose
    lead, *items = _ITEM.split(prose)
    if len(items) > 1 and _AHEAD.search(f"{parts_of(exchange.question).prose[-200:]}\n{lead[-200:]}"):
        found = [sentences(item.partition("\n")[0])[0] for item in items if item.partition("\n")[0].strip()]
    else:
        found = [
            step[1]
            for sentence in sentences(prose)
            if (step := _NEXT_STEP.match(sentence)) and "?" not in step[1]
        ]
    return [shortened(step.strip(" ,.;"), MAX_TITLE_CHARS) for step in found if step.strip(" ,.;")]


def to_do_in(members: Sequence[Exchange]) -> tuple[str, ...]:
    items: list[str] = []
    for exchange in members:
        done = done_in(exchange.question) if items else []
        items = [*(item for item in items if not is_done(item, done)), *_steps_in(exchange)]
    return tuple(dict.fromkeys(items))[-MAX_TO_DO:]


def less_done(problem: Problem, others: Sequence[Problem]) -> Problem:
    """Without the steps that the learner has called done in a later problem."""
    done = [clause for other in others if other.updated_at > problem.updated_at for clause in other.done]
    return replace(problem, to_do=tuple(item for item in problem.to_do if not is_done(item, done)))


def tells_of_progress(prose: str) -> bool:
    return bool(done_in(prose) or _INTENDS.search(prose))


def _plans(text: str, sign: re.Pattern[str]) -> list[str]:
    said = (sentence.rstrip(".") for sentence in sentences(parts_of(text).prose) if "?" not in sentence)
    return [shortened(s, MAX_TITLE_CHARS) for s in said if sign.search(s) and subject_terms(sign.sub("", s))]


def plans_in(members: Sequence[Exchange]) -> tuple[str, ...]:
    """Whole sentences, of the learner or the tutor."""
    plans: list[str] = []
    for place, exchange in enumerate(members):
        done = done_in(exchange.question) if plans else []
        plans = [
            *filter(None, (without_done(plan, done) for plan in plans)),
            *_plans(exchange.question, _INTENDS),
        ]
        # In the answer to a bug, "next" and "first" are about the code.
        is_talk = place and not (exchange.kind == "error" or parts_of(exchange.question).code)
        if is_talk and "`" not in exchange.answer and not _steps_in(exchange):
            plans += _plans(exchange.answer, _ADVISES)
    return tuple(dict.fromkeys(plans))[-_MOST_PLANS:]


def without_done(plan: str, done: Sequence[str]) -> str:
    """One sentence may plan several things."""
    parts = _PART_END.split(plan)
    left = [part for part in parts if not is_done(part, done)]
    if left == parts:
        return plan
    return ", ".join(part for part in left if subject_terms(_INTENDS.sub("", part)))

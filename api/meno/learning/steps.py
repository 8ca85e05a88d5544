"""What is said to lie ahead, and what the learner has called done."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice

from meno.ledger.learner_data.problems import MAX_TITLE_CHARS, MAX_TO_DO
from meno.ledger.records import Exchange, Problem
from meno.memory.wording.asides import is_noted
from meno.memory.wording.outcomes import NEGATED, outcome_in
from meno.search.once import once
from meno.search.parts import parts_of, sentences, shortened
from meno.search.subject import names_in, subject_terms

_AHEAD = re.compile(
    r"\b(?:next|left|remain\w*|to.?do|still (?:need|missing|to)|what now|plan|roadmap)\b", re.I
)
_ITEM = re.compile(r"(?:^[ \t]*[-*•]|(?:^|(?<=\s))\(?\d{1,2}[.)]) +", re.M)
_NEXT_STEP = re.compile(r"(?:next(?: time| step| up)?|after that|still to do|to ?do)[,:] (.+)", re.I)
_DONE = re.compile(
    r"\b(?:done|finished|(?:re)?wrote|written|added|implemented|fixed|did|made|works|working|completed?"
    r"|(?<=\bi )(?!tr[iy]|notic|ask|want|us|call|test|skip|plan|open|print)\w+ed|(?<=\w )now(?=[.!]*$))\b"
    # To work on something, or to look at it, is not to finish it.
    r"(?! (?:on|at|into|about)\b)",
    re.I,
)
_NOT_DONE = re.compile(
    rf"\b(?:not|never|yet|will|ill|going to|gonna|need|how|should|almost|half|still|{NEGATED})\b|['’]ll\b|\?"
    r"|\b(?:if|nothing|start(?:ed|ing)?|(?:i['’]?m|i am) \w+ing|doing|on ?to)\b",
    re.I,
)
_CLAUSE_END = re.compile(
    r",? (?:but|so|now|and(?= it['’]?s )) |, (?:and )?(?=\w+ (?:\w+ )?(?:is|are|not|i)\b)|; "
)
# "I added dates but they dont save": what is said of it afterwards takes it back.
_TAKEN_BACK = re.compile(
    rf"(?: but (?:now )?(?:it|they)| (?:and|but) (?:now )?(?:it|they) (?:{NEGATED}|crash\w*|fails?|broke|breaks?))\b",
    re.I,
)
_MOST_DONE = 5
# Too loose for one problem's list. They are shown only for a project, where most such talk is planning.
_INTENDS = re.compile(
    rf"\b(?:(?:not|{NEGATED}|dosnt) .{{0,40}}yet|have?n['’]?t|still (?:need|have|got|to|missing)|to-?do"
    r"|to do(?=:)|wish ?list|come back to|(?:i|also) want|next (?:time|up|is|i)|left (?:is|to do))\b",
    re.I,
)
_ADVISES = re.compile(
    r"\b(?:next|later|leaves|remain\w*|still (?:need|have|to)|o(?:n|ff) (?:the|your) list|will (?:want|need)|after that"
    r"|first(?=[.,]|$))\b",
    re.I,
)
_PART_END = re.compile(r",? (?:and|then|plus) |, ")
_MOST_PLANS = 6
_OWN_LIST = re.compile(r"\b(?:to[ -]?do|left|wish ?list)(?: list)?: ?(?:[^,\n]{3,60}, ?){2}\w", re.I)
# "That can come next" does not say what.
_POINTS_BACK = re.compile(r"(?:that|this|it) (?:can|could|will|is|comes)\b", re.I)


def _standing_clauses(sentence: str) -> list[str]:
    before, *after = _TAKEN_BACK.split(sentence, maxsplit=1)
    if not after or outcome_in(sentence) == "solved":
        return _CLAUSE_END.split(sentence)
    return [*_CLAUSE_END.split(before)[:-1], *_CLAUSE_END.split(after[0])[1:]]


@once
def done_in(message: str) -> list[str]:
    """The clauses in which the learner says that they have finished something."""
    clauses = (
        clause for sentence in sentences(parts_of(message).prose) for clause in _standing_clauses(sentence)
    )
    said = (clause for clause in clauses if _DONE.search(clause) and not _NOT_DONE.search(clause))
    telling = (clause for clause in said if subject_terms(_DONE.sub("", clause)))
    return [shortened(clause.strip(" ."), MAX_TITLE_CHARS) for clause in islice(telling, _MOST_DONE)]


def _is_done(item: str, done: Iterable[str]) -> bool:
    names, words = set(names_in(item)), set(subject_terms(item))
    for clause in done:
        said = set(subject_terms(_DONE.sub("", clause)))
        if names & said or (len(shared := words & said) >= min(2, len(words), len(said)) and shared):
            return True
    return False


def left_of(items: Iterable[str], done: Sequence[str]) -> list[str]:
    """Each without its parts that are done. To name a step's function is to have done all of it."""
    if not done:
        return list(items)
    said = {term for clause in done for term in subject_terms(clause)}
    left = (_without_done(item, done) for item in items if said.isdisjoint(names_in(item)))
    return list(filter(None, left))


def done_elsewhere(problem: Problem) -> list[str]:
    """What may strike a step off another piece of work's list. One common word would be chance."""
    return [c for c in problem.done if names_in(c) or len(subject_terms(_DONE.sub("", c))) > 1]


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
        items = [*left_of(items, done), *_steps_in(exchange)]
    return tuple(dict.fromkeys(items))[-MAX_TO_DO:]


def less_done(problem: Problem, others: Sequence[Problem]) -> Problem:
    """Without the steps that the learner has called done in a later problem."""
    done = [clause for other in others if other.updated_at > problem.updated_at for clause in other.done]
    return replace(problem, to_do=tuple(left_of(problem.to_do, done)))


def tells_of_progress(prose: str) -> bool:
    return bool(done_in(prose) or _INTENDS.search(prose))


def lists_steps(message: str) -> bool:
    """The learner keeps a list of what is left, as nobody does for one exercise."""
    return bool(_OWN_LIST.search(parts_of(message).prose))


def _plans(text: str, sign: re.Pattern[str]) -> list[str]:
    said = (sentence.rstrip(".") for sentence in sentences(parts_of(text).prose) if "?" not in sentence)
    found = [s for s in said if sign.search(s) and not _POINTS_BACK.match(s)][-_MOST_PLANS:]
    # "We havent learned classes yet" is a note, which may be deleted or replaced.
    return [
        shortened(s, MAX_TITLE_CHARS) for s in found if subject_terms(sign.sub("", s)) and not is_noted(s)
    ]


def plans_in(members: Sequence[Exchange]) -> tuple[str, ...]:
    """Whole sentences, of the learner or the tutor."""
    plans: list[str] = []
    for place, exchange in enumerate(members):
        done = done_in(exchange.question) if plans else []
        plans = [
            *plans_left(plans, done),
            *_plans(exchange.question, _INTENDS),
        ]
        # In the answer to a bug, "next" and "first" are about the code.
        is_talk = place and not (exchange.kind == "error" or parts_of(exchange.question).code)
        if is_talk and "`" not in exchange.answer and not _steps_in(exchange):
            plans += _plans(exchange.answer, _ADVISES)
    return tuple(dict.fromkeys(plans))[-_MOST_PLANS:]


def plans_left(plans: Iterable[str], done: Sequence[str]) -> list[str]:
    return list(filter(None, (_without_done(plan, done) for plan in plans) if done else plans))


def _without_done(plan: str, done: Sequence[str]) -> str:
    """One sentence may plan several things."""
    parts = _PART_END.split(plan)
    left = [part for part in parts if not _is_done(part, done)]
    if left == parts:
        return plan
    return ", ".join(part for part in left if subject_terms(_INTENDS.sub("", part)))

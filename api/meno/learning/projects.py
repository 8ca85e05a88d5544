"""Longer pieces of work: which problems belong to one, and what is left of it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from meno.ledger.learner_data.problems import MAX_TITLE_CHARS, MAX_TO_DO
from meno.ledger.records import Exchange, Problem
from meno.memory.wording.outcomes import NEGATED
from meno.search.parts import parts_of, sentences, shortened
from meno.search.subject import names_in, subject_terms

_PROJECT = re.compile(r"\b(?:pro[jy]e[ck]?to?|progetto|проект\w*)\b", re.I)
_AHEAD = re.compile(
    r"\b(?:next|left|remain\w*|to.?do|still (?:need|missing|to)|what now|plan|roadmap)\b", re.I
)
_ITEM = re.compile(r"(?:^[ \t]*[-*•]|(?:^|(?<=\s))\(?\d{1,2}[.)]) +", re.M)
_NEXT_STEP = re.compile(r"(?:next(?: time| step| up)?|after that|still to do|to ?do)[,:] (.+)", re.I)
_DONE = re.compile(
    r"\b(?:done|finished|(?:re)?wrote|written|added|implemented|fixed|did|made|works|working|completed?)\b",
    re.I,
)
_NOT_DONE = re.compile(
    rf"\b(?:not|never|yet|will|ill|going|gonna|need|how|should|almost|half|{NEGATED})\b|['’]ll\b|\?", re.I
)
_CLAUSE_END = re.compile(r",? (?:but|so|now) |, (?:and )?(?=\w+ (?:\w+ )?(?:is|are|not|i)\b)|; ")
_DUE = re.compile(r"\b(?:due(?! to| dates?)|deadline) [^.,;!?\n]{2,30}", re.I)
_MOST_DONE = 5


@dataclass(frozen=True)
class Project:
    title: str
    # Latest first.
    problems: Sequence[Problem]
    to_do: Sequence[str]
    # The learner's words, latest first.
    done: Sequence[str]


def is_project(message: str) -> bool:
    parts = parts_of(message)
    return len(parts.files) > 1 or bool(_PROJECT.search(parts.prose))


def due_in(text: str) -> str:
    found = _DUE.search(parts_of(text).prose)
    return found[0].strip() if found else ""


def done_in(message: str) -> list[str]:
    """The clauses in which the learner says that they have finished something."""
    clauses = (
        clause for sentence in sentences(parts_of(message).prose) for clause in _CLAUSE_END.split(sentence)
    )
    said = (clause for clause in clauses if _DONE.search(clause) and not _NOT_DONE.search(clause))
    return [shortened(c.strip(" ."), MAX_TITLE_CHARS) for c in said if subject_terms(_DONE.sub("", c))][
        :_MOST_DONE
    ]


def _is_done(item: str, done: Iterable[str]) -> bool:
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
        items = [*(item for item in items if not _is_done(item, done)), *_steps_in(exchange)]
    return tuple(dict.fromkeys(items))[-MAX_TO_DO:]


def less_done(problem: Problem, others: Sequence[Problem]) -> Problem:
    """Without the steps that the learner has called done in a later problem."""
    done = [clause for other in others if other.updated_at > problem.updated_at for clause in other.done]
    return replace(problem, to_do=tuple(item for item in problem.to_do if not _is_done(item, done)))


def current_project(problems: Sequence[Problem]) -> Project | None:
    """`problems` are latest first. Earlier ones belong to the project if they share a word of their subject."""
    chain: list[Problem] = []
    words: set[str] = set()
    for problem in problems:
        if problem.project:
            own = set(subject_terms(_PROJECT.sub("", f"{problem.title}\n{problem.task}")))
            if not words or words & own:
                chain.append(problem)
                words |= own
    if not chain:
        return None
    to_do: list[str] = []
    done: list[str] = []
    for problem in reversed([p for p in problems if p.updated_at >= chain[-1].updated_at]):
        left = [item for item in to_do if not _is_done(item, problem.done)]
        if problem in chain or left != to_do:
            done[:0] = reversed(problem.done)
        to_do = [*left, *(problem.to_do if problem in chain else ())]
    title, due = chain[-1].title, next(filter(None, (due_in(problem.task) for problem in chain)), "")
    return Project(title if due in title else f"{title}; {due}", chain, list(dict.fromkeys(to_do)), done)

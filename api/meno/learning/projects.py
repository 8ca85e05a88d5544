"""Longer pieces of work: which problems belong to one, and what is left of it."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from meno.learning.grouping import asks
from meno.learning.steps import done_elsewhere, left_of, plans_left
from meno.ledger.records import Problem
from meno.search.parts import parts_of, sentences, shortened
from meno.search.subject import subject_terms
from meno.search.terms import terms

_PROJECT = re.compile(r"\b(?:pro[jy]e[ck]?to?|progetto|проект\w*)\b", re.I)
_OWN = re.compile(r"\b(?:my|our|this|i['’]?m|i am|we)\b", re.I)
_WORKS = (
    r"game|app|application|(?:web)?site|bot|dashboard|tool|tracker|portfolio|thesis|dissertation|coursework"
    r"|capstone|analysis"
)
_OWN_WORK = re.compile(
    rf"\b(?:my|our|(?:mak|build|writ|creat|do|cod)(?:e|ing)? an?|working on an?) (?:[\w-]+ ){{0,3}}(?:{_WORKS})\b",
    re.I,
)
_DUE = re.compile(r"\b(?:due(?! to| dates?)|deadline) [^.,;!?\n]{2,30}", re.I)
_DESCRIPTION_CHARS = 200
# A problem that is not called part of the work belongs to it with this many of its words.
_SHARED_WORDS = 2
# What was planned before so many sittings has been done or dropped, whether or not the learner said so.
_PLANS_LAST = 4
# Work that is never called a project is one once it has been taken up on this many days.
_DAYS_UNNAMED = 3


@dataclass(frozen=True)
class Project:
    title: str
    # Latest first.
    problems: Sequence[Problem]
    to_do: Sequence[str]
    # The learner's words, latest first.
    done: Sequence[str]


def names_a_work(words: str) -> bool:
    return bool(_PROJECT.search(words) or _OWN_WORK.search(words))


def is_project(message: str) -> bool:
    parts = parts_of(message)
    return len(parts.files) > 1 or names_a_work(parts.prose)


def due_in(text: str) -> str:
    found = _DUE.search(parts_of(text).prose)
    return found[0].strip() if found else ""


def _subject(problem: Problem) -> set[str]:
    return set(subject_terms(_PROJECT.sub("", f"{problem.title}\n{problem.task}")))


def _description(first: Problem) -> str:
    """The sentence in which the learner says what they are making, unless somebody has written a title."""
    if "title" in (*first.corrected, *first.reflected) or _PROJECT.search(first.title):
        return first.title
    prose = parts_of(first.task).prose
    said = filter(names_a_work, sentences(prose))
    return shortened(next(said, " ".join(prose.split()) or first.title), _DESCRIPTION_CHARS)


def title_of(chain: Sequence[Problem]) -> str:
    """`chain` is latest first."""
    title, due = _description(chain[-1]), next(filter(None, (due_in(p.task) for p in chain)), "")
    return title if due in title else f"{title}; {due}"


@dataclass
class _Chain:
    # Oldest first.
    problems: list[Problem]
    # The words that it was introduced with, and all that its problems have had.
    name: set[str]
    words: set[str]
    # Those of what was said to lie ahead, and in passing.
    planned: set[str]

    def takes(self, problem: Problem, said: set[str]) -> bool:
        if problem.project:
            return bool(said & self.words) or not _subject(problem)
        is_named = bool(said & self.name) or len(said & self.planned) >= _SHARED_WORDS
        return (
            is_named
            and problem.language == self.problems[-1].language
            and len(said & self.words) >= _SHARED_WORDS
        )

    @property
    def is_more_than_a_mention(self) -> bool:
        """A game that crashes may never be heard of again, and "what is a good project" is about none yet."""
        first = self.problems[0]
        prose = parts_of(first.task).prose
        is_anyones = _PROJECT.search(prose) and asks(prose) and not _OWN.search(prose)
        if len(self.problems) > 1:
            return True
        return not is_anyones and (bool(first.to_do or first.plans) or not _OWN_WORK.search(first.task))


def _chains(problems: Sequence[Problem], begins: Callable[[Problem], bool]) -> list[_Chain]:
    """The one that was last worked on comes first."""
    chains: list[_Chain] = []
    for problem in reversed(problems):
        if not (chains or begins(problem)):
            continue
        said = set(terms(f"{problem.title}\n{problem.task}"))
        if chain := next((chain for chain in chains if chain.takes(problem, said)), None):
            chains.remove(chain)
        elif begins(problem):
            chain = _Chain([], set(subject_terms(_PROJECT.sub("", _description(problem)))), set(), set())
        else:
            continue
        chain.problems.append(problem)
        chain.planned |= set(subject_terms("\n".join((*problem.to_do, *problem.plans, *problem.remarks))))
        chain.words |= _subject(problem) | chain.planned
        chains.insert(0, chain)
    return chains


def _is_own_undertaking(problem: Problem) -> bool:
    """The learner speaks of it as theirs, as no task sheet does, and of more than its bug."""
    return bool((problem.plans or problem.remarks) and _OWN.search(parts_of(problem.task).prose))


def _current_chain(problems: Sequence[Problem]) -> list[Problem]:
    """One that is called a project or the like, or else whatever the learner keeps coming back to."""
    for chain in _chains(problems, lambda problem: problem.project):
        if chain.is_more_than_a_mention:
            return chain.problems
    for chain in _chains(problems, _is_own_undertaking):
        if len({problem.created_at.date() for problem in chain.problems}) >= _DAYS_UNNAMED:
            return chain.problems
    return []


def _done_on(chain: Sequence[Problem], problem: Problem) -> Sequence[str]:
    return problem.done if problem in chain else done_elsewhere(problem)


def _plans(chain: Sequence[Problem], others: Sequence[Problem]) -> Iterator[str]:
    """The latest first, each without the parts that have been done since."""
    for problem in reversed(chain[-_PLANS_LAST:]):
        later = (other for other in others if other.updated_at > problem.updated_at)
        done = [clause for other in later for clause in _done_on(chain, other)]
        if "to_do" not in (*problem.corrected, *problem.reflected):
            yield from plans_left(problem.plans, done)


def current_project(problems: Sequence[Problem]) -> Project | None:
    """`problems` are latest first."""
    if not (chain := _current_chain(problems)):
        return None
    to_do: list[str] = []
    done: list[str] = []
    since = [problem for problem in reversed(problems) if problem.updated_at >= chain[0].updated_at]
    for problem in since:
        left = left_of(to_do, _done_on(chain, problem))
        if problem in chain or left != to_do:
            done[:0] = reversed(problem.done)
        to_do = [*left, *(problem.to_do if problem in chain else ())]
    left = list(dict.fromkeys([*to_do, *_plans(chain, since)]))
    return Project(title_of(chain[::-1]), chain[::-1], left, done)

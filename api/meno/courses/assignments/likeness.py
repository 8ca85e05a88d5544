"""How strongly a message shows that it is about one assignment. Pure: the embedding's cosine is an argument."""

import builtins
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, Self

from meno.search.parts import parts_of
from meno.search.subject import defined_in, subject_terms
from meno.search.terms import fold, is_name, terms

# A message with this much evidence is about the assignment. The weights below were set on the `tune` courses of
# benchmarks/data/assignment_messages.toml.
ENOUGH = 1.0
_COSINE_FROM, _PER_COSINE = 0.2, 1.6
# By the number of its own words that the message has. One is often chance, and two seldom are.
_FOR_WORDS = (0, 0.15, 0.92, 1.0, 1.1)
_OWN_NAME, _PLAIN_NAME, _NAME_AS_A_WORD = 1.5, 0.6, 0.46
_TITLE, _COURSEWORK = 0.4, 0.4
# So many words in a row, leaving out the likes of "the", are a quotation.
_QUOTED_WORDS = 6
# A shorter word is one slip away from too many others.
_SPELT_CHARS, _SPELT_ALIKE = 4, 0.8
_KIND_CHARS, _KIND_ALIKE = 6, 0.85
_TASK_CHARS, _SPELT_WORDS = 6000, 60

_WORK = {
    "lab": "lab labs practical",
    "set": "assignment homework hw hwk hmwk coursework pset ps set sheet worksheet",
    "project": "project",
    "exercise": "exercise ex",
    "part": "q qn question problem task part",
}
_KIND_OF = {word: kind for kind, words in _WORK.items() for word in words.split()}
_SPELT_NUMBERS = "zero one two three four five six seven eight nine ten".split()  # noqa: SIM905
_NUMBERED = re.compile(
    rf"(?<![^\W\d])([^\W\d_]+)(?:[ #._-]{{0,2}}(\d{{1,3}})(?!\d)| ({'|'.join(_SPELT_NUMBERS)})\b)"
)
_CALLED = re.compile(r"(?<![\w.])([^\W\d]\w*)\(")
_COURSEWORK_TERMS = frozenset(terms(f"{_WORK['lab']} assignment homework hw coursework pset worksheet"))


def _kind_of(word: str) -> str:
    """Even if it is misspelt, as in "assigment 4"."""
    is_long = len(word) >= _KIND_CHARS
    meant = get_close_matches(word, _KIND_OF, 1, _KIND_ALIKE) if is_long else [word]
    return _KIND_OF.get(meant[0], word) if meant else word


def _numbers_in(text: str) -> list[tuple[str, int]]:
    """`Lab 2, Q1` gives ("lab", 2) and ("part", 1)."""
    return [
        (_kind_of(word), int(digits) if digits else _SPELT_NUMBERS.index(spelt))
        for word, digits, spelt in _NUMBERED.findall(fold(text).casefold())
    ]


def _runs_in(words: Sequence[str]) -> set[tuple[str, ...]]:
    return set(zip(*(words[start:] for start in range(_QUOTED_WORDS)), strict=False))


def _own_words(text: str) -> list[str]:
    return [term for term in subject_terms(text) if not is_name(term)]


def _flat(name: str) -> str:
    return name.replace("_", "").casefold()


@dataclass(frozen=True)
class Task:
    """What tells an assignment."""

    # Such as "lab 2" and "question 1", from its title.
    numbers: Sequence[tuple[str, int]]
    title: frozenset[str]
    # Of the functions and classes that it asks for.
    names: Sequence[str]
    words: frozenset[str]
    runs: set[tuple[str, ...]]

    @classmethod
    def of(cls, sheet: Mapping[str, Any], concept_words: frozenset[str]) -> Self:
        """`concept_words` name what is taught, such as recursion, and so tell no task from a general question."""
        title, story = sheet["title"], sheet["story"][:_TASK_CHARS]
        calls = _CALLED.findall("\n".join(case["call"] for case in sheet["tests"]))
        asked_for = [name for name in calls if name in story and not hasattr(builtins, name)]
        general = concept_words | _COURSEWORK_TERMS
        # "Lab 2" says nothing of the task, but "Recursion 2" does.
        unnumbered = _NUMBERED.sub(lambda found: " " if found[1] in _KIND_OF else found[1], title.casefold())
        return cls(
            numbers=_numbers_in(title),
            title=frozenset(terms(unnumbered)) - _COURSEWORK_TERMS,
            names=list(dict.fromkeys((*defined_in(sheet["starter"]), *asked_for))),
            words=frozenset(_own_words(f"{unnumbered}\n{story}")) - general,
            runs=_runs_in(terms(story)) | _runs_in(terms(sheet["starter"][:_TASK_CHARS])),
        )


@dataclass(frozen=True)
class Said:
    """A message, read once for all of a course's assignments."""

    numbers: Sequence[tuple[str, int]]
    terms: frozenset[str]
    # All of its words, and those that it defines or calls, without case or underscores.
    spellings: frozenset[str]
    names: frozenset[str]
    words: Sequence[str]
    runs: set[tuple[str, ...]]

    @classmethod
    def of(cls, message: str) -> Self:
        every = terms(message)
        return cls(
            numbers=_numbers_in(parts_of(message).prose),
            terms=frozenset(every),
            spellings=frozenset(re.findall(r"\w+", _flat(message))),
            names=frozenset(map(_flat, (*defined_in(message), *_CALLED.findall(message)))),
            words=_own_words(message),
            runs=_runs_in(every),
        )


def _by_number(task: Task, said: Said) -> float:
    """`lab 2` names every question of lab 2, and `lab 2 q1` names one of them more strongly."""
    if not task.numbers:
        return 0
    kind, number = task.numbers[0]
    # Whatever the instructor calls it, learners call it homework.
    if (kind, number) not in said.numbers and ("set", number) not in said.numbers:
        return 0
    # "Week 3" or "question 2" may as well be in the notes.
    return (ENOUGH if kind in _WORK and kind != "part" else _COURSEWORK) + sum(
        part in said.numbers for part in task.numbers[1:]
    )


def _by_name(task: Task, said: Said, shared: set[str]) -> float:
    """Anyone may call a function `total`, but not `total_with_tip`."""
    if any(_flat(name) in said.spellings for name in task.names if any(map(is_name, terms(name)))):
        return _OWN_NAME
    plain = [name for name in task.names if name != "main"]
    if any(_flat(name) in said.names for name in plain):
        return _PLAIN_NAME
    return _NAME_AS_A_WORD * any(shared.intersection(terms(name)) for name in plain if len(terms(name)) == 1)


def _shared_words(task: Task, said: Said) -> set[str]:
    shared = set(task.words.intersection(said.words))
    for word in said.words[:_SPELT_WORDS]:
        if word not in shared and len(word) >= _SPELT_CHARS:
            alike = [other for other in task.words if other[0] == word[0]]
            shared.update(get_close_matches(word, alike, 1, _SPELT_ALIKE))
    return shared


def evidence(task: Task, said: Said, cosine: float) -> float:
    shared = _shared_words(task, said)
    # A long program shares a few words with any task.
    share = min(1.0, 2 * len(shared) / max(1, min(len(said.words), len(task.words))))
    has_title = bool(task.title) and task.title <= said.terms | shared
    is_coursework = not said.terms.isdisjoint(_COURSEWORK_TERMS)
    quoted = len(task.runs & said.runs)
    return (
        _by_number(task, said)
        + _by_name(task, said, shared)
        + (ENOUGH + quoted / len(task.runs) if quoted else 0)
        + _PER_COSINE * max(0, cosine - _COSINE_FROM)
        + _FOR_WORDS[min(len(_FOR_WORDS) - 1, len(shared) + bool(shared and is_coursework))] * share
        + _TITLE * min(2, len(task.title)) * (has_title and (is_coursework or bool(task.title & task.words)))
        + _COURSEWORK * is_coursework
    )

"""Whether a turn in a course is about an open assignment: it says so, or it carries on a turn that did."""

import re
import tomllib
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from meno.courses.assignments.matching import match
from meno.learning.grouping import is_program, is_question, is_vague, problem_continued
from meno.ledger.queries import course_replies
from meno.ledger.records import Exchange, Vectors
from meno.memory.system import Memory
from meno.memory.wording.questions import points_back, search_text
from meno.practice.assigned import Assignment
from meno.search.embedding import Embedder, vector_of
from meno.search.parts import parts_of
from meno.search.subject import content_terms, foreign_stop_words, subject_terms
from meno.search.terms import terms
from meno.tutor.context import Ask, TurnContext

# So many incognito turns are matched again, each at the cost of an embedding.
_INCOGNITO_TURNS = 12
_EXAMPLES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
_WISH = re.compile(
    r"\b(?:please|pl[sz]|code|program|examples?|differen\w+|unrelated|i (?:need|want)|(?:show|give|teach|tell) me)\b",
    re.I,
)
# "Do I need a dictionary?" and "recursion?" answer the tutor's question with a guess.
_GUESS = re.compile(
    r"(?:(?:ok|so|and|oh|wait),? )?(?:(?:do|should|can|could) (?:i|we)|is it|maybe)\b|(?:\S+ )?\S+ ?\?$", re.I
)


@cache
def _example_vectors(embed: Callable[[Sequence[str]], Vectors]) -> tuple[Vectors, Vectors]:
    return embed(_EXAMPLES["carrying_on"]), embed(_EXAMPLES["other_subjects"])


def _asks_for_something_else(embedder: Embedder, draft: Exchange) -> bool:
    said = draft.question.strip()
    is_request = (is_question(said) or _WISH.search(said)) and not _GUESS.match(said)
    # In another language, a plea cannot be told from a subject.
    if not (is_request and content_terms(said)) or (
        foreign_stop_words(said) is not None and not draft.topics
    ):
        return False
    carrying_on, other_subjects = _example_vectors(embedder.embed)
    vector = vector_of(embedder, search_text(said))
    return bool((other_subjects @ vector).max() > (carrying_on @ vector).max())


def changes_subject(
    memory: Memory, draft: Exchange, assignment: Assignment, so_far: Sequence[Exchange]
) -> bool:
    """It takes a program or a request of its own. A plea, an excuse or an answer to the tutor is neither."""
    parts, task = parts_of(draft.question), f"{assignment.title}\n{assignment.story}"
    if is_program(parts):
        # An attempt at the assignment may have any names, or none that say anything.
        own = set(subject_terms(parts.code))
        if not own or not own.isdisjoint(terms(task)):
            return False
    elif not _asks_for_something_else(memory.embedder, draft):
        return False
    elif not (parts.code or draft.mistake or points_back(parts.prose)):
        met = terms("\n".join((task, *(f"{turn.question}\n{turn.answer}" for turn in so_far))))
        if set(content_terms(draft.question)).isdisjoint(met):
            return True
    return problem_continued(memory.embedder, draft, so_far) is None


def _stored(memory: Memory, learner: str, context: TurnContext) -> tuple[Assignment | None, list[Exchange]]:
    """The assignment of the last turn, and the turns about it since the subject last changed."""
    with memory.ledger.read() as connection:
        about = course_replies.assignments_of(connection, learner, [turn.id for turn in context.history])
    last = about.get(context.history[-1].id)
    so_far = [turn for turn in context.history if about.get(turn.id) == last]
    return next((one for one in context.open_assignments if one.id == last), None), so_far


def _incognito(
    memory: Memory, course_id: str, context: TurnContext
) -> tuple[Assignment | None, list[Exchange]]:
    """The same, from turns that come back as bare text."""
    turns = context.history[-_INCOGNITO_TURNS:]
    for place in reversed(range(len(turns))):
        if found := match(memory, course_id, turns[place].question, context.now):
            so_far = [memory.store.described(replace(turn, answer="")) for turn in turns[place:]]
            said = [
                replace(turn, answer=bare.answer) for turn, bare in zip(so_far, turns[place:], strict=True)
            ]
            has_left = any(changes_subject(memory, so_far[n], found, said[:n]) for n in range(1, len(said)))
            return (None, []) if has_left else (found, said)
    return None, []


def _regenerated(memory: Memory, learner: str, ask: Ask, context: TurnContext) -> Assignment | None:
    """A hint stays one, even if the turn that named its assignment has been deleted."""
    if not ask.replaces or memory.store.get(learner, ask.replaces).question != ask.message:
        return None
    with memory.ledger.read() as connection:
        about = course_replies.assignments_of(connection, learner, [ask.replaces]).values()
    return next((one for one in context.open_assignments if one.id in about), None)


def assignment_for(
    memory: Memory, learner: str, ask: Ask, context: TurnContext
) -> tuple[Assignment | None, Exchange]:
    """And the draft, filed with the turns that it shares the assignment with, and apart from any others."""
    draft, course_id = context.draft, context.course_id
    if not (course_id and context.open_assignments):
        return None, draft
    found = match(memory, course_id, draft.question, context.now) or _regenerated(
        memory, learner, ask, context
    )
    if not context.history or (found and ask.incognito):
        return found, draft
    last, so_far = (
        _incognito(memory, course_id, context) if ask.incognito else _stored(memory, learner, context)
    )
    if last is None:
        # "I need help" leads up to it, and so does a hint. An answer on another subject does not.
        before = [turn for turn in context.history if turn.problem == draft.problem_id]
        is_apart = found and not all(is_vague(turn) or turn.is_strict for turn in before)
        return found, replace(draft, problem_id=None) if is_apart else draft
    if found.id != last.id if found else changes_subject(memory, draft, last, so_far):
        is_filed_with_it = draft.problem_id == so_far[-1].problem
        return found, replace(draft, problem_id=None) if is_filed_with_it else draft
    return last, draft if ask.incognito else replace(draft, problem_id=so_far[-1].problem)

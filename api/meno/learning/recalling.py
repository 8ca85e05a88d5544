"""Chooses what a chat recalls: a few problems, each for a reason.

The thresholds were chosen on the tuning part of `benchmarks/dialogues`.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from meno.learning.grouping import is_vague
from meno.learning.projects import done_in
from meno.ledger.queries import problems
from meno.ledger.queries.filters import Filter
from meno.ledger.records import Exchange, Problem
from meno.memory.recall.search import Query, Recalled
from meno.memory.system import Memory
from meno.memory.wording.mistakes import same_mistake
from meno.memory.wording.questions import asks_about_the_past, search_text
from meno.search.parts import FILE_NAME, parts_of
from meno.search.subject import defined_in, names_in, subject_terms

MOST = 5
_CANDIDATES = 15
# For a program or a long task: the share of its subject's words that a memory holds, and their cosine.
_SAME_SUBJECT, _SAME_SUBJECT_COSINE = 0.3, 0.35
# For a question in words: the cosine, plus this much of that share, must reach the floor.
_SUBJECT_WEIGHT, _QUESTION_FLOOR = 0.5, 0.55
# A memory this far behind the best one is about something else.
_BEHIND = 0.25
_LONG_TASK_TERMS = 12


@dataclass(frozen=True)
class Account:
    """One recalled problem: its exchange that matched best, and the rest of its story."""

    found: Recalled
    problem: Problem | None = None


def _is_alike(found: Recalled, draft: Exchange) -> bool:
    if {"name", "time"} & {*found.reasons}:
        return True
    subject = subject_terms(draft.question)
    if parts_of(draft.question).code or len(subject) > _LONG_TASK_TERMS:
        return found.overlap >= _SAME_SUBJECT and found.similarity >= _SAME_SUBJECT_COSINE
    # "What is a list?" has only common words, and they are its subject.
    return not subject or found.similarity + _SUBJECT_WEIGHT * found.overlap >= _QUESTION_FLOOR


def _has_same_mistake(found: Recalled, draft: Exchange) -> bool:
    return bool(
        draft.mistake and found.exchange.mistake and same_mistake(draft.mistake, found.exchange.mistake)
    )


def _for_a_task(candidates: Sequence[Recalled], draft: Exchange) -> list[Recalled]:
    alike = [found for found in candidates if _is_alike(found, draft)]
    best = alike[0].score if alike else 0
    close = [found for found in alike if best - found.score < _BEHIND or {"name", "time"} & {*found.reasons}]
    return close or [found for found in candidates if _has_same_mistake(found, draft)][:1]


def _for_a_follow_up(
    candidates: Sequence[Recalled], draft: Exchange, so_far: Sequence[Exchange]
) -> list[Recalled]:
    """What the problem has drawn on stays in view. Another problem needs a new error, or a new name."""
    kept = {source.id for turn in so_far for source in turn.sources}
    is_new_error = not any(same_mistake(draft.mistake or "", turn.mistake) for turn in so_far if turn.mistake)
    same_error = [found for found in candidates if is_new_error and _has_same_mistake(found, draft)][:1]
    return [
        found
        for found in candidates
        if found.exchange.id in kept
        or found.exchange.problem == draft.problem
        or "name" in found.reasons
        or found in same_error
    ]


def _latest_versions(chosen: Sequence[Recalled], draft: Exchange) -> list[Recalled]:
    """A file or function is meant as it is now: its latest mention leads, and an older copy goes."""
    named = {*FILE_NAME.findall(draft.question), *re.findall(r"\w+", draft.question[:500])}
    shown: set[str] = set()
    latest = []
    for found in sorted(
        (f for f in chosen if "name" in f.reasons), key=lambda f: f.exchange.created_at, reverse=True
    ):
        parts = parts_of(found.exchange.question)
        holds = named & {*parts.files} or named & {*defined_in(parts.code)}
        if not holds or holds - shown:
            latest.append(found)
        rewritten = " ".join(done_in(found.exchange.question))
        shown |= holds | {name for name in named if name.partition(".")[0] in rewritten}
    return [*latest, *(found for found in chosen if "name" not in found.reasons)]


def recall_for(
    memory: Memory,
    learner: str,
    draft: Exchange,
    history: Sequence[Exchange],
    exclude_ids: Sequence[str],
    now: datetime,
) -> list[Account]:
    """`draft` has its `problem_id` already. `now` is in the learner's time zone."""
    so_far = [turn for turn in history if turn.problem == draft.problem]
    looks_back = asks_about_the_past(draft.question, now)
    is_follow_up = not (looks_back or all(map(is_vague, so_far)))
    names = names_in(draft.question)
    query = Query(
        text=draft.question,
        limit=_CANDIDATES,
        filter=Filter(agent_type=draft.agent_type, language=draft.language),
        floor=True,
        exclude_ids=exclude_ids,
        names=names,
        now=now,
    )
    if so_far and (is_follow_up or not subject_terms(draft.question)) and draft.kind != "small_talk":
        task = next((turn for turn in so_far if not is_vague(turn)), so_far[0])
        met = set(names_in("\n".join(f"{turn.question}\n{turn.answer}" for turn in so_far)))
        query = replace(
            query,
            about=search_text(task.question),
            names=[name for name in names if name not in met],
            keep_ids=[source.id for turn in so_far for source in turn.sources] if is_follow_up else (),
        )
    candidates = memory.recall.search(learner, query)
    chosen = _for_a_follow_up(candidates, draft, so_far) if is_follow_up else _for_a_task(candidates, draft)
    by_problem: dict[str, Recalled] = {}
    for found in _latest_versions(chosen, draft):
        by_problem.setdefault(found.exchange.problem, found)
    with memory.ledger.read() as connection:
        summaries = problems.by_ids(connection, learner, list(by_problem))
    summaries.pop(draft.problem, None)
    return [Account(found, summaries.get(name)) for name, found in list(by_problem.items())[:MOST]]

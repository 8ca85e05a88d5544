"""Chooses what a chat recalls: a few problems, each for a reason."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from meno.learning.grouping import is_vague
from meno.learning.likeness import Likeness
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
# So that a task which is only described, in other words, is among them.
_LOWERED_BY = 0.15
# A memory whose score is this far behind the best one's is about something else.
_BEHIND = 0.25


@dataclass(frozen=True)
class Account:
    """One recalled problem: its exchange that matched best, and the rest of its story."""

    found: Recalled
    problem: Problem | None = None


def _has_same_mistake(found: Recalled, draft: Exchange) -> bool:
    return bool(
        draft.mistake and found.exchange.mistake and same_mistake(draft.mistake, found.exchange.mistake)
    )


def _is_asked_for(found: Recalled) -> bool:
    """By its name, or by its time and nothing else."""
    return "name" in found.reasons or found.reasons == ("time",)


def _for_a_task(
    candidates: Sequence[Recalled], draft: Exchange, summaries: Mapping[str, Problem]
) -> list[Recalled]:
    likeness = Likeness(draft)
    if parts_of(draft.question).code:
        # "We started classes this week", above a program, asks nothing about this week.
        candidates = [found for found in candidates if found.reasons != ("time",)]
    alike = [
        f
        for f in candidates
        if _is_asked_for(f)
        or likeness.holds_for(f, summaries.get(f.exchange.problem), is_best=f is candidates[0])
    ]
    best = alike[0].score if alike else 0
    close = [found for found in alike if best - found.score < _BEHIND or _is_asked_for(found)]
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
    replaced: set[str] = set()
    current = []
    for found in sorted(chosen, key=lambda found: found.exchange.created_at, reverse=True):
        parts = parts_of(found.exchange.question)
        holds = named & {*parts.files} or {*parts.files} or named & {*defined_in(parts.code)}
        if (
            not holds
            or holds - replaced
            or "time" in found.reasons
            or not any("name" in f.reasons for f in chosen)
        ):
            current.append(found)
        rewritten = re.findall(r"\w+", " ".join(done_in(found.exchange.question)))
        replaced |= holds | {name for name in named if "." in name and name.partition(".")[0] in rewritten}
    by_name = [found for found in current if "name" in found.reasons]
    return [*by_name, *(found for found in chosen if found in current and found not in by_name)]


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
        floor_lowered_by=_LOWERED_BY,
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
    with memory.ledger.read() as connection:
        summaries = problems.by_ids(connection, learner, [found.exchange.problem for found in candidates])
    chosen = (
        _for_a_follow_up(candidates, draft, so_far)
        if is_follow_up
        else _for_a_task(candidates, draft, summaries)
    )
    by_problem: dict[str, Recalled] = {}
    for found in _latest_versions(chosen, draft):
        by_problem.setdefault(found.exchange.problem, found)
    summaries.pop(draft.problem, None)
    return [Account(found, summaries.get(name)) for name, found in list(by_problem.items())[:MOST]]

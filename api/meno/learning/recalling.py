"""Chooses what a chat recalls: a few problems, each for a reason."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from meno.learning.grouping import is_program, is_vague, task_of
from meno.learning.likeness import Likeness
from meno.learning.steps import done_in
from meno.ledger.queries import exchanges, problems
from meno.ledger.queries.filters import Filter
from meno.ledger.records import Exchange, Problem
from meno.memory.recall.ranking import duplicate_key
from meno.memory.recall.search import Query, Recalled
from meno.memory.system import Memory
from meno.memory.wording.mistakes import same_mistake, with_errors_spelt
from meno.memory.wording.questions import asks_about_the_past, may_look_back, refers_back, search_text
from meno.search.parts import FILE_NAME, parts_of
from meno.search.subject import defined_in, names_in, subject_terms
from meno.search.terms import is_name

MOST = 5
_CANDIDATES = 20
# So that a task which is only described, in other words, is among them.
_LOWERED_BY, _LOWERED_FOR_A_RETURN = 0.15, 0.3
# A memory whose score is this far behind the best one's is about something else.
_BEHIND = 0.25
_MOST_STORIES, _STORY_TURNS = 3, 12


@dataclass(frozen=True)
class Account:
    """One recalled problem: its exchange that matched best, and the rest of its story."""

    found: Recalled
    problem: Problem | None = None
    # All of its turns, if the learner asks how it went.
    story: Sequence[Exchange] = ()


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
    alike: list[Recalled] = []
    for found in candidates:
        is_near = not alike or alike[0].score - found.score < _BEHIND
        problem = summaries.get(found.exchange.problem)
        rivals = [other for other in candidates if other.exchange.problem != found.exchange.problem]
        if _is_asked_for(found) or (is_near and likeness.holds_for(found, problem, rivals)):
            alike.append(found)
    return alike or [found for found in candidates if _has_same_mistake(found, draft)][:1]


def _is_new_error(draft: Exchange, so_far: Sequence[Exchange]) -> bool:
    met = (turn.mistake for turn in so_far if turn.mistake)
    return draft.mistake is not None and not any(same_mistake(draft.mistake, earlier) for earlier in met)


def _only_keeps(
    memory: Memory, learner: str, draft: Exchange, so_far: Sequence[Exchange], query: Query
) -> bool:
    """Most follow-ups give `_for_a_follow_up` no reason to choose anything new, so they are not embedded."""
    if query.names or _is_new_error(draft, so_far):
        return False
    with memory.ledger.read() as connection:
        own = problems.member_keys(connection, learner, draft.problem)
        return set(own) <= set(exchanges.keys_of(connection, learner, query.exclude_ids))


def _for_a_follow_up(
    candidates: Sequence[Recalled], draft: Exchange, so_far: Sequence[Exchange]
) -> list[Recalled]:
    """What the problem has drawn on stays in view. Another problem needs a new error, or a new name."""
    kept = {source.id for turn in so_far for source in turn.sources}
    is_new_error = _is_new_error(draft, so_far)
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
    if not any("name" in found.reasons for found in chosen):
        return list(chosen)
    named = {*FILE_NAME.findall(draft.question), *re.findall(r"\w+", draft.question[:500])}
    replaced: set[str] = set()
    current = []
    for found in sorted(chosen, key=lambda found: found.exchange.created_at, reverse=True):
        parts = parts_of(found.exchange.question)
        holds = named & {*parts.files} or {*parts.files} or named & {*defined_in(parts.code)}
        if not holds or holds - replaced:
            current.append(found)
        rewritten = re.findall(r"\w+", " ".join(done_in(found.exchange.question)))
        replaced |= holds | {name for name in named if "." in name and name.partition(".")[0] in rewritten}
    by_name = [found for found in current if "name" in found.reasons]
    return [*by_name, *(found for found in chosen if found in current and found not in by_name)]


def _with_name_checked(found: Recalled, draft: Exchange, names: Sequence[str]) -> Recalled:
    """A function called `search` is not named by "binary search". A file is spoken of without its ending."""
    if "name" not in found.reasons or FILE_NAME.search(draft.question) or any(map(is_name, names)):
        return found
    if not set(names).isdisjoint(names_in(found.exchange.question)):
        return found
    return replace(found, reasons=tuple(reason for reason in found.reasons if reason != "name") or ("words",))


def _one_for_each_problem(chosen: Sequence[Recalled]) -> list[Recalled]:
    """The same question, asked five times, is five problems and takes one slot too."""
    slots: dict[str, Recalled] = {}
    seen = set()
    for found in chosen:
        if found.exchange.problem not in slots and len(slots) < MOST:
            wording = duplicate_key(found.exchange, with_answer=found.reasons == ("time",))
            if wording not in seen:
                seen.add(wording)
                slots[found.exchange.problem] = found
    return list(slots.values())


def _following_up(query: Query, so_far: Sequence[Exchange]) -> Query:
    """It is searched with its problem. Names that the problem already has are no news."""
    met = (
        {name for turn in so_far for name in names_in(f"{turn.question}\n{turn.answer}")}
        if query.names
        else ()
    )
    task = task_of(so_far)
    return replace(
        query,
        about=search_text(task.question),
        about_id=task.id,
        names=[name for name in query.names or () if name not in met],
        keep_ids=[source.id for turn in so_far for source in turn.sources],
    )


def _with_stories(memory: Memory, learner: str, accounts: list[Account]) -> list[Account]:
    """One problem may have had several bugs, and no summary can tell which of them is meant."""
    with memory.ledger.read() as connection:
        for place, account in enumerate(accounts[:_MOST_STORIES]):
            problem = account.problem
            if problem and 1 < problem.turns <= _STORY_TURNS and not problem.corrected.keys() - {"outcome"}:
                matched = account.found.exchange
                story = [
                    turn
                    for turn in problems.members(connection, learner, problem.id)
                    if (turn.agent_type, turn.language) == (matched.agent_type, matched.language)
                    and turn.helpful is not False
                ]
                # A file or function that is named is meant as it is now.
                versions = sum(is_program(parts_of(turn.question)) for turn in story)
                if versions < 2 or "name" not in account.found.reasons:
                    accounts[place] = replace(account, story=story)
    return accounts


def recall_for(
    memory: Memory,
    learner: str,
    draft: Exchange,
    history: Sequence[Exchange],
    exclude_ids: Sequence[str],
    now: datetime,
) -> list[Account]:
    """`draft` has its `problem_id` already. `now` is in the learner's time zone."""
    draft = replace(draft, question=with_errors_spelt(draft.question))
    so_far = [turn for turn in history if turn.problem == draft.problem]
    brings_the_task = all(map(is_vague, so_far)) and not (so_far and is_vague(draft))
    looks_back = asks_about_the_past(draft.question, now)
    asks_how_it_went = brings_the_task and may_look_back(draft.question)
    comes_back = asks_how_it_went or (brings_the_task and refers_back(parts_of(draft.question).prose))
    query = Query(
        text=draft.question,
        limit=_CANDIDATES,
        filter=Filter(agent_type=draft.agent_type, language=draft.language),
        floor=True,
        floor_lowered_by=_LOWERED_FOR_A_RETURN if comes_back else _LOWERED_BY,
        distinct=False,
        exclude_ids=exclude_ids,
        names=names_in(draft.question),
        now=now,
    )
    # "Like last time?" asks about the past, but only its problem says about what.
    if not brings_the_task and not (looks_back and subject_terms(draft.question)):
        query = _following_up(query, so_far)
        if not looks_back and _only_keeps(memory, learner, draft, so_far, query):
            if set(query.keep_ids) <= set(exclude_ids):
                return []
            query = replace(query, only_about=True)
    candidates = [
        _with_name_checked(f, draft, query.names or ()) for f in memory.recall.search(learner, query)
    ]
    with memory.ledger.read() as connection:
        summaries = problems.by_ids(connection, learner, [found.exchange.problem for found in candidates])
    if brings_the_task or looks_back:
        chosen = _for_a_task(candidates, draft, summaries)
    else:
        chosen = _for_a_follow_up(candidates, draft, so_far)
    summaries.pop(draft.problem, None)
    slots = _one_for_each_problem(_latest_versions(chosen, draft))
    accounts = [Account(found, summaries.get(found.exchange.problem)) for found in slots]
    return _with_stories(memory, learner, accounts) if asks_how_it_went else accounts

"""Files exchanges under problems, and keeps each problem's summary in step with its exchanges.

Every change to an exchange queues it in the same transaction. Whoever needs problems empties the learner's
queue first, and a background job empties everyone's, so filing resumes wherever it was cut short.
"""

import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from sqlalchemy import ColumnElement, Connection

from meno.core.errors import StorageError
from meno.core.fields import now
from meno.learning.grouping import TURNS_READ, problem_continued
from meno.learning.summaries import extract, overlaid
from meno.ledger.queries import conversations, exchanges, paging, problems, unfiled, unreflected
from meno.ledger.queries.conversations import title_from
from meno.ledger.records import Exchange, Problem
from meno.memory.system import Memory
from meno.memory.wording.traits import mistake_of
from meno.search.once import reusing_results

log = logging.getLogger(__name__)

# About a third of a second's work, which is what a request may be kept waiting.
BATCH = 50

# The exchanges of some problems, by the problem's id.
_Members = Mapping[str, list[Exchange]]


@reusing_results()
def _grouped(memory: Memory, learner: str, waiting: Mapping[int, Exchange]) -> list[Exchange]:
    """For exchanges that were imported, or stored before problems had summaries."""
    decided: dict[str, Exchange] = {}
    stored = partial(memory.recall.stored_vector, learner)
    for key, exchange in sorted(waiting.items(), key=lambda item: (item[1].created_at, item[0])):
        exchange = replace(exchange, mistake=mistake_of(exchange) if exchange.kind == "error" else None)
        if exchange.problem_id is None and exchange.conversation_id:
            with memory.ledger.read() as connection:
                cursor = paging.cursor_at(key, exchange)
                before = conversations.turns(
                    connection, learner, exchange.conversation_id, TURNS_READ, cursor
                )
            history = [_with_root(decided.get(turn.id, turn), decided) for turn in reversed(before.exchanges)]
            exchange = replace(
                exchange, problem_id=problem_continued(memory.embedder, exchange, history, stored)
            )
        decided[exchange.id] = exchange
    return list(decided.values())


def _with_root(turn: Exchange, decided: Mapping[str, Exchange]) -> Exchange:
    opener = decided.get(turn.problem_id or "")
    return replace(turn, problem_id=opener.problem) if opener else turn


def _rooted(connection: Connection, learner: str, problem_id: str) -> str | None:
    """Makes a problem's id that of its first exchange, if that was deleted or has joined another problem."""
    opener = exchanges.by_ids(connection, learner, [problem_id]).get(problem_id)
    if opener and opener.problem_id is None:
        return problem_id
    if opener and opener.problem != problem_id:
        problems.remove(connection, learner, problem_id)
        exchanges.rename_problem(connection, learner, problem_id, opener.problem)
        return _rooted(connection, learner, opener.problem)
    if (first := opener or next(iter(problems.members(connection, learner, problem_id)), None)) is None:
        return None
    problems.rename(connection, learner, problem_id, first.id)
    exchanges.refile(connection, learner, first.id, problem_id=None)
    return first.id


def _reflect_now(connection: Connection, learner: str, before: Problem, last: Exchange) -> None:
    """It has just been solved. If a model read it while it was open, it reads it again for the fix."""
    said = before.reflected
    # Only a chat has a request id: imported history is never reflected on unasked.
    if said and last.request_id and "fix" not in said and said.get("outcome") != "solved":
        unreflected.add(connection, exchanges.keys_of(connection, learner, [last.id]), now())
    unreflected.hasten(connection, problems.member_keys(connection, learner, before.id), now())


@reusing_results()
def _summary(memory: Memory, members: Sequence[Exchange]) -> Problem | None:
    """Every turn empties the queue first, so one problem that cannot be read must not block it."""
    try:
        return extract(members, memory.curriculum)
    except Exception:
        log.exception("A problem could not be summarised")
        return replace(Problem.opened_by(members[0]), title=title_from(members[0].question))


def _say_the_same(one: str, other: str) -> bool:
    shorter, longer = sorted((title.rstrip("…:. ") for title in (one, other)), key=len)
    return shorter in longer and 2 * len(shorter) > len(longer)


def _put(connection: Connection, learner: str, extracted: Problem, members: Sequence[Exchange]) -> None:
    before = problems.find(connection, learner, extracted.id) or extracted
    last = next(exchange for exchange in reversed(members) if exchange.kind != "small_talk")
    corrected = dict(before.corrected)
    # The learner's mark stands until a later message of theirs changes what the exchanges say.
    if (
        before.turns < extracted.turns
        and before.title
        and "outcome" in corrected
        and extracted.outcome == "solved"
    ):
        del corrected["outcome"]
    problem = overlaid(replace(extracted, reflected=before.reflected, corrected=corrected), members)
    problems.put(connection, learner, problem)
    if (before.outcome, problem.outcome) == ("open", "solved"):
        _reflect_now(connection, learner, before, last)
    if conversation_id := members[0].conversation_id:
        opening = conversations.first_turns(connection, learner, conversation_id)
        if next((turn.problem for turn in opening if turn.kind != "small_talk"), None) == problem.id:
            first_line, stand_ins = title_from(opening[0].question), {before.title}
            # A first line that says the same already is left as the learner knows it.
            if problem.corrected or problem.reflected or not _say_the_same(first_line, problem.title):
                stand_ins.add(first_line)
            conversations.name_after(connection, learner, conversation_id, problem.title, stand_ins)


def _as_filed(connection: Connection, learner: str, queued: Mapping[int, bool]) -> _Members | None:
    """The problems of the queued exchanges. None if any has yet to be grouped, or has lost its opening."""
    if not all(queued.values()):
        return None
    ids = {exchange.problem for exchange in exchanges.by_keys(connection, learner, list(queued)).values()}
    members = {name: problems.members(connection, learner, name) for name in ids}
    openers = {e.id for found in members.values() for e in found if e.problem_id is None}
    return members if ids <= openers else None


def _refiled(memory: Memory, learner: str, queued: Mapping[int, bool]) -> _Members:
    ledger = memory.ledger
    with ledger.read() as connection:
        waiting = exchanges.by_keys(connection, learner, list(queued))
    regrouped = _grouped(memory, learner, {key: e for key, e in waiting.items() if not queued[key]})
    touched = {exchange.problem for key, exchange in waiting.items() if queued[key]}
    touched |= {name for exchange in regrouped for name in (exchange.id, exchange.problem)}
    with ledger.write(learner) as connection:
        current = {e.id: e for e in exchanges.by_keys(connection, learner, list(queued)).values()}
        for new in regrouped:
            old = current.get(new.id)
            if (
                old
                and old.digest == new.digest
                and (old.problem_id, old.mistake) != (new.problem_id, new.mistake)
            ):
                exchanges.refile(connection, learner, new.id, problem_id=new.problem_id, mistake=new.mistake)
        ids = set(filter(None, (_rooted(connection, learner, name) for name in sorted(touched))))
    with ledger.read() as connection:
        return {name: problems.members(connection, learner, name) for name in ids}


def _file(memory: Memory, learner: str, queued: Mapping[int, bool], members: _Members) -> None:
    # Reading is slow, so it is done while nobody waits for the ledger.
    extracted = {name: _summary(memory, found) for name, found in members.items()}
    with memory.ledger.write(learner) as connection:
        unfiled.remove(connection, learner, list(queued))
        for name, problem in extracted.items():
            if (held := problems.members(connection, learner, name)) != members[name]:
                unfiled.add(connection, learner, exchanges.has_id(*(exchange.id for exchange in held[:1])))
            elif problem is None:
                problems.remove(connection, learner, name)
            else:
                _put(connection, learner, replace(problem, id=name), members[name])


def file_some(memory: Memory, learner: str, *conditions: ColumnElement[bool]) -> bool:
    """A batch of the learner's queue. True if there may be more."""
    with memory.ledger.read() as connection:
        queued = unfiled.oldest(connection, learner, BATCH, *conditions)
        members = _as_filed(connection, learner, queued)
    if queued:
        _file(memory, learner, queued, members or _refiled(memory, learner, queued))
    return len(queued) == BATCH


def catch_up(memory: Memory, learner: str, *conditions: ColumnElement[bool]) -> None:
    """Before problems are read. If the ledger cannot be written, they are read as they are."""
    with suppress(StorageError):
        file_some(memory, learner, *conditions)


class FilingJob:
    """Takes the learners in turn, so that one long history does not hold up the others."""

    def __init__(self, memory: Memory) -> None:
        self._memory, self._last = memory, ""

    def step(self) -> bool:
        with suppress(StorageError):
            with self._memory.ledger.read() as connection:
                learner = unfiled.next_learner(connection, self._last) or unfiled.next_learner(connection)
            if learner and self._memory.indexing.leads():
                self._last = learner
                file_some(self._memory, learner)
                return True
        return False

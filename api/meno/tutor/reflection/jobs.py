"""Reflection's jobs in the ledger: asking for one, claiming it, and ending it.

A claim lapses unless it is renewed, so the job of a process that died is taken up by the next. Only the
holder of the claim can end a job, so its result is written once.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Connection

from meno.core.errors import QuotaError
from meno.core.fields import now
from meno.learning.filing import catch_up
from meno.ledger.queries import exchanges, learners, problems, unfiled, unreflected
from meno.ledger.records import Exchange, Problem, new_id
from meno.memory.notes.changes import NoteChanges
from meno.memory.system import Memory
from meno.tutor.quotas import Quotas

LEASE = timedelta(seconds=20)
# The pauses between attempts. After the last attempt, the extracted summary stands.
RETRY_AFTER = (timedelta(seconds=30), timedelta(minutes=5), timedelta(minutes=30))
# In one search for a job. Over the quota, a whole backlog is put off, and chats must get to write meanwhile.
_LOOKED_AT = 20


@dataclass(frozen=True)
class Job:
    learner: str
    problem: Problem
    # By key, oldest first. Unlike its id and its learner, an exchange's key survives a merge.
    members: Mapping[int, Exchange]
    # Those of the problem's exchanges that were waiting.
    keys: Sequence[int]
    claim: str
    claimed_at: datetime
    earlier_attempts: int


def _held(connection: Connection, job: Job) -> list[int]:
    return [one.key for one in unreflected.among(connection, job.keys) if one.claim == job.claim]


def _adds_nothing(problem: Problem, members: Mapping[int, Exchange], keys: Sequence[int]) -> bool:
    """Thanks for a fix that is already written down."""
    return "fix" in problem.reflected and all(
        key in members and members[key].kind == "small_talk" for key in keys
    )


def _as_it_is_now(connection: Connection, job: Job) -> tuple[str, Problem, Mapping[int, Exchange]] | None:
    """Its learner, problem and exchanges. None if it lost or changed any, or was marked solved or open."""
    if (learner := exchanges.owner_of(connection, next(iter(job.members)))) is None:
        return None
    current = exchanges.by_keys(connection, learner, list(job.members))
    if any(key not in current or current[key].digest != old.digest for key, old in job.members.items()):
        return None
    owners = {exchange.problem for exchange in current.values()}
    problem = problems.find(connection, learner, min(owners))
    if len(owners) > 1 or problem is None or problem.outcome != job.problem.outcome:
        return None
    return learner, problem, current


class Jobs:
    def __init__(self, memory: Memory, quotas: Quotas) -> None:
        self._memory, self._ledger, self._quotas = memory, memory.ledger, quotas

    def ask(self, learner: str, problem_id: str) -> None:
        """Asking again while it waits or runs adds nothing."""
        catch_up(self._memory, learner)
        with self._ledger.write(learner) as connection:
            problems.require(connection, learner, problem_id)
            keys = problems.member_keys(connection, learner, problem_id)
            if not any(one.claim for one in unreflected.among(connection, keys)):
                self._quotas.require_room(connection, learner, now(), background=True)
                unreflected.add(connection, keys, now())
                unreflected.change(connection, keys, due=now(), attempts=0)

    def count(self) -> int:
        with self._ledger.read() as connection:
            return unreflected.count_problems(connection)

    def claim(self) -> Job | None:
        """The next one that is due, counted against the quota."""
        for _ in range(_LOOKED_AT):
            with self._ledger.read() as connection:
                due = unreflected.next_due(connection, now())
            if due is None:
                return None
            catch_up(self._memory, due[0])
            with self._ledger.write(due[0]) as connection:
                if job := self._claim(connection, *due):
                    return job
        return None

    def _claim(self, connection: Connection, learner: str, problem_id: str) -> Job | None:
        """Unless it is claimed, it is removed or put off, so that `claim` never meets it twice."""
        waiting = unreflected.among(connection, problems.member_keys(connection, learner, problem_id))
        if not waiting:
            return None
        keys, moment = [one.key for one in waiting], now()
        if (latest := max(one.due for one in waiting)) > moment:
            # The learner has written since, or another call is reading the problem.
            early = [one.key for one in waiting if one.due <= moment]
            unreflected.change(connection, early, due=latest, claim=None)
            return None
        found = problems.members(connection, learner, problem_id)
        by_key = exchanges.by_keys(
            connection, learner, exchanges.keys_of(connection, learner, [e.id for e in found])
        )
        members = dict(sorted(by_key.items(), key=lambda item: item[1].created_at))
        problem, attempts = (
            problems.find(connection, learner, problem_id),
            min(one.attempts for one in waiting),
        )
        if problem is None and any(exchange.kind != "small_talk" for exchange in found):
            # It is behind a long history that is still being filed.
            unreflected.change(connection, keys, due=moment + LEASE)
            return None
        if problem is None or attempts > len(RETRY_AFTER) or _adds_nothing(problem, members, keys):
            unreflected.remove(connection, keys)
            return None
        try:
            self._quotas.take(connection, learner, moment, background=True)
        except QuotaError as error:
            unreflected.change(connection, keys, due=moment + timedelta(seconds=error.retry_after))
            return None
        # The attempt is counted now, so that even one that kills its process is not repeated for ever.
        job = Job(learner, problem, members, keys, new_id(), moment, attempts)
        unreflected.change(connection, keys, claim=job.claim, due=moment + LEASE, attempts=attempts + 1)
        return job

    @contextmanager
    def _writing(self, job: Job) -> Iterator[Connection]:
        with self._ledger.write(job.learner) as connection:
            if learners.exists(connection, job.learner):
                yield connection
                return
        # The guest may have been merged, so that the job's rows are another learner's now.
        with self._ledger.write() as connection:
            yield connection

    def renew(self, job: Job) -> bool:
        """False if the call is no use any more."""
        with self._writing(job) as connection:
            unreflected.change(connection, held := _held(connection, job), due=now() + LEASE)
            return bool(held and _as_it_is_now(connection, job))

    def put_back(self, job: Job, *, refund: bool) -> None:
        """Through no fault of its own, so the attempt does not count."""
        with self._writing(job) as connection:
            held = _held(connection, job)
            unreflected.change(connection, held, claim=None, due=now(), attempts=job.earlier_attempts)
            if refund:
                self._quotas.give_back(connection, job.learner, job.claimed_at)

    def fail(self, job: Job, at_least: timedelta) -> None:
        """The model gave no answer, which costs nothing of the quota, as in a chat."""
        with self._writing(job) as connection:
            self._quotas.give_back(connection, job.learner, job.claimed_at)
            if job.earlier_attempts >= len(RETRY_AFTER):
                unreflected.remove(connection, _held(connection, job))
            else:
                pause = max(RETRY_AFTER[job.earlier_attempts], at_least)
                unreflected.change(connection, _held(connection, job), claim=None, due=now() + pause)

    def drop(self, job: Job) -> None:
        with self._writing(job) as connection:
            unreflected.remove(connection, _held(connection, job))

    def finish(
        self,
        job: Job,
        shown: Sequence[Exchange],
        summary: Mapping[str, Any],
        notes: Mapping[str, Sequence[str]],
    ) -> int | None:
        """Returns how many notes were new. None if nothing was written, because what the model read is outdated."""
        with self._ledger.read() as connection:
            if (before := _as_it_is_now(connection, job)) is None:
                return None
        learner, _, members = before
        # By the ids that they had when they were read.
        read = {old.id: members[key] for key, old in job.members.items()}
        noted = NoteChanges(self._ledger.read, learner)
        added = sum(len(noted.draw_from(read[old], new)) for old, new in notes.items())
        with self._writing(job) as connection:
            held, current = _held(connection, job), _as_it_is_now(connection, job)
            if not held or current is None or current[0] != learner:
                return None
            problem = current[1]
            reflected = {**summary, "sources": [read[exchange.id].id for exchange in shown]}
            problems.put(connection, learner, replace(problem, reflected=reflected))
            unfiled.add(connection, learner, exchanges.has_id(problem.id))
            unreflected.remove(connection, held)
            noted.write(connection)
        catch_up(self._memory, learner, exchanges.has_id(problem.id))
        return added

"""A learner's problems as they browse and correct them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection

from meno.core.errors import InvalidError
from meno.learning.filing import catch_up
from meno.learning.steps import less_done
from meno.ledger import tables
from meno.ledger.erasure_log import note_overwrite
from meno.ledger.queries import exchanges, problems, unfiled
from meno.ledger.queries.filters import Filter
from meno.ledger.records import Exchange, Problem
from meno.memory.recall.search import Query
from meno.memory.removing import remove_all
from meno.memory.system import Memory

_COLUMNS = tables.problems.c
_SEARCHED = 50


def _as_of_now(connection: Connection, learner: str, found: list[Problem]) -> list[Problem]:
    if not any(problem.to_do for problem in found):
        return found
    finishing = problems.latest(connection, learner, problems.SAYS_DONE, limit=_SEARCHED)
    return [problem if "to_do" in problem.corrected else less_done(problem, finishing) for problem in found]


class Casebook:
    def __init__(self, memory: Memory) -> None:
        self._memory, self._ledger = memory, memory.ledger

    def latest(
        self,
        learner: str,
        limit: int,
        cursor: str | None,
        text: str | None,
        concept: str | None,
        outcome: str | None,
        chosen: Filter,
    ) -> tuple[list[Problem], str | None]:
        """A search matches titles, and what was said by meaning and by words. One exchange must pass the filter."""
        catch_up(self._memory, learner)
        conditions = [_COLUMNS.outcome == outcome] if outcome else []
        if text:
            hits = self._memory.recall.search(
                learner, Query(text=text, limit=_SEARCHED, filter=chosen, floor=True, distinct=False)
            )
            said_in = _COLUMNS.id.in_([found.exchange.problem for found in hits])
            conditions.append(_COLUMNS.title.icontains(text, autoescape=True) | said_in)
        conditions += [problems.about(concept)] if concept else []
        conditions += [problems.after(cursor)] if cursor else []
        with self._ledger.read() as connection:
            if narrowed := chosen.conditions(connection, learner):
                conditions.append(problems.with_an_exchange(learner, *narrowed))
            found = _as_of_now(
                connection, learner, problems.latest(connection, learner, *conditions, limit=limit + 1)
            )
        return found[:limit], problems.cursor_at(found[limit - 1]) if len(found) > limit else None

    def of(self, learner: str, shown: Sequence[Exchange]) -> dict[str, Problem]:
        """The problems of these exchanges, by id, as far as they are filed. A search must not wait for that."""
        with self._ledger.read() as connection:
            found = problems.by_ids(connection, learner, [exchange.problem for exchange in shown])
        return {name: problem for name, problem in found.items() if problem.title}

    def catch_up(self, learner: str) -> None:
        catch_up(self._memory, learner)

    def is_behind(self, learner: str) -> bool:
        with self._ledger.read() as connection:
            return bool(unfiled.oldest(connection, learner, 1))

    def in_conversations(self, learner: str, ids: Sequence[str]) -> dict[str, list[tuple[str, Problem]]]:
        """Each conversation's problems in order, with the exchange at which each first came up there."""
        with self._ledger.read() as connection:
            return problems.in_conversations(connection, learner, ids)

    def read(self, learner: str, problem_id: str) -> tuple[Problem, list[Exchange]]:
        catch_up(self._memory, learner)
        with self._ledger.read() as connection:
            [problem] = _as_of_now(connection, learner, [problems.require(connection, learner, problem_id)])
            return problem, problems.members(connection, learner, problem_id)

    def correct(self, learner: str, problem_id: str, changes: Mapping[str, Any]) -> Problem:
        if unknown := [
            name for name in changes.get("concepts", ()) if name not in self._memory.curriculum.concepts
        ]:
            raise InvalidError("concepts", f"“{unknown[0]}” is not in the curriculum")
        catch_up(self._memory, learner)
        with self._ledger.write(learner) as connection:
            problem = problems.require(connection, learner, problem_id)
            problems.put(connection, learner, replace(problem, corrected={**problem.corrected, **changes}))
            unfiled.add(connection, learner, exchanges.has_id(problem_id))
            if changes.keys() - {"outcome"}:
                note_overwrite(connection)
        catch_up(self._memory, learner, exchanges.has_id(problem_id))
        return self.read(learner, problem_id)[0]

    def solve_latest(self, learner: str, conversation_id: str) -> None:
        """Marks the problem that a conversation is at, when the learner has solved it elsewhere."""
        catch_up(self._memory, learner)
        for _, problem in self.in_conversations(learner, [conversation_id])[conversation_id][-1:]:
            self.correct(learner, problem.id, {"outcome": "solved"})

    def delete(self, learner: str, problem_id: str) -> None:
        def its_keys(connection: Connection) -> Sequence[int]:
            problems.require(connection, learner, problem_id)
            return problems.member_keys(connection, learner, problem_id)

        catch_up(self._memory, learner)
        remove_all(self._ledger, learner, its_keys)
        self._memory.store.changed()

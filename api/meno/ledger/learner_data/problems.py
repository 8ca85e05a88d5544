"""Problems. All but the learner's own corrections is drawn from their exchanges, and goes with any of them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any

from pydantic import BeforeValidator, Field
from sqlalchemy import Connection, update

from meno.core import fields
from meno.core.fields import Cleaned, length
from meno.core.records import MAX_RECORDS, Record
from meno.core.vocabulary import Outcome
from meno.ledger import tables
from meno.ledger.learner_data.declaration import Arrival, LearnerData
from meno.ledger.queries import conversations, exchanges, problems, streaming, unfiled
from meno.ledger.records import Exchange, Problem

MAX_TITLE_CHARS, MAX_PART_CHARS, MAX_TO_DO = 200, 2000, 20
_Part = Annotated[str, length(MAX_PART_CHARS), Cleaned]
_Line = Annotated[str, length(MAX_TITLE_CHARS, 1), BeforeValidator(fields.one_line)]


class Correction(Record):
    """The parts of a summary that someone has written. One that is null is left as it was."""

    title: _Line | None = None
    task: _Part | None = None
    cause: _Part | None = None
    fix: _Part | None = None
    concepts: fields.Tags | None = None
    mistake: Annotated[str, length(100), BeforeValidator(fields.one_line)] | None = None
    outcome: Annotated[Outcome, fields.Lowered] | None = None
    to_do: Annotated[tuple[_Line, ...], Field(max_length=MAX_TO_DO)] | None = None
    remarks: Annotated[tuple[_Line, ...], Field(max_length=MAX_TO_DO)] | None = None

    keeps_blanks = True


class Reflection(Correction):
    # The two sides of its review card.
    question: _Part | None = None
    answer: _Part | None = None
    # The exchanges that the model was shown.
    sources: Annotated[tuple[fields.Id, ...], Field(max_length=200)] | None = None


class ProblemRecord(Record):
    """The rest of an exported problem is worked out again from its exchanges."""

    id: fields.Id
    reflected: Reflection = Reflection()
    corrected: Correction = Correction()


def _load(arrival: Arrival, records: Sequence[ProblemRecord]) -> int:
    for record in records:
        _, first = exchanges.require(arrival.connection, arrival.learner, record.id)
        written = {
            name: getattr(record, name).model_dump(mode="json", exclude_none=True)
            for name in ("reflected", "corrected")
        }
        problems.put(arrival.connection, arrival.learner, replace(Problem.opened_by(first), **written))
    return len(records)


def _merge(arrival: Arrival, guest: str) -> None:
    connection, learner = arrival.connection, arrival.learner
    for problem in problems.latest(connection, guest):
        if own := problems.find(connection, learner, problem.id):
            unfiled.add(connection, learner, tables.exchanges.c.id == own.id)
            corrected = {**problem.corrected, **own.corrected}
            problem = replace(own, reflected=own.reflected or problem.reflected, corrected=corrected)
        problems.put(connection, learner, problem)
    connection.execute(
        update(tables.unfiled).where(tables.unfiled.c.learner_id == guest).values(learner_id=learner)
    )


def _relink(connection: Connection, learner: str, old: str, new: str) -> None:
    def renamed(one: str) -> str:
        return new if one == old else one

    owners = [found.problem for found in exchanges.by_ids(connection, learner, [old, new]).values()]
    for problem in problems.by_ids(connection, learner, [old, *owners]).values():
        sources = {"sources": list(map(renamed, seen))} if (seen := problem.reflected.get("sources")) else {}
        problems.remove(connection, learner, problem.id)
        linked = replace(problem, id=renamed(problem.id), fix_id=problem.fix_id and renamed(problem.fix_id))
        problems.put(connection, learner, replace(linked, reflected={**problem.reflected, **sources}))


def _own_words(problem: Problem, gone: Sequence[Exchange], left: Sequence[Exchange]) -> dict[str, Any]:
    """To strike one line from a list stores the others as corrections, though they are quotations."""

    def is_in(line: str, held: Sequence[Exchange]) -> bool:
        return any(line.removesuffix("…") in " ".join(f"{e.question} {e.answer}".split()) for e in held)

    own = [exchange for exchange in gone if exchange.problem == problem.id]
    return dict(problem.corrected) | {
        name: [line for line in problem.corrected[name] if is_in(line, left) or not is_in(line, own)]
        for name in problem.corrected.keys() & {"remarks", "to_do"}
    }


def _forget(connection: Connection, learner: str, gone: Sequence[Exchange]) -> None:
    for problem in problems.by_ids(connection, learner, [exchange.problem for exchange in gone]).values():
        left = problems.members(connection, learner, problem.id)
        for conversation_id in {e.conversation_id for e in (*gone, *left) if e.problem == problem.id}:
            conversations.forget_titles(connection, learner, conversation_id, {problem.title})
        problems.remove(connection, learner, problem.id)
        if left:
            blank = replace(
                Problem.opened_by(left[0]), id=problem.id, corrected=_own_words(problem, gone, left)
            )
            problems.put(connection, learner, blank)
            unfiled.add(connection, learner, tables.exchanges.c.id == left[0].id)


PROBLEMS = LearnerData(
    name="problems",
    tables=(tables.problems,),
    export=streaming.every_problem,
    record=ProblemRecord,
    most=MAX_RECORDS,
    arrives_with="id",
    load=_load,
    merge=_merge,
    relink=_relink,
    forget=_forget,
)

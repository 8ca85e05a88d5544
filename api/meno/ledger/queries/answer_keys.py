"""What no learner may get of an assignment. Only its instructors' form and the strict guard read it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from sqlalchemy import Connection, delete, insert, select

from meno.ledger.tables.assignments import answer_keys


@dataclass(frozen=True, repr=False)
class AnswerKey:
    reference: str = ""
    explanation: str = ""
    wrong_answers: Sequence[str] = ()


def of(connection: Connection, assignment_id: str) -> AnswerKey:
    columns = answer_keys.c["reference", "explanation", "wrong_answers"]
    row = connection.execute(select(*columns).where(answer_keys.c.assignment_id == assignment_id)).first()
    return AnswerKey(*row) if row else AnswerKey()


def put(connection: Connection, assignment_id: str, key: AnswerKey) -> None:
    connection.execute(delete(answer_keys).where(answer_keys.c.assignment_id == assignment_id))
    connection.execute(insert(answer_keys).values(assignment_id=assignment_id, **asdict(key)))

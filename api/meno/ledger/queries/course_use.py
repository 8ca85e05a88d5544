"""How many questions each learner has asked in a course, on their latest day in it."""

from dataclasses import dataclass

from sqlalchemy import Connection, insert, select, update

from meno.ledger.tables.courses import course_use


@dataclass(frozen=True)
class Use:
    # In ISO 8601, so that days compare as text.
    day: str
    questions: int


def find(connection: Connection, learner: str, course_id: str) -> Use | None:
    query = select(*course_use.c["day", "questions"]).filter_by(learner_id=learner, course_id=course_id)
    return Use(*row) if (row := connection.execute(query).first()) else None


def put(connection: Connection, learner: str, course_id: str, use: Use) -> None:
    whose = {"learner_id": learner, "course_id": course_id}
    if not connection.execute(update(course_use).filter_by(**whose).values(vars(use))).rowcount:
        connection.execute(insert(course_use).values(whose | vars(use)))


def every(connection: Connection, learner: str) -> dict[str, Use]:
    query = select(*course_use.c["course_id", "day", "questions"]).filter_by(learner_id=learner)
    return {course_id: Use(day, questions) for course_id, day, questions in connection.execute(query)}

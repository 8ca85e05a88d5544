"""A course's daily budget of questions, for each learner. A day is a UTC day.

`take` and `give_back` run in `ledger.write(learner)`. A learner's writes take turns across all replicas, so the
count is exact however many of their turns run at once.
"""

from datetime import UTC, datetime, time, timedelta

from sqlalchemy import Connection

from meno.core.errors import BudgetSpentError
from meno.courses.access import as_member
from meno.ledger.queries import course_use
from meno.ledger.queries.course_use import Use
from meno.ledger.queries.courses import Course


def _today(connection: Connection, learner: str, course_id: str, now: datetime) -> Use:
    """A replica whose clock is a moment behind at midnight counts toward the day that another has begun."""
    today, tomorrow = now.date().isoformat(), (now + timedelta(days=1)).date().isoformat()
    held = course_use.find(connection, learner, course_id)
    return held if held and held.day in (today, tomorrow) else Use(today, 0)


def renews_at(now: datetime) -> datetime:
    return datetime.combine(now.date() + timedelta(days=1), time(), UTC)


def left(connection: Connection, learner: str, course: Course, now: datetime) -> int | None:
    """None if the course has no budget."""
    if course.daily_questions is None:
        return None
    return max(0, course.daily_questions - _today(connection, learner, course.id, now).questions)


def take(connection: Connection, learner: str, course_id: str, now: datetime) -> int | None:
    """Returns what is left afterwards. It counts with no budget too, so that one set at noon holds for that day."""
    most = as_member(connection, learner, course_id).course.daily_questions
    used = _today(connection, learner, course_id, now)
    if most is not None and used.questions >= most:
        asked = "the one question" if most == 1 else f"the {most:,} questions"
        raise BudgetSpentError(
            f"You have asked {asked} that this course allows in a day. It starts again at midnight UTC.",
            (renews_at(now) - now).total_seconds(),
        )
    course_use.put(connection, learner, course_id, Use(used.day, used.questions + 1))
    return None if most is None else most - used.questions - 1


def give_back(connection: Connection, learner: str, course_id: str, taken_at: datetime) -> None:
    """For a question that the model failed to answer. Once its day is over, there is nothing to return."""
    held = course_use.find(connection, learner, course_id)
    if held and held.day == taken_at.date().isoformat() and held.questions:
        course_use.put(connection, learner, course_id, Use(held.day, held.questions - 1))

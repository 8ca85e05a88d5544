"""The daily budget of questions, as it is counted."""

from datetime import UTC, datetime, timedelta

import pytest

from meno.core.errors import BudgetSpentError
from meno.courses import budget

EVENING = datetime(2030, 3, 1, 23, 59, tzinfo=UTC)
NEXT_DAY = EVENING + timedelta(minutes=2)


@pytest.fixture
def call(service, course, member):
    def in_a_write(function, moment):
        with service.ledger.write(member.id) as connection:
            return function(connection, member.id, course.id, moment)

    return in_a_write


def test_a_budget_counts_the_whole_day_outlasts_leaving_and_starts_again_at_midnight(course, member, call):
    assert call(budget.take, EVENING) is None
    course.set(daily_questions=2)
    assert call(budget.take, EVENING) == 0
    member.delete(f"{course.path}/me")
    course.join(learner=member)
    with pytest.raises(BudgetSpentError, match="the 2 questions") as refused:
        call(budget.take, EVENING)
    assert refused.value.retry_after == 60

    call(budget.give_back, EVENING)
    assert [call(budget.take, moment) for moment in (EVENING, NEXT_DAY)] == [0, 1]
    # Neither yesterday's failure nor a replica whose clock is behind brings a question back.
    call(budget.give_back, EVENING)
    assert call(budget.take, EVENING) == 0
    # A clock that was years ahead, and was put right, blocks nobody.
    assert call(budget.take, EVENING - timedelta(days=900)) == 1

"""How much a class asked, day by day and week by week."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import date, timedelta

from meno.courses.insights.report import Activity, shown

DAY, WEEK = timedelta(days=1), timedelta(days=7)
MOST_WEEKS = 53


def activity_in(
    daily: Iterable[tuple[date, str, int]], founded: date, tomorrow: date
) -> tuple[list[Activity], list[Activity]]:
    """From each member's turns on each day, in whole weeks since the course began."""
    on: dict[date, Counter[str]] = defaultdict(Counter)
    for day, member, turns in daily:
        on[day][member] += turns
    # Only a day that is shown can move the start, or the start would tell of one that is not.
    first = min([founded, tomorrow - DAY, *(day for day, asked in on.items() if shown(len(asked)))])
    days, weeks = [], []
    for ago in range(min(MOST_WEEKS, (tomorrow - DAY - first) // WEEK + 1), 0, -1):
        dates = [tomorrow - ago * WEEK + number * DAY for number in range(WEEK.days)]
        its_days = [
            Activity(day, day, count := shown(len(on[day])), count and on[day].total()) for day in dates
        ]
        learners = shown(len({member for day in dates for member in on[day]}))
        weeks.append(
            Activity(dates[0], dates[-1], learners, sum(day.questions or 0 for day in its_days) or None)
        )
        days += its_days
    return days, weeks

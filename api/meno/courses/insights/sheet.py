"""The class view as one table, for a spreadsheet."""

from collections.abc import Iterator
from dataclasses import fields

from meno.core.spreadsheets import Cell, csv_row
from meno.courses.insights.report import ClassView, Patterns

_COLUMNS = (
    "section",
    "from",
    "to",
    "name",
    "detail",
    "learners",
    "stuck",
    "week_before",
    "questions",
    "status",
)
_STATUSES = ("not_started", "started", "solved", "solved_late")


def _rows(view: ClassView) -> Iterator[dict[str, Cell]]:
    for section in (field.name for field in fields(Patterns)):
        for one in getattr(view, section):
            counts = {"learners": one.learners, "stuck": one.stuck, "week_before": one.week_before}
            yield {
                "section": section,
                "from": view.start,
                "to": view.end,
                "name": one.title,
                "detail": one.detail,
                **counts,
            }
    for section, periods in (("weeks", view.weeks), ("days", view.days)):
        for period in periods:
            counts = {"learners": period.learners, "questions": period.questions}
            yield {"section": section, "from": period.start, "to": period.end, **counts}
    for work in view.assignments:
        for status in _STATUSES:
            yield {
                "section": "assignments",
                "name": work.title,
                "learners": getattr(work, status),
                "status": status,
            }
        for who in view.roster:
            yield {
                "section": "roster",
                "name": who.name,
                "detail": work.title,
                "status": who.assignments[work.id],
            }


def as_csv(view: ClassView) -> str:
    """The byte order mark tells Excel the encoding."""
    return "\ufeff" + "".join(map(csv_row, [_COLUMNS, *(map(row.get, _COLUMNS) for row in _rows(view))]))

"""The class view, for a course's instructors."""

from flask import Blueprint, Response, jsonify
from pydantic import Field, TypeAdapter

from meno.core.fields import now
from meno.courses.insights.activity import MOST_WEEKS
from meno.courses.insights.report import ClassView
from meno.courses.insights.sheet import as_csv
from meno.web.context import accepts, learner, returns, service
from meno.web.models.requests import RequestModel

blueprint = Blueprint("insights", __name__, url_prefix="/api/courses/<course_id>")


class WeekArguments(RequestModel):
    week: int = Field(
        0, ge=0, lt=MOST_WEEKS, description="How many weeks ago. 0 is the seven days up to today, in UTC."
    )


@blueprint.get("/insights")
@accepts(WeekArguments)
@returns(ClassView)
def read(given: WeekArguments, course_id: str) -> Response:
    """For instructors: what three or more learners are stuck on, activity, and each assignment's progress."""
    view = service().insights.class_view(learner(), course_id, given.week, now())
    return jsonify(TypeAdapter(ClassView).dump_python(view, mode="json"))


@blueprint.get("/insights.csv")
@accepts(WeekArguments)
@returns(None, also="text/csv")
def download(given: WeekArguments, course_id: str) -> Response:
    """For instructors: the class view as one table."""
    view = service().insights.class_view(learner(), course_id, given.week, now())
    name = f'attachment; filename="class-{view.end}.csv"'
    return Response(as_csv(view), mimetype="text/csv", headers={"Content-Disposition": name})

"""The pages that learners see."""

from dataclasses import dataclass

from flask import Blueprint, abort, render_template

from meno.core.languages import LABELS
from meno.core.vocabulary import DIFFICULTIES, MAX_MESSAGE_CHARS
from meno.practice.catalogue import LANGUAGES
from meno.web.context import open_to_all, service

blueprint = Blueprint("pages", __name__)


@dataclass(frozen=True)
class CourseTab:
    label: str
    instructors_only: bool = False


# By the last part of their address, which also names their template.
COURSE_TABS = {
    "": CourseTab("Overview"),
    "materials": CourseTab("Materials"),
    "assignments": CourseTab("Assignments"),
    "class": CourseTab("Class", instructors_only=True),
    "questions": CourseTab("Questions", instructors_only=True),
    "people": CourseTab("People", instructors_only=True),
    "settings": CourseTab("Settings", instructors_only=True),
}


@blueprint.get("/")
@open_to_all
def chat() -> str:
    return render_template(
        "chat.html",
        languages=list(LABELS.items()),
        difficulties=DIFFICULTIES,
        max_message_chars=MAX_MESSAGE_CHARS,
        strict_only=service().settings.strict_only,
    )


@blueprint.get("/memory")
@open_to_all
def memory() -> str:
    concepts = [(concept.id, concept.title) for concept in service().memory.curriculum.concepts.values()]
    return render_template(
        "memory.html", languages=list(LABELS.items()), difficulties=DIFFICULTIES, concepts=concepts
    )


@blueprint.get("/account")
@open_to_all
def account() -> str:
    return render_template("account.html", max_import_mb=service().settings.max_import_mb)


@blueprint.get("/practice")
@open_to_all
def practice() -> str:
    concepts = {concept.id: concept.title for concept in service().memory.curriculum.concepts.values()}
    return render_template("practice.html", languages=[(n, LABELS[n]) for n in LANGUAGES], concepts=concepts)


@blueprint.get("/review")
@open_to_all
def review() -> str:
    return render_template("review.html")


@blueprint.get("/progress")
@open_to_all
def progress() -> str:
    return render_template("progress.html", languages=list(LABELS.items()))


def _in_course_frame(template: str, course_id: str, tab: str, **more: str) -> str:
    """The same empty frame for everyone. Its script asks the API, which knows who may see what."""
    return render_template(
        f"course/{template}.html",
        course_id=course_id,
        tab=COURSE_TABS[tab],
        tabs=COURSE_TABS,
        languages=list(LABELS.items()),
        **more,
    )


@blueprint.get("/courses/<course_id>")
@blueprint.get("/courses/<course_id>/<tab>")
@open_to_all
def course(course_id: str, tab: str = "") -> str:
    if tab not in COURSE_TABS:
        abort(404)
    return _in_course_frame(tab or "overview", course_id, tab)


@blueprint.get("/courses/<course_id>/materials/<material_id>")
@open_to_all
def material(course_id: str, material_id: str) -> str:
    return _in_course_frame("material", course_id, "materials", material_id=material_id)


@blueprint.get("/courses")
@open_to_all
def courses() -> str:
    return render_template("courses.html")


@blueprint.get("/join/<code>", strict_slashes=False)
@open_to_all
def join(code: str) -> str:
    return render_template("join.html", code=code)

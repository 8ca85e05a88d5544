"""The pages that learners see."""

from flask import Blueprint, render_template

from meno.core.languages import LABELS
from meno.core.vocabulary import DIFFICULTIES, MAX_MESSAGE_CHARS
from meno.practice.catalogue import LANGUAGES
from meno.web.context import open_to_all, service

blueprint = Blueprint("pages", __name__)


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

"""Small files to attach, and attaching them through the API."""

import base64
import io
import random
from functools import cache
from urllib.parse import urlencode

from PIL import Image, PngImagePlugin

from meno.core.attachments import PICTURE, written
from meno.documents.screenshots import cleaned
from tests.documents.files import pdf, shown
from tests.support.learner import document


def screenshot(size=(64, 40), colour="teal", comment=""):
    about, saved = PngImagePlugin.PngInfo(), io.BytesIO()
    about.add_text("Comment", comment)
    Image.new("RGB", size, colour).save(saved, "PNG", pnginfo=about)
    return saved.getvalue()


def noise():
    """A picture that cannot be compressed."""
    saved = io.BytesIO()
    Image.frombytes("RGB", (200, 200), random.Random(1).randbytes(120_000)).save(saved, "PNG")
    return saved.getvalue()


def pdf_of(*pages):
    """Each page is its text, in ASCII."""
    drawn = ([shown(40, 760 - 12 * n, line) for n, line in enumerate(page.split("\n"))] for page in pages)
    return pdf(*map("".join, drawn))


def attached(learner, name, content, status=200, **choices):
    path = f"/api/attachments?{urlencode({'name': name, **choices})}"
    return document(learner.request("POST", path, data=content), status)


def as_export(content, picture_id="a" * 24):
    """One exchange with a picture that no server has cleaned."""
    question = f"What is this?\n\n{written('shot.png', PICTURE, 'Picture', picture_id)}"
    picture = {"id": picture_id, "data": base64.b64encode(content).decode()}
    return {
        "exchanges": [{"id": "shot", "question": question, "answer": "A window."}],
        "pictures": [{"id": "shot", "pictures": [picture]}],
    }


def import_picture(learner):
    """Works with any model. Returns the picture's id."""
    learner.post("/api/import", **as_export(cleaned_screenshot()))
    return "a" * 24


@cache
def cleaned_screenshot():
    return cleaned(screenshot()).content

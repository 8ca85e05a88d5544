"""Small files to attach, and attaching them through the API."""

import base64
import io
import random
from functools import cache
from urllib.parse import urlencode

from PIL import Image, PngImagePlugin

from meno.core.attachments import PICTURE, written
from meno.documents.screenshots import cleaned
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
    """Each page is its text, in ASCII and without brackets."""
    kids = " ".join(f"{4 + 2 * n} 0 R" for n in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    ]
    for n, page in enumerate(pages):
        text = (
            "BT /F1 10 Tf 12 TL 40 760 Td " + " ".join(f"({line}) Tj T*" for line in page.split("\n")) + " ET"
        )
        resources = f"/Resources << /Font << /F1 3 0 R >> >> /Contents {5 + 2 * n} 0 R"
        objects.append(f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] {resources} >>")
        objects.append(f"<< /Length {len(text)} >>\nstream\n{text}\nendstream")
    file, table = "%PDF-1.4\n", ""
    for number, content in enumerate(objects, 1):
        table += f"{len(file):010} 00000 n \n"
        file += f"{number} 0 obj\n{content}\nendobj\n"
    size = len(objects) + 1
    trailer = f"trailer\n<< /Size {size} /Root 1 0 R >>\nstartxref\n{len(file)}\n%%EOF\n"
    return f"{file}xref\n0 {size}\n0000000000 65535 f \n{table}{trailer}".encode()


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

"""Makes small files of each kind."""

import json
import zipfile
from io import BytesIO

import PIL.Image
import pytest

from meno.documents import Limits, UnreadableError, kinds

CODE = 'def total(marks):\n    for mark in marks:\n        yield mark  # "a   b"\n\n    return 0'


def read(content, name="file", **limits):
    """Without the child process, which `test_reading.py` covers."""
    return kinds.read(name, content, Limits(**limits))


def refusal(content, name="file", **limits):
    with pytest.raises(UnreadableError) as caught:
        read(content, name, **limits)
    return f"{caught.value.reason}: {caught.value}"


def saved(thing, *arguments, **options):
    file = BytesIO()
    thing.save(file, *arguments, **options)
    return file.getvalue()


def png():
    return saved(PIL.Image.new("RGB", (30, 20), "red"), "PNG")


def zipped(files):
    file = BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def unzipped(content):
    archive = zipfile.ZipFile(BytesIO(content))
    return {name: archive.read(name) for name in archive.namelist()}


def notebook(*cells, **metadata):
    return json.dumps({"cells": cells, "metadata": metadata, "nbformat": 4}).encode()


def shown(x, y, text, font="Courier", size=10):
    """Draws text on a PDF's page. A character of Courier at size 10 is 6 wide."""
    escaped = text.replace("(", r"\(").replace(")", r"\)")
    return f"BT /{font} {size} Tf {x} {y} Td ({escaped}) Tj ET\n"


SCAN = "q 600 0 0 800 0 0 cm BI /W 1 /H 1 /CS /G /BPC 8 ID x EI Q\n"


def pdf(*pages, rotation=0):
    fonts = "".join(
        f"/{name}<</Type/Font/Subtype/Type1/BaseFont/{name}>>" for name in ("Courier", "Helvetica")
    )
    kids = " ".join(f"{3 + 2 * n} 0 R" for n in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    for page in pages:
        objects.append(
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Rotate {rotation}"
            f"/Contents {len(objects) + 2} 0 R/Resources<</Font<<{fonts}>>>>>>"
        )
        objects.append(f"<</Length {len(page)}>>\nstream\n{page}\nendstream")
    body, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    trailer = f"trailer<</Size {len(objects) + 1}/Root 1 0 R>>\nstartxref\n{len(body)}\n%%EOF\n"
    return (body + table + trailer).encode()

"""A passage of a course's material as HTML."""

import re
from pathlib import PurePosixPath
from textwrap import dedent

from markupsafe import Markup

from meno.core.fences import fenced
from meno.documents.markdown import FRONT_MATTER
from meno.ledger.queries.materials import Material
from meno.search.code_language import named_by
from meno.web.rendering.markdown import render_answer

# The lines around a box, in Pandoc's Markdown.
_BOX_MARKS = re.compile(r"^:{3,}.*$", re.M)
_TITLE = re.compile(r"#{1,9} (.*)\n*")


def render_passage(material: Material, text: str) -> str:
    if material.kind in ("markdown", "notebook"):
        return render_answer(_BOX_MARKS.sub("", FRONT_MATTER.sub("", f"{text}\n")))
    if material.kind == "text" and (language := named_by(PurePosixPath(material.name).suffix[1:].lower())):
        return render_answer(fenced(text, language))
    # A page's or a slide's spaces and marks mean what they show, not what Markdown would make of them.
    heading = Markup()
    if material.kind in ("pptx", "docx") and (title := _TITLE.match(text)):
        heading, text = Markup('<h3 dir="auto">{}</h3>').format(title[1]), text[title.end() :]
    return heading + Markup('<p class="as-typed" dir="auto">{}</p>').format(dedent(text))

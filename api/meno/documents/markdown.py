"""Markdown, split at its headings."""

import re
from collections.abc import Iterator
from itertools import pairwise

from markdown_it import MarkdownIt

from meno.documents.records import Part

_EMBEDDED = re.compile(r"(data:[\w.+/;=-]{0,100}base64,)(?:[A-Za-z0-9+/=%]{40,}\n?)+[A-Za-z0-9+/=%]*")
FRONT_MATTER = re.compile(r"\A--- *\n\w[^\n]*:.*?\n--- *\n", re.DOTALL)


def without_embedded_files(text: str) -> str:
    return _EMBEDDED.sub(r"\1…", text)


def sections(text: str) -> Iterator[Part]:
    """Each starts with its heading. A "#" in a code block or a quotation starts none."""
    # Front matter would be taken for an underlined heading.
    body = FRONT_MATTER.sub(lambda found: "\n" * found[0].count("\n"), text)
    tokens = MarkdownIt().disable("inline").parse(body)
    headings = [
        (opening.map[0], title.content)
        for opening, title in pairwise(tokens)
        if opening.type == "heading_open" and opening.level == 0 and opening.map
    ]
    lines = text.split("\n")
    for (start, place), (end, _) in pairwise([(0, ""), *headings, (len(lines), "")]):
        yield Part(place, "\n".join(lines[start:end]))

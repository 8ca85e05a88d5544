"""What Word's and PowerPoint's XML have in common: its structure, and equations."""

from collections.abc import Iterator
from typing import Any

from meno.documents.notation import grouped

# An element of lxml, which has no types.
Element = Any


def tag(element: Element) -> str:
    """Without its namespace. A comment has none."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def children(element: Element) -> Iterator[Element]:
    """Office saves newer content twice, with a fallback for old programs. This gives it once."""
    for child in element:
        if tag(child) != "AlternateContent":
            yield child
        elif len(child):
            yield from children(child[0])


def attribute(element: Element, path: str, name: str = "val") -> str | None:
    """Of the first element at a path such as "pPr/ind", whatever the namespaces."""
    found = element.find("/".join(f"{{*}}{step}" for step in path.split("/")))
    pairs = () if found is None else found.items()
    return next((value for key, value in pairs if key.rpartition("}")[2] == name), None)


def formula(element: Element) -> str:
    """An equation on one line, as a programmer would type it."""
    name = tag(element)
    if name == "t":
        return element.text or ""
    pieces = [formula(child) for child in element if not tag(child).endswith("Pr")]
    text = "".join(pieces)
    match name:
        case "f":
            return "/".join(map(grouped, pieces))
        case "sup" if text:
            return f"^{grouped(text)}"
        case "sub" | "lim" if text:
            return f"_{grouped(text)}"
        case "rad":
            return f"({pieces[-1]})^(1/{pieces[0]})" if any(pieces[:-1]) else f"sqrt({text})"
        case "d":
            opening, closing = attribute(element, "dPr/begChr"), attribute(element, "dPr/endChr")
            return (
                ("(" if opening is None else opening)
                + ", ".join(pieces)
                + (")" if closing is None else closing)
            )
        case "nary":
            return (attribute(element, "naryPr/chr") or "∫") + "".join(pieces[:-1]) + " " + pieces[-1]
        case "mr":
            return ", ".join(pieces)
        case "m" | "eqArr":
            return "; ".join(pieces)
    return text

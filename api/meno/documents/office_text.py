"""What Word's and PowerPoint's XML have in common: formulas, tables and numbered lists."""

from collections.abc import Iterator
from typing import Any

# An element of lxml, which has no types.
Element = Any

_ROMAN = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")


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


def _grouped(text: str) -> str:
    return text if len(text) == 1 or text.isdigit() else f"({text})"


def raised(text: str) -> str:
    """So that 2 to the power of 10 is not read as 210. The "th" of "4th" is raised too, and is no power."""
    return text if text.strip() in ("", "st", "nd", "rd", "th") else f"^{_grouped(text)}"


def formula(element: Element) -> str:
    """An equation on one line, as a programmer would type it."""
    name = tag(element)
    if name == "t":
        return element.text or ""
    pieces = [formula(child) for child in element if not tag(child).endswith("Pr")]
    text = "".join(pieces)
    match name:
        case "f":
            return "/".join(map(_grouped, pieces))
        case "sup" if text:
            return f"^{_grouped(text)}"
        case "sub" | "lim" if text:
            return f"_{_grouped(text)}"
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


def table(rows: list[list[str]]) -> str:
    """A line for each row. A row with code or other lines in a cell gets its cells one under another."""
    lines = []
    for number, row in enumerate(rows, 1):
        if len(row) == 1:
            lines.append(row[0])
        elif any("\n" in cell for cell in row):
            lines += [f"[row {number}, column {n}]\n{cell}" for n, cell in enumerate(row, 1) if cell.strip()]
        elif any(row):
            lines.append("| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |")
    return "\n".join(lines)


def counted(number: int, style: str) -> str:
    """An item's number as the list shows it, since a learner will ask about "part b"."""
    style = style.lower()
    text = str(number)
    if ("letter" in style or "alpha" in style) and 0 < number <= 26:
        text = chr(ord("a") + number - 1)
    elif "roman" in style and 0 < number < 40:
        text = "x" * (number // 10) + _ROMAN[number % 10]
    return text.upper() if "upper" in style or "uc" in style else text

"""Plain text for what a page shows by layout: exponents, tables and the numbers of a list."""

_ROMAN = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")


def grouped(text: str) -> str:
    return text if len(text) == 1 or text.isdigit() else f"({text})"


def raised(text: str) -> str:
    """So that 2 to the power of 10 is not read as 210. The "th" of "4th" is raised too, and is no power."""
    return text if text.strip() in ("", "st", "nd", "rd", "th") else f"^{grouped(text)}"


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

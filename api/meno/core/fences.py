"""Writes text as a Markdown code block."""

import re


def fenced(text: str, label: str = "text") -> str:
    """The fence is longer than any run of backticks in the text, so the text cannot end it."""
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}{label}\n{text}\n{fence}"

"""Which way each block of a text runs.

A browser's `dir="auto"` goes by the first letter, and a Hebrew or Arabic sentence about programming often
begins with a name in Latin letters. So the words are counted, code aside.
"""

import re
from collections.abc import Sequence
from html import escape
from itertools import groupby

from markdown_it.token import Token

_RIGHT_TO_LEFT = re.compile(
    "[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff]"
)
_WORD = re.compile(r"[^\W\d_]\S*")
# The share of its words that makes a text run right to left: if it begins so, and if it does not.
_SHARE_IF_FIRST, _SHARE = 0.25, 0.4
# Left alone in a right-to-left line, `print()` is shown as `()print`, and `-1` as `1-`.
_TYPED_CODE = re.compile(
    r"(`[^`\n]{1,200}+`"
    r"|(?<![\w.])[A-Za-z_][\w.]{0,80}+(?:\(\)|\+\+|--|#|\[[ -Z^-z]{0,40}+\]|<[\w, <]{1,40}+>++)++"
    r"|(?<![^\s(])[-*&$.#@_]{1,2}+\w[\w-]{0,80}+(?:\.\w++)*+(?:\(\))?)",
    re.ASCII,
)


def has_right_to_left(text: str) -> bool:
    return not text.isascii() and _RIGHT_TO_LEFT.search(text) is not None


def direction_of(prose: str) -> str | None:
    """None if it has no words."""
    words = [has_right_to_left(word) for word in _WORD.findall(prose)]
    if not words:
        return None
    return "rtl" if sum(words) >= (_SHARE_IF_FIRST if words[0] else _SHARE) * len(words) else "ltr"


def mark_directions(tokens: Sequence[Token]) -> None:
    """Gives `dir` to each block that runs otherwise than the one around it. The page runs left to right."""
    prose: dict[int, list[str]] = {}
    around: list[int] = []
    for at, token in enumerate(tokens):
        if token.nesting > 0:
            around.append(at)
        elif token.nesting < 0:
            around.pop()
        elif token.children:
            text = " ".join(child.content for child in token.children if child.type == "text")
            for block in around:
                prose.setdefault(block, []).append(text)
    directions = ["ltr"]
    for at, token in enumerate(tokens):
        if token.nesting < 0:
            directions.pop()
        elif token.nesting > 0:
            # A table's columns keep one order in all its rows.
            own = None if token.tag in ("thead", "tbody", "tr") else direction_of(" ".join(prose.get(at, ())))
            if own and own != directions[-1]:
                token.attrs["dir"] = own
            directions.append(own or directions[-1])
        elif directions[-1] == "rtl":
            for child in token.children or ():
                child.type = "right_to_left" if child.type == "text" else child.type


def typed_lines(text: str) -> str:
    """Text as typed, as HTML. Each run of lines has its own direction, so pasted code stays left to right."""
    lines, direction = [], "ltr"
    for line in text.splitlines(keepends=True):
        is_code = line.startswith(("  ", "\t")) or (line.strip() and not has_right_to_left(line))
        direction = "ltr" if is_code else direction_of(_TYPED_CODE.sub(" ", line)) or direction
        lines.append((direction, line))
    runs = ((way, "".join(line for _, line in run)) for way, run in groupby(lines, lambda line: line[0]))
    return "".join(
        f'<span dir="{way}">{isolated(run) if way == "rtl" else escape(run)}</span>' for way, run in runs
    )


def isolated(text: str) -> str:
    """Right-to-left text as HTML, in which the code runs left to right."""
    parts = map(escape, _TYPED_CODE.split(text))
    return "".join(f'<bdi dir="ltr">{part}</bdi>' if at % 2 else part for at, part in enumerate(parts))

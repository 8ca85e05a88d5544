"""Tables as models write them: with a bare `|` in code, and `<br>` for a new line in a cell."""

import re
from itertools import pairwise

from markdown_it.rules_block import StateBlock, table
from markdown_it.rules_core import StateCore
from markdown_it.token import Token

from meno.web.rendering.formulas import formula_at

# Stands in for a bar that parts no cells. No text has it, since the parser replaces NUL.
_KEPT_BAR = "\0"
_BAR = re.compile(r"(?<!\\)\|")
_RULE = re.compile(r"[\s>]*+(?=[^|]*+\|)\|?(?:\s*+:?-++:?\s*+(?:\||$))++\s*+")
_SPAN = re.compile(r"(?<!`)(`{1,8}+)(?!`).{1,400}?(?<!`)\1(?!`)|\$|\\[(\[]")
_BREAK = re.compile(r"<br ?/?>", re.IGNORECASE)


def table_with_bars(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """markdown-it's own rule, which is shown the text with those bars masked."""
    source = state.src
    if "masked" not in state.env:
        state.env["masked"] = _masked(state) if "|" in source else source
    known, state.src = len(state.tokens), state.env["masked"]
    try:
        return table(state, start, end, silent)
    finally:
        state.src = source
        for token in state.tokens[known:]:
            token.content = token.content.replace(_KEPT_BAR, "|")


def _masked(state: StateBlock) -> str:
    lines, columns = state.src.split("\n"), 0
    for number, (line, following) in enumerate(pairwise([*lines, ""])):
        if not line.strip():
            columns = 0
        elif _RULE.fullmatch(following) and not columns:
            columns = len(_inner_bars(following)) + 1
            lines[number] = _fitted(line, columns, state, is_head=True)
        elif columns:
            lines[number] = _fitted(line, columns, state, is_head=False)
    return "\n".join(lines)


def _inner_bars(row: str) -> list[int]:
    first, last = len(row) - len(row.lstrip(" \t>")), len(row.rstrip()) - 1
    return [bar.start() for bar in _BAR.finditer(row) if first < bar.start() < last]


def _fitted(row: str, columns: int, state: StateBlock, *, is_head: bool) -> str:
    """A row with too many cells would lose the last ones. One that fits is left alone."""
    if len(_inner_bars(row)) < columns:
        return row
    characters, at = list(row), 0
    while span := _SPAN.search(row, at):
        state.env["share"].check()
        formula = None if span[1] else formula_at(row, span.start(), len(row))
        at = formula.end if formula else span.end()
        characters[span.start() : at] = _BAR.sub(_KEPT_BAR, row[span.start() : at])
    row = "".join(characters)
    if len(_inner_bars(row)) >= columns:
        row = row.replace(" || ", f" {_KEPT_BAR * 2} ")
    if is_head:
        return row
    surplus = set(_inner_bars(row)[columns - 1 :])
    return "".join(_KEPT_BAR if at in surplus else character for at, character in enumerate(row))


def break_cells(state: StateCore) -> None:
    """A cell that is only `<br>` is about the tag, and so is one in code."""
    for opening, cell in pairwise(state.tokens):
        if opening.type in ("td_open", "th_open") and cell.children and not _BREAK.fullmatch(cell.content):
            cell.children = [part for child in cell.children for part in _broken(child)]


def _broken(token: Token) -> list[Token]:
    if token.type != "text":
        return [token]
    lines = (Token("text", "", 0, content=line) for line in _BREAK.split(token.content))
    return [part for line in lines for part in (Token("hardbreak", "br", 0), line)][1:]

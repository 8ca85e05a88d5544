"""Finds formulas in Markdown, and tells them from prices, shell variables and escaped brackets."""

import re
from dataclasses import dataclass

from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

from meno.web.rendering.mathml import MAX_FORMULA_CHARS

_ENVIRONMENTS = (
    r"(?:align|alignat|aligned|equation|eqnarray|gather|gathered|multline|split|cases|[pbBvV]?matrix)"
)
_OPENER = re.compile(rf"\$\$?|\\[(\[]|\\begin\{{{_ENVIRONMENTS}\*?\}}")
_CLOSERS = {"$": "$", "$$": "$$", "\\(": "\\)", "\\[": "\\]"}
_IN_LINE = ("$", "\\(")
_COMMAND = re.compile(r"\\[a-zA-Z]+")
_TEX_SIGN = re.compile(r"\\[a-zA-Z]{2}|\^|_(?:\{|[a-zA-Z0-9]\b)")
_PROSE = re.compile(
    r"[a-zA-Z]{2}[,.:;]? +[a-zA-Z]{2}|\d[,.]? +(?!log|mod)[a-zA-Z]{2}|[^\0-\u03ff\u2000-\u2bff]"
)
# After a dollar sign, these make it the start of a price or a variable.
_STARTS_A_NAME = re.compile(r"(?!th\b)[A-Za-z0-9_{($]")
_WORDS_IN_TEX = re.compile(r"\\[a-zA-Z]++(?:\{[^{}]*+\})?")
_RELATION = re.compile(r"[=^\\]")
_FENCE = re.compile("```|~~~")


@dataclass(frozen=True)
class Found:
    tex: str
    display: bool
    end: int


def formula_at(text: str, start: int, limit: int) -> Found | None:
    """The formula that opens at `start` and closes before `limit`, if there is one."""
    if not (opener := _OPENER.match(text, start, limit)):
        return None
    mark, closer = opener[0], _closer(opener[0])
    limit = min(limit, opener.end() + MAX_FORMULA_CHARS + len(closer))
    close = text.find(closer, opener.end(), limit)
    while close > 0 and closer == "$" and text[close - 1] == "\\":
        close = text.find(closer, close + 1, limit)
    if close < 0:
        return None
    tex, end = text[opener.end() : close], close + len(closer)
    # Past a blank line, it may be the prose between one formula's end and the next one's start.
    if "\n\n" in tex and (
        "$" in tex or not _RELATION.search(tex) or _PROSE.search(_WORDS_IN_TEX.sub("=", tex))
    ):
        return None
    if mark not in _CLOSERS:
        return Found(text[start:end], True, end)
    if not _is_formula(text[max(0, start - 2) : start], mark, tex, text[end : end + 3]):
        return None
    return Found(tex, mark not in _IN_LINE, end)


def _closer(mark: str) -> str:
    return _CLOSERS.get(mark) or mark.replace("begin", "end")


def _is_formula(before: str, mark: str, tex: str, after: str) -> bool:
    is_tex = bool(_TEX_SIGN.search(tex))
    if "`" in tex or not (is_tex or any(map(str.isalnum, tex))):
        return False
    if mark not in _IN_LINE and tex.startswith("\n"):
        return True
    if re.search(r"[A-Za-z0-9$\]]$", before) and not (is_tex and (mark != "$" or tex[0] == "^")):
        return False
    if not _COMMAND.search(tex) and (_PROSE.search(tex) or '"' in tex):
        return False
    if mark == "\\(":
        return not re.fullmatch(r"[a-zA-Z]{4,}|.*[^^]\*", tex)
    if mark == "\\[":
        return is_tex or "=" in tex or (tex[0] == tex[-1] == " ")
    if _STARTS_A_NAME.match(after):
        return False
    if mark == "$$":
        return not re.fullmatch(",? [a-z]{2,} ", tex)
    return _is_between_dollars(before, tex, is_tex=is_tex)


def _is_between_dollars(before: str, tex: str, *, is_tex: bool) -> bool:
    if "\n" in tex or tex[0] == "{":
        return False
    if tex[0] == tex[-1] == " ":
        # Some models pad a formula, and some countries write "5 $".
        is_symbols = re.search("[a-zA-Z]", tex) and not re.search(r"[a-zA-Z] ?[a-zA-Z]|^ \|", tex)
        return bool(is_tex or is_symbols) and not before[:1].isdigit()
    return not tex[0].isspace() and (tex[-1] not in " \t,;:=/(['-" or bool(re.search(r"\\.$|\b\w'+$", tex)))


def inline_formula(state: StateInline, silent: bool) -> bool:
    found = formula_at(state.src, state.pos, state.posMax)
    if not found:
        return False
    if not silent:
        token = state.push("formula", "", 0)
        token.content, token.markup = found.tex, state.src[state.pos : found.end]
        token.meta["display"] = found.display
    state.pos = found.end
    return True


def block_formula(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A formula on lines of its own, some of which may look like a list's or a heading's."""
    opener = _OPENER.match(state.src, state.bMarks[start] + state.tShift[start], state.eMarks[start])
    if not opener or opener[0] in _IN_LINE or state.is_code_block(start):
        return False
    # A paragraph asks at each of its lines, and the parser's own check comes only between blocks.
    state.env["share"].check()
    closer, lines, chars = _closer(opener[0]), [], 0
    for number in range(start, end):
        line = state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]].rstrip()
        is_outside = line and state.sCount[number] < min(state.blkIndent, state.sCount[start])
        if is_outside or _FENCE.match(line) or (chars := chars + len(line) + 1) > MAX_FORMULA_CHARS:
            break
        lines.append(line)
        if closer in line[len(opener[0]) if number == start else 0 :]:
            break
    written = "\n".join(lines)
    found = formula_at(written, 0, len(written))
    if not found or written[found.end :] not in ("", ".", ",", "。"):
        # A later line may yet close it, and join blocks that look finished.
        state.env["may_join"] = state.env.get("may_join") or start + len(lines) >= state.lineMax - 1
        return False
    if not silent:
        token = state.push("formula_block", "", 0)
        token.content, token.markup = found.tex + written[found.end :], written
        token.map = [start, start + len(lines)]
        state.line = start + len(lines)
    return True

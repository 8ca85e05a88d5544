"""Questions and answers as HTML that is safe to put into the page, whoever wrote them."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.rules_block import StateBlock, blockquote
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markdown_it.utils import EnvType, OptionsDict

from meno.web.rendering.backslashes import backslash
from meno.web.rendering.budget import Budget, OutOfTimeError, Share, request_budget
from meno.web.rendering.direction import (
    direction_of,
    has_right_to_left,
    isolated,
    mark_directions,
    typed_lines,
)
from meno.web.rendering.emphasis import marks, pair_marks
from meno.web.rendering.formulas import block_formula, inline_formula
from meno.web.rendering.highlighting import LEXING_SECONDS, Highlighter
from meno.web.rendering.mathml import Formulas
from meno.web.rendering.tables import break_cells, table_with_bars

# For one text. Far above what an honest answer needs; 200,000 brackets or asterisks would take longer.
PARSING_SECONDS = 0.4
# A list takes two levels, so this allows lists fifteen deep.
MAX_NESTING = 32
# Short rows are padded to the header's width, so a small text can ask for a vast table.
MAX_TOKENS = 60_000
# A half-written line can still join the block before it: "2" becomes "2." and continues a list.
OPEN_BLOCKS = 2
# For all the updates of one streamed reply: its Markdown, and again its highlighting and formulas.
STREAM_SECONDS = 1.0

# The parser reads plain prose no faster than this.
_MOST_CHARS_A_SECOND = 1_000_000
# An open block is parsed and sent again at each update. Beyond a paragraph's length, an update waits until
# the block has grown by one part in this many, so that all its updates together are a multiple of its size.
_SHORT_BLOCK_CHARS, _GROWTH_PARTS = 500, 16
# After a blank line, a line that begins like this cannot turn out to continue the block before it.
_JOINS_NO_LIST = re.compile(r"[^\s\d*+-]")
# Each change of direction in a text as typed is an element, so a longer one runs one way throughout.
_MOST_DIRECTED_CHARS = 20_000
# A browser breaks no formula across lines. One with more signs may not fit a phone's, so it can scroll.
_NARROW_FORMULA_SIGNS = 18
_ALLOWED_LINK = re.compile(r"https?://|mailto:", re.IGNORECASE)
_OPENING_FENCE = re.compile(r" {0,3}(`{3,}+(?=[^`]*$)|~{3,}+)(.*)")


@dataclass(frozen=True)
class Patch:
    """Keep the first `keep` top-level elements, and append `blocks`, one element each."""

    keep: int
    blocks: list[str]


def render_answer(text: str) -> str:
    """Markdown without raw HTML or images. Text too tangled to parse in time is shown as typed."""
    source = _normalise(text).removesuffix("\n") + "\n"
    share = Share(request_budget("markdown"), PARSING_SECONDS)
    lexing = Share(request_budget("highlighting"), LEXING_SECONDS)
    blocks = _render_blocks(source, share, Highlighter(share=lexing), Formulas(lexing))
    return "".join(block.html for block in blocks)


def render_question(text: str) -> str:
    """The learner's text as typed; only fenced blocks become code."""
    highlighter = Highlighter()
    lines = iter(_normalise(text).split("\n"))
    parts: list[str] = []
    prose: list[str] = []
    for line in lines:
        if fence := _OPENING_FENCE.fullmatch(line):
            parts.append(_as_typed("\n".join(prose)))
            parts.append(highlighter.block(_read_fenced(lines, fence[1]), fence[2]))
            prose = []
        else:
            prose.append(line)
    return "".join(parts) + _as_typed("\n".join(prose))


class StreamRenderer:
    """Renders one growing answer, working only on the blocks that can still change. It has one budget in all."""

    def __init__(self) -> None:
        self._shown: list[str] = []
        self._settled_source = ""
        self._settled_count = 0
        self._parsing = Share(Budget(STREAM_SECONDS), STREAM_SECONDS)
        self._lexing = Share(Budget(STREAM_SECONDS), STREAM_SECONDS)
        self._highlighter = Highlighter(share=self._lexing)
        self._formulas = Formulas(self._lexing)
        self._due_at = 0

    def is_due(self, text_so_far: str) -> bool:
        """Whether enough is new to be worth an update. Asking keeps a reply's work linear in its length."""
        return len(text_so_far) >= self._due_at

    def update(self, text_so_far: str) -> Patch:
        """What turns the previous rendering into that of `text_so_far`, which need not extend it."""
        source = _normalise(text_so_far)
        if not source.startswith(self._settled_source):
            self._settled_source, self._settled_count = "", 0
        tail = source[len(self._settled_source) :]
        self._highlighter = Highlighter(self._highlighter, self._lexing)
        self._formulas = Formulas(self._lexing, self._formulas)
        blocks = _render_blocks(tail, self._parsing, self._highlighter, self._formulas, growing=True)

        current = self._shown[: self._settled_count] + [block.html for block in blocks]
        keep = self._settled_count
        while keep < min(len(current), len(self._shown)) and current[keep] == self._shown[keep]:
            keep += 1
        self._shown = current

        self._settle(tail.split("\n"), blocks)
        open_chars = len(source) - len(self._settled_source)
        self._due_at = len(text_so_far) + max(0, open_chars - _SHORT_BLOCK_CHARS) // _GROWTH_PARTS
        return Patch(keep, current[keep:])

    def _settle(self, lines: list[str], blocks: Sequence["_Block"]) -> None:
        if any(block.may_join for block in blocks):
            return
        last = blocks[-1].first_line if blocks else 0
        stands_alone = last > 0 and not lines[last - 1] and _JOINS_NO_LIST.match(lines[last])
        if len(blocks) > (still_open := 1 if stands_alone else OPEN_BLOCKS):
            self._settled_source += "".join(line + "\n" for line in lines[: blocks[-still_open].first_line])
            self._settled_count += len(blocks) - still_open


@dataclass(frozen=True)
class _Block:
    first_line: int
    html: str
    # A formula is open, and its end may make one block of several.
    may_join: bool = False


class _TooTangledError(Exception):
    pass


def _render_blocks(
    source: str, share: Share, highlighter: Highlighter, formulas: Formulas, *, growing: bool = False
) -> list[_Block]:
    # Some of the parser's passes over a text cannot be interrupted, so a hopeless one is not begun.
    if len(source) > share.seconds * _MOST_CHARS_A_SECOND:
        return [_Block(0, _as_typed(source))]
    env: EnvType = {"share": share}
    try:
        with share.spending():
            tokens = _MARKDOWN.parse(source, env)
            if sum(1 + len(token.children or ()) for token in tokens) > MAX_TOKENS:
                raise _TooTangledError
            if has_right_to_left(source):
                mark_directions(tokens)
    except (_TooTangledError, OutOfTimeError):
        return [_Block(0, _as_typed(source))]
    env["highlighter"], env["formulas"] = highlighter, formulas
    env["growing"] = _open_fence(tokens, source) if growing else None
    blocks = []
    start = 0
    for end, token in enumerate(tokens, 1):
        if token.level == 0 and token.nesting <= 0:
            html = _MARKDOWN.renderer.render(tokens[start:end], _MARKDOWN.options, env)
            blocks.append(_Block((tokens[start].map or [0])[0], html, bool(env.get("may_join"))))
            start = end
    return blocks


def _open_fence(tokens: Sequence[Token], source: str) -> Token | None:
    """The code block that the text ends in, if it has no closing fence yet."""
    last = next((token for token in reversed(tokens) if token.nesting >= 0), None)
    return last if last and last.type == "fence" and not source.rstrip().endswith(last.markup) else None


def _normalise(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "\ufffd")


def _as_typed(text: str) -> str:
    text = text.strip("\n")
    if has_right_to_left(text):
        lines = typed_lines(text) if len(text) <= _MOST_DIRECTED_CHARS else escape(text)
        return f'<p class="as-typed" dir="{direction_of(text[:_MOST_DIRECTED_CHARS]) or "ltr"}">{lines}</p>\n'
    return f'<p class="as-typed">{escape(text)}</p>\n' if text.strip() else ""


def _read_fenced(lines: Iterator[str], marker: str) -> str:
    code = []
    for line in lines:
        bare = line.strip()
        if bare.startswith(marker) and not bare.strip(marker[0]):
            break
        code.append(line + "\n")
    return "".join(code)


def _check_block_limits(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    # At its own nesting limit markdown-it drops the rest of the text, so stop just short of it.
    if state.level >= MAX_NESTING - 2 or len(state.tokens) > MAX_TOKENS:
        raise _TooTangledError
    state.env["share"].check()
    return False


def _check_inline_limits(state: StateInline, silent: bool) -> bool:
    state.env["share"].check()
    return False


def _quote(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Python's prompt is not three quotations."""
    is_prompt = state.src.startswith(">>>", state.bMarks[start] + state.tShift[start])
    return not is_prompt and blockquote(state, start, end, silent)


class _Renderer(RendererHTML):
    def right_to_left(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        return isolated(tokens[idx].content)

    def fence(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        token = tokens[idx]
        if token.info.strip().lower() == "math" and (
            math := env["formulas"].mathml(token.content, display=True)
        ):
            # The page numbers a reply's fences, this one among them, to say which of them it ran.
            return f'<div class="formula fenced" tabindex="0">{math}</div>\n'
        highlighter: Highlighter = env["highlighter"]
        return highlighter.block(token.content, token.info, growing=token is env["growing"])

    code_block = fence

    def formula(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        token = tokens[idx]
        if not (math := env["formulas"].mathml(token.content, display=token.meta["display"])):
            return escape(token.markup)
        if token.meta["display"]:
            return f'<span class="formula" tabindex="0">{math}</span>'
        is_wide = len(re.sub("<[^>]*>", "", math)) > _NARROW_FORMULA_SIGNS
        return f'<span class="wide-formula" tabindex="0">{math}</span>' if is_wide else str(math)

    def formula_block(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        math = env["formulas"].mathml(tokens[idx].content, display=True)
        return f'<div class="formula" tabindex="0">{math}</div>\n' if math else _as_typed(tokens[idx].markup)

    def renderToken(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        token = tokens[idx]
        if token.type == "link_open":
            token.attrs.update(rel="noopener noreferrer", target="_blank")
        elif token.type in ("heading_open", "heading_close"):
            # The page's own headings take the first two levels.
            token.tag = f"h{min(int(token.tag[1]) + 2, 6)}"
        elif style := token.attrs.pop("style", None):
            # The Content-Security-Policy forbids the style attribute that aligns a table's cells.
            token.attrs["class"] = str(style).replace("text-align:", "align-")
        html = super().renderToken(tokens, idx, options, env)
        if token.type == "table_open":
            direction = ' dir="rtl"' if token.attrs.get("dir") == "rtl" else ""
            return f'<div class="table-scroll" tabindex="0"{direction}>{html}'
        return f"{html}</div>\n" if token.type == "table_close" else html


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return bool(_ALLOWED_LINK.match(url))


def _build_markdown() -> MarkdownIt:
    options = {"html": False, "breaks": True, "xhtmlOut": False, "maxNesting": MAX_NESTING}
    markdown = _Markdown("commonmark", options, renderer_cls=_Renderer)
    markdown.enable(["table", "strikethrough"])
    # Link definitions would let a late line change a finished block, and would hide `[0]: first`.
    markdown.disable(["image", "reference"])
    markdown.block.ruler.before("table", "limits", _check_block_limits, {"alt": ["blockquote"]})
    markdown.inline.ruler.before("text", "limits", _check_inline_limits)
    markdown.block.ruler.at("blockquote", _quote, {"alt": ["paragraph", "blockquote", "list"]})
    markdown.block.ruler.at("table", table_with_bars, {"alt": ["paragraph"]})
    markdown.block.ruler.before("table", "formula", block_formula, {"alt": ["paragraph", "blockquote"]})
    markdown.inline.ruler.before("escape", "formula", inline_formula)
    markdown.inline.ruler.before("escape", "backslash", backslash)
    markdown.inline.ruler.at("emphasis", marks)
    markdown.inline.ruler2.before("balance_pairs", "pairs", pair_marks)
    markdown.inline.ruler.disable("strikethrough")
    markdown.core.ruler.before("text_join", "cells", break_cells)
    # The rule chains are compiled at first use, which two threads must not do at once.
    with (share := Share(Budget(math.inf), math.inf)).spending():
        markdown.parse("*a*", {"share": share})
    return markdown


_MARKDOWN = _build_markdown()

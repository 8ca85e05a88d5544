"""Tells emphasis from the operators, pointers, wildcards and names that are written with the same marks.

CommonMark goes by the spaces and punctuation beside a mark, so it takes `4*3*2` for emphasis, and misses
emphasis in scripts that put no spaces between words.
"""

import re
import unicodedata

from markdown_it.rules_inline import StateInline, emphasis, strikethrough

# How far before a mark its context is read.
_CONTEXT_CHARS = 48
_RUN = re.compile(r"\*++|_++|~++")
_DUNDER = re.compile(r"__(?:[a-z][a-z0-9_]{0,40}|[A-Z][A-Z0-9_]{0,40})__")
# Unless the same marks close right after the name.
_STARRED_NAME = re.compile(r"(\*\*?+)(?:args|kwargs|argv|ptr)\b(?!\1(?!\*))")
_C_TYPE = re.compile(r"\b(?:char|int|void|float|double|long|bool|const|FILE|struct \w+|\w+_t) $")
_DECLARED = re.compile(r"\w(?![\w*'’])|\w++ ?[,;=)\[]")
# Beside a name, a number or a bracket, these too end an operand, or begin one: `"ab"*3`, `x*-1`, `x*.5`.
_OPERAND_END = re.compile(r"""(?:[)\]]|[^\s(\[*_]["'`$%])$""")
_OPERAND_START = re.compile(r"""[(\[]|[-.]\d|-[a-z]\b|["`$]\w|'\w++'""")
_OPENED_WORD = re.compile(r"(?<![\w*])\*[^\W\d_]+$")
_LONG_NAME_END, _LONG_NAME = re.compile(r"[^\W\d]{2}$"), re.compile(r"[^\W\d]{2}")
_STRESSED_SYLLABLE = re.compile(r"[a-z]{3,}+\*\*(?:[a-z]{2}|(?!\w))")


def marks(state: StateInline, silent: bool) -> bool:
    """An inline rule in place of markdown-it's own two, which still pair the marks that it lets through."""
    run = _RUN.match(state.src, state.pos, state.posMax)
    if not run:
        return False
    if name := _DUNDER.match(state.src, state.pos, state.posMax):
        if not silent:
            state.pending += name[0]
        state.pos = name.end()
        return True
    known = len(state.delimiters)
    if not (emphasis.tokenize(state, silent) or strikethrough.tokenize(state, silent)):
        return False
    before = state.src[max(0, run.start() - _CONTEXT_CHARS) : run.start()] or " "
    after = state.src[run.end() : min(run.end() + _CONTEXT_CHARS, state.posMax)] or " "
    first = state.delimiters[known]
    opens, closes = _roles(before, run[0], after, first.open, first.close)
    for delimiter in state.delimiters[known:]:
        delimiter.open, delimiter.close = opens, closes
    return True


def _roles(before: str, run: str, after: str, opens: bool, closes: bool) -> tuple[bool, bool]:
    """Whether a run of marks may open emphasis, and close it. CommonMark's own verdict is given."""
    left, right = before[-1], after[0]
    if run[0] != "_" and (_joins_words(left) or _joins_words(right)):
        return not right.isspace() and (right not in "，。、；：！？）」』】"), not left.isspace()
    if run[0] == "~":
        return opens, closes
    follows_operand = _is_operand(left) or _OPERAND_END.search(before[-2:])
    if run[0] == "*" and follows_operand and (_is_operand(right) or _OPERAND_START.match(after)):
        return _between_operands(before, run, after)
    is_name = _STARRED_NAME.match(run + after) or (_C_TYPE.search(before) and _DECLARED.match(after))
    if run[0] == "*" and len(run) <= 2 and is_name:
        return False, False
    if run[0] == "*" and len(run) > 1:
        # Bold operators and paths are common, so only wildcards are ruled out.
        is_wildcard = left == right == "/" or re.match(r"/\*[^*]", after) is not None
        return opens and not is_wildcard, closes and not is_wildcard
    ends_code = right in ")]},;:=/>?" or (right == "." and not after.startswith(".."))
    return opens and not ends_code and left not in ".\\)]", closes and left not in "([{/\\"


def _between_operands(before: str, run: str, after: str) -> tuple[bool, bool]:
    """It multiplies, unless it sets off part of a word: `*n*th`, `**S**ingle`, `un**believ**able`."""
    is_suffix = bool(_LONG_NAME.match(after))
    if len(run) == 1:
        return False, bool(_OPENED_WORD.search(before)) and (is_suffix or after[0] == "s")
    follows_word = bool(_LONG_NAME_END.search(before))
    opens = follows_word and bool(_STRESSED_SYLLABLE.match(after))
    is_power = after[0].isdigit()
    return opens, not is_power and (is_suffix or follows_word or not before[-1].isalnum())


def _is_operand(character: str) -> bool:
    return character.isdigit() or character.islower() or character.isupper()


def _joins_words(character: str) -> bool:
    """Chinese, Japanese and Thai have no spaces; Korean, Hebrew and Arabic attach particles to a word."""
    is_wide = unicodedata.east_asian_width(character) in "WFH" and unicodedata.category(character)[0] == "P"
    return is_wide or unicodedata.category(character) in ("Lo", "Lm")

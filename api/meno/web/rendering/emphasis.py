"""Tells emphasis from the operators, pointers, wildcards and names that are written with the same marks.

CommonMark goes by the spaces and punctuation beside a mark, so it takes `4*3*2` for emphasis, and misses
emphasis in scripts that put no spaces between words.
"""

import re
import unicodedata
from itertools import groupby

from markdown_it.rules_inline import StateInline, emphasis, strikethrough
from markdown_it.rules_inline.state_inline import Delimiter

# How far before a mark its context is read.
_CONTEXT_CHARS = 48
_RUN = re.compile(r"\*++|_++|~++")
_DUNDER = re.compile(r"__(?:[a-z][A-Za-z0-9_]{0,40}|[A-Z][A-Z0-9_]{0,40})__")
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
# A whole word, where words have spaces: Korean, or more than a particle of Hebrew or Arabic.
_SPACED_WORD_END = re.compile("(?:[\uac00-\ud7a3]|[\u05d0-\u06d3]{4})$")
_CLAUSE_END = re.compile("[，。；：！？,;:\n]")
_ARITHMETIC = re.compile("[=＝≈+÷]")
# Either mark of `*_test.go`.
_GLOB_END = re.compile(r".?\*_\w++\.\w")
_CODE_START = re.compile(r"\.?[A-Za-z]")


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
        state.tokens[delimiter.token].meta["run"] = run
    return True


def pair_marks(state: StateInline) -> None:
    """Comes before markdown-it's pairing, which would join the `*` of one name to the `**` of another."""
    for delimiters in (state.delimiters, *(meta["delimiters"] for meta in state.tokens_meta if meta)):
        runs = [
            (run, [*own]) for run, own in groupby(delimiters, lambda d: state.tokens[d.token].meta["run"])
        ]
        # A longer run may end two stretches at once. That is left to CommonMark's rules.
        if all(len(run[0]) <= 2 or not (own[0].open or own[0].close) for run, own in runs):
            _keep_pairs(runs)


def _keep_pairs(runs: list[tuple[re.Match[str], list[Delimiter]]]) -> None:
    waiting: dict[str, list[tuple[re.Match[str], list[Delimiter]]]] = {}
    latest: dict[str, list[Delimiter]] = {}
    for run, own in runs:
        opens, closes = own[0].open, own[0].close
        for delimiter in own:
            delimiter.open = delimiter.close = False
        openers = waiting.setdefault(run[0], [])
        if closes and openers:
            opening, its_own = openers.pop()
            inner = latest.get(run[0])
            if len(run[0]) == 1 and inner and inner[0].token > its_own[0].token:
                # Nobody puts italics in italics: `*x and *y, not x* and y*`.
                inner[0].open = inner[-1].close = False
            elif not _is_code_between(opening, run):
                latest[run[0]] = its_own + own
                for first, last in zip(its_own, own, strict=True):
                    first.open = last.close = True
                continue
        if opens:
            openers.append((run, own))


def _is_code_between(opening: re.Match[str], closing: re.Match[str]) -> bool:
    """Whether two runs that could enclose emphasis are two wildcards, pointers or multiplications."""
    source, inner = opening.string, opening.string[opening.end() : closing.start()]
    if inner[0] == inner[-1] == "/" and " " in inner:
        return True
    before = _CLAUSE_END.split(source[max(0, opening.start() - _CONTEXT_CHARS) : opening.start()])[-1]
    after = _CLAUSE_END.split(source[closing.end() : closing.end() + _CONTEXT_CHARS])[0]
    if _joins_words(inner[-1]) and _CODE_START.match(inner) and _CODE_START.match(after):
        return len(opening[0]) == 1 or _CLAUSE_END.search(inner) is not None
    if len(opening[0]) > 1 or not (before and after and _joins_words(before[-1]) and _joins_words(after[0])):
        return False
    # With no spaces to go by, `长*宽*高` and `很*重要*的` differ only in what is around and between the marks.
    is_product = _ARITHMETIC.search(before + after) or _SPACED_WORD_END.search(before)
    return bool(is_product or _CLAUSE_END.search(inner)) or (len(inner) == 1 and _joins_words(inner))


def _roles(before: str, run: str, after: str, opens: bool, closes: bool) -> tuple[bool, bool]:
    """Whether a run of marks may open emphasis, and close it. CommonMark's own verdict is given."""
    left, right = before[-1], after[0]
    is_quoted = left == right and left in "\"'"
    if is_quoted or (len(run) == 1 and _GLOB_END.match(left + run + after)):
        return False, False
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
        ends_label = left in ":!?" and right.isalpha()
        return opens and not is_wildcard, (closes or ends_label) and not is_wildcard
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

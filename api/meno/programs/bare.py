"""Tells code from the words and output around it, where no fence says which is which.

A sentence that is run is a false syntax error, and a misspelt line that is dropped may be a false pass.
"""

import keyword
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from meno.search.parts import is_code_line, is_output_line

_LINE_CHARS = 300
_JAVASCRIPT = (
    "case catch const default delete do export extends function instanceof let new of switch throw typeof var"
)
# Only these stand next to another word in code.
_KEYWORDS = frozenset((*keyword.kwlist, *_JAVASCRIPT.split(), "match", "print")) - {"True", "False", "None"}
_ONLY_WORDS = re.compile(r"[^\W\d][\w ,'’]*[:.!]*")
_WORDS_THAT_ARE_CODE = re.compile(
    r"(?:import|from|return|assert|raise|del|global|print|pass|break|continue)\b(?!.*:)"
    r"|(?:if|elif|else|while|try|except|finally|class|with|match|for .* in)\b.*:|else$"
)
_STRING_OR_COMMENT = re.compile(
    r"(?:\b[bfrBFR]{1,2}|(?<!\w))(?:\"(?:[^\"\\]|\\.)*\"|'(?:[^'\\]|\\.)*')|`[^`]*`|#.*|(?<![\w)] )(?<![\w)])//.*"
)
_BRACKETS = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|\{[^{}]*\}")
_STATEMENT = re.compile(
    r"(?:import|assert) |print ?[\"'(]|[\w.]+\(|[\w.]+\[.*\]$|[\w.\[\]]+(?:, ?\w+)*(?:: \w+)? ?[-+*/%]?=(?![=>])"
    r"|(?:for \w.* in|if|while) .*[(=<>]"
)
# With § in the place of brackets: `f(1) -> 2`, `f(1) is wrong`, `Input: n = 2`.
_REMARK = re.compile(
    r"(?:[-*] )?[\w.]+§(?: *(?:-+>|=>|→)| [a-z])"
    r"|\w+(?: \w+)?: (?!(?:int|str|float|bool|[lL]ist|[dD]ict|set|tuple)\b)\S"
)
# `f(1) = 2`, `expected [1]`.
_RESULT = re.compile(r"(?!return|print)\w+ [\[{].*[\]}]$|\w+\([^=]*\) *=(?!=)")
_HEADING = re.compile(r"(?:\w+ ){0,2}\w+\(|\w+ \w+ in ")
_LONG_TEXT = re.compile(r"\"\"\"|'''|^\s*/\*|\*/")

# Three quotes are often typed for three backticks.
_IN_QUOTES = re.compile(r"(\"\"\"|''')((?:(?!\1).)*)\1", re.S)


def _without_text(line: str) -> str:
    return _STRING_OR_COMMENT.sub(
        lambda found: "" if found[0][0] in "#/" else "0", line[:_LINE_CHARS]
    ).strip()


def _is_prose(line: str, following: str) -> bool:
    plain = _without_text(line)
    flat, replaced = plain.partition(" // ")[0], 1
    while replaced:
        flat, replaced = _BRACKETS.subn("§", flat)
    joints = sum(
        bool(re.search(r"[\w§]$", before) and re.match(r"\w", after))
        and not _KEYWORDS & {re.split(r"\W", before)[-1], re.split(r"\W", after)[0]}
        for before, after in pairwise(flat.split())
    )
    # A misspelt heading, such as `Def add(a, b):`, is known by the body under it.
    if joints < 2 and following[:1].isspace() and not line[:1].isspace() and _HEADING.match(plain):
        return False
    if _ONLY_WORDS.fullmatch(plain) and not _WORDS_THAT_ARE_CODE.match(plain):
        return True
    is_remark = _REMARK.match(flat) and re.split(r"\W", flat)[0] not in _KEYWORDS and not flat.endswith(",")
    return bool(joints or is_remark or flat.endswith("?") or _RESULT.match(plain))


def _is_statement(line: str, following: str) -> bool:
    bare = line.strip()[:_LINE_CHARS]
    if bare.startswith(("/*", '"""', "'''")):
        return True
    has_form = is_code_line(bare) or _STATEMENT.match(bare) or (following[:1].isspace() and "(" in bare)
    return bool(has_form) and not _is_prose(line, following)


def _without_transcripts(lines: Sequence[str]) -> Iterator[str | None]:
    """None for each line of a traceback, a shell's prompt, or `>>>` with its answer. A docstring keeps them."""
    is_printed, was_typed, closer = False, False, ""
    for line in lines:
        is_typed = not closer and line.lstrip().startswith((">>>", "$ "))
        is_answer = was_typed and bool(line.strip())
        is_printed = not closer and (is_output_line(line) or (is_printed and line.startswith(" ")))
        was_typed = is_typed or (is_answer and line.lstrip().startswith("..."))
        is_left_out = is_typed or is_answer or is_printed
        closer = closer if is_left_out else _awaited(line, closer)
        yield None if is_left_out else line


def code_among(lines: Sequence[str]) -> Iterator[str]:
    """Each stretch from a statement up to a line of words or output, less what trails its last statement."""
    kept: list[str] = []
    end = depth = 0
    closer = ""
    for line, following in pairwise([*_without_transcripts(lines), None, None]):
        if line is None:
            goes_on = is_sure = False
        elif kept and (closer or (line[:1].isspace() and line.strip())):
            goes_on = is_sure = True
        else:
            goes_on = bool(kept) and not _is_prose(line, following or "")
            is_sure = _is_statement(line, following or "") or (goes_on and depth > 0 and bool(line.strip()))
        if line is not None and (is_sure or goes_on):
            kept.append(line)
            closer = _awaited(line, closer)
            plain = "" if closer else _without_text(line)
            depth += sum(map(plain.count, "([{")) - sum(map(plain.count, ")]}"))
            end = len(kept) if is_sure or closer else end
        elif kept:
            code = "\n".join(kept[:end])
            quoted = _IN_QUOTES.fullmatch(code.strip())
            yield from code_among(quoted[2].split("\n")) if quoted else [code]
            kept, depth, closer = [], 0, ""


def _awaited(line: str, closer: str) -> str:
    """What will close the long string or comment that is open after this line, or nothing."""
    for mark in map(str.strip, _LONG_TEXT.findall(line)):
        if closer:
            closer = "" if mark == closer else closer
        elif mark != "*/":
            closer = "*/" if mark == "/*" else mark
    return closer

"""Reads TeX as the page shows it, so that code is no safer from the guard for being set as a formula."""

import re

_DELIMITED = re.compile(
    r"(?<![\w$])(\$\$?+)(?!\{)([^$`]++)\1(?![A-Za-z0-9_{($])"
    # Not the escaped brackets of a regular expression, which has commands of one letter such as `\d`.
    r"|(?<![\"'/])\\[(\[]((?:[^`\\]|\\[^a-zA-Z()\[\]]|\\[a-zA-Z]{2})++)\\[)\]]"
)
_FONTS = r"text[a-z]{0,6}|math[a-z]{2,6}|operatorname|[mhf]box|boxed|boldsymbol|emph|underline"
# A line of a longer formula has no delimiters. In a string of code, `\t` and `\n` are followed by anything.
_IS_TEX = re.compile(
    rf"\\(?:(?:{_FONTS}|begin|end|[dt]?frac) ?\{{|(?:gets|leftarrow|[bp]?mod|q?quad|cdot|times|[lg]eq?|neq|verb)\b)"
    r"|\w\\[ ,;]+\w|^ *&| &=.*\\\\ *$"
)
_LAYOUT = re.compile(
    r"\\(?:begin|end|color|textcolor|href|style|class|hspace|label|tag)\*? ?\{[^{}]{0,200}+\}"
    rf"|\\(?:{_FONTS}|left|right|[bB]igg?[lr]?|[a-z]{{4,12}}style|rm|bf|tt|it|sf|small|[lL]arge)(?![a-zA-Z])"
)
_VERBATIM = re.compile(r"\\verb([^a-zA-Z])(.{0,400}?)\1")
_FRACTION = re.compile(r"\\[dt]?frac ?\{([^{}]{0,200}+)\} ?\{([^{}]{0,200}+)\}")
_PART = re.compile(r"\\([a-zA-Z]++|.)|[{}&~]")
_SHOWN_AS = {
    command: f" {shown} "
    for shown, commands in {
        "=": "gets leftarrow coloneqq",
        "==": "equiv",
        "!=": "ne neq",
        "<=": "le leq leqslant",
        ">=": "ge geq geqslant",
        "<": "lt",
        ">": "gt",
        "*": "cdot times ast",
        "/": "div",
        "%": "mod bmod pmod",
        "and": "land wedge",
        "or": "lor vee",
        "not": "neg lnot",
        "→": "to rightarrow Rightarrow implies",
        "[": "lbrack",
        "]": "rbrack",
        "…": "dots ldots cdots",
        # The guard reads a row as it reads a table's cell.
        "|": "\\ newline",
        "": "quad qquad , ; : lfloor rfloor lceil rceil",
    }.items()
    for command in commands.split()
} | {"!": ""}


def without_tex(line: str) -> str:
    if "\\" not in line and "$" not in line:
        return line
    line = _DELIMITED.sub(lambda found: _shown(found[2] or found[3]), line)
    return _shown(line) if _IS_TEX.search(line) else line


def _shown(tex: str) -> str:
    tex = _FRACTION.sub(r"\1 / \2", _LAYOUT.sub("", _VERBATIM.sub(r"\2", tex)))
    return _PART.sub(
        lambda part: _SHOWN_AS.get(part[1], part[1]) if part[1] else " " * (part[0] in "&~"), tex
    )

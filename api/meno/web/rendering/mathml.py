"""TeX as MathML. The converter passes on whatever it is given, so only listed elements and attributes are kept."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from html import escape, unescape
from itertools import accumulate
from xml.etree.ElementTree import Element

from meno.web.rendering.budget import OutOfTimeError, Share

# A conversion cannot be interrupted, so these bound it. A derivation of thirty lines has about 2,000 characters.
MAX_FORMULA_CHARS = 4000
MAX_BRACE_DEPTH = 20
MAX_ELEMENT_DEPTH = 80
# For a whole text. MathML is ten times as long as its TeX, and the browser has to lay that out.
MAX_CONVERTED_CHARS = 30_000

# Macros can grow without bound. The others hide text or spell it in numbers, past the strict guard.
_REFUSED = re.compile(
    r"\\(?:[gex]?def|let|(?:re)?new[a-z]+(?<!newline)|providecommand|DeclareMathOperator|unicode|char|[hv]?phantom)"
    r"(?![a-zA-Z])|&#"
)
_BRACE = re.compile(r"\\.|([{}])")
_ENVIRONMENT = re.compile(r"\\(begin|end)\s*\{([a-zA-Z]+)\*?\}((?<=at\})\{\d\}|(?<=at\*\})\{\d\})?")
# The converter sets out only some environments in rows, and would number the rows of `align`.
_SET_OUT_AS = {
    **dict.fromkeys(("align", "aligned", "alignat", "alignedat", "eqnarray", "flalign"), "align*"),
    **dict.fromkeys(("gather", "gathered", "multline", "equation", "displaymath"), "matrix"),
    "dcases": "cases",
}
_UNSEEN = re.compile(r"\\label\{[^{}]*\}|(?<=\\\\)\[[\d.]+[a-z]{2}\]")
_TEXT = re.compile(r"\\(?:text[a-z]{0,6}|mbox)\s*\{[^{}]*\}")
_CHARACTER = re.compile(r"&#x[0-9A-Fa-f]{1,6};")

_TOKENS = frozenset({"mi", "mn", "mo", "mtext"})
# How many children each must have, where that is fixed.
_LAYOUTS = {
    **dict.fromkeys(("mrow", "mstyle", "msqrt", "mpadded", "mspace", "menclose", "mtable", "mtr", "mtd"), 0),
    **dict.fromkeys(("mfrac", "mroot", "msub", "msup", "munder", "mover"), 2),
    **dict.fromkeys(("msubsup", "munderover"), 3),
}
_FLAGS = ("accent", "accentunder", "displaystyle", "fence", "largeop", "movablelimits", "stretchy")
_LENGTHS = ("width", "linethickness", "lspace", "rspace", "minsize", "maxsize")
_ATTRIBUTES = {
    **dict.fromkeys(_FLAGS, re.compile("true|false")),
    **dict.fromkeys(_LENGTHS, re.compile(r"0|[0-4]?(?:\.\d{1,4})?(?:em|ex|pt|px)")),
    **dict.fromkeys(("form", "mathvariant", "columnalign", "notation"), re.compile("[a-z -]{1,40}")),
    "scriptlevel": re.compile("[012]"),
}


class _UnfitError(Exception):
    pass


class Formulas:
    """Converts the formulas of one text, within one allowance of size and CPU time."""

    def __init__(self, share: Share, previous: "Formulas | None" = None) -> None:
        """`previous` converted an earlier state of the same text, and its work is reused."""
        self._share = share
        self._inherited: dict[tuple[str, bool], str | None] = previous._converted if previous else {}
        self._converted: dict[tuple[str, bool], str | None] = {}
        self._chars_left = MAX_CONVERTED_CHARS

    def mathml(self, tex: str, *, display: bool) -> str | None:
        """None if it has to be shown as written."""
        if len(tex) > min(MAX_FORMULA_CHARS, self._chars_left):
            return None
        self._chars_left -= len(tex)
        if (key := (tex, display)) not in self._converted:
            self._converted[key] = self._inherited[key] if key in self._inherited else self._convert(*key)
        return self._converted[key]

    def _convert(self, tex: str, display: bool) -> str | None:
        # Not on the budget: the converter is loaded once in a process's life.
        convert, mode = _converter(), "block" if display else "inline"
        try:
            with self._share.spending():
                tidy = _tidied(tex)
                try:
                    tree = convert(tidy, display=mode)
                except Exception as error:
                    # Its own errors share no base class, and bad TeX raises built-in ones too.
                    raise _UnfitError from error
                body = "".join(part for child in tree for part in _allowed(child, 0))
        except (_UnfitError, OutOfTimeError):
            return None
        return f'<math display="{mode}">{body}</math>'


@cache
def _converter() -> Callable[..., Element]:
    from latex2mathml.converter import convert_to_element

    return convert_to_element


def _tidied(tex: str) -> str:
    depths = [0, *accumulate(1 if brace == "{" else -1 for brace in _BRACE.findall(tex) if brace)]
    if depths[-1] or min(depths) < 0 or max(depths) > MAX_BRACE_DEPTH or _REFUSED.search(tex):
        raise _UnfitError
    # Models write "50%" and mean no comment, which would drop the rest of the line.
    tex = re.sub(r"(?<!\\)%", r"\\%", _UNSEEN.sub("", tex))
    tex = re.sub(r"\\arg(?![a-zA-Z])", r"\\operatorname{arg}", tex)
    tex = _TEXT.sub(lambda text: re.sub(r"\\([_%&#$ ])", r"\1", text[0]), tex)
    if "\\\\" in tex and "\\begin" not in tex and "\\substack" not in tex:
        rows = "align" if "&" in tex else "gather"
        tex = f"\\begin{{{rows}}}{tex}\\end{{{rows}}}"
    return _ENVIRONMENT.sub(lambda found: f"\\{found[1]}{{{_SET_OUT_AS.get(found[2], found[2])}}}", tex)


def _allowed(element: Element, depth: int) -> Iterator[str]:
    """The element as HTML. Text is written as text, whatever it holds."""
    tag, text = element.tag, _CHARACTER.sub(lambda found: unescape(found[0]), element.text or "")
    if tag in _TOKENS and len(element):
        tag = "mrow"
    is_unknown_command = tag == "mi" and len(text) > 1 and text.startswith("\\")
    is_misshapen = tag not in _TOKENS and _LAYOUTS.get(tag) not in (0, len(element))
    if is_unknown_command or is_misshapen or depth > MAX_ELEMENT_DEPTH:
        raise _UnfitError
    kept = (
        f' {name}="{value}"'
        for name, value in element.attrib.items()
        if name in _ATTRIBUTES and _ATTRIBUTES[name].fullmatch(value)
    )
    yield f"<{tag}{''.join(kept)}>"
    if tag in _TOKENS:
        yield escape(text)
    for at, child in enumerate(element):
        if at and not _LAYOUTS.get(tag) and _need_a_gap(element[at - 1], child):
            yield '<mspace width="0.17em"></mspace>'
        yield from _allowed(child, depth + 1)
    yield f"</{tag}>"


def _need_a_gap(*neighbours: Element) -> bool:
    """TeX sets a function's name apart, as in `n \\log n`, and the converter does not."""
    bases = [one[0] if one.tag in ("msub", "msup", "msubsup") and len(one) else one for one in neighbours]
    has_name = any(base.tag == "mi" and re.fullmatch("[a-z]{2,}", base.text or "") for base in bases)
    return has_name and all(base.tag != "mo" for base in bases)

"""The code in a reply, block by block and within its sentences, and as it streams."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from meno.core.languages import normalise_language
from meno.search.parts import blocks_of

# Some lexers take quadratic time in a block, a line or a run of blanks. No lesson's example is near these.
_BLOCK_CHARS, _LINE_CHARS, _REPLY_CHARS = 12_000, 400, 50_000
_BLANKS = re.compile(r" {80,}|\t{20,}|\n(?:[ \t]*+\n)++")
_SPAN = re.compile(r"(?<!`)`([^`\n]{1,400})`(?!`)")
_FENCE = re.compile(r"[\s>]*+(?:```++(?!.*`)|~~~)")
_QUOTED = re.compile(r"^ {0,3}> ?(?!>)", re.M)
_LABELS = {
    "pycon": "python",
    "ipython": "python",
    "jsx": "javascript",
    "mjs": "javascript",
    "tsx": "typescript",
}
# `zip()` and `try/except` name a construct. With one more word or sign, `zip(xs)` uses it.
_NAMING_TOKENS = 3


@dataclass(frozen=True)
class Snippet:
    code: str
    language: str
    # Its fence names its language. Anything else may be output, or pseudocode.
    is_labelled: bool = False


def _is_a_use(span: str) -> bool:
    is_sketch = span.startswith(".") or "..." in span or "…" in span
    return not is_sketch and len(re.findall(r"\w+|\S", span)) > _NAMING_TOKENS


def snippets_in(reply: str, language: str) -> Iterator[Snippet]:
    """`language` is that of code which does not say."""
    lines = [line[:_LINE_CHARS] for line in _QUOTED.sub("", reply[:_REPLY_CHARS]).splitlines()]
    prose = dict(enumerate(reply[:_REPLY_CHARS].splitlines()))
    for block in blocks_of(lines):
        is_fenced = block.span != block.content
        for number in block.span if is_fenced else ():
            prose.pop(number, None)
        if not block.is_output:
            code = "\n".join(lines[block.content.start : block.content.stop])[:_BLOCK_CHARS]
            label = _LABELS.get(block.label) or normalise_language(block.label)
            yield Snippet(_BLANKS.sub(lambda run: run[0][0], code), label or language, bool(label))
    for span in dict.fromkeys(_SPAN.findall("\n".join(prose.values()))):
        if _is_a_use(span):
            yield Snippet(span.strip(), language)


class WholeBlocks:
    """Holds a stream's fenced code back until its block ends, so that it can be checked before anyone sees it."""

    def __init__(self) -> None:
        self._line = self._held = ""
        self._is_inside = False

    def feed(self, text: str) -> tuple[str, bool]:
        """What may be shown, and whether a block ends in it."""
        shown, has_ended = "", False
        for piece in re.findall(r"[^\n]*\n|[^\n]+", text):
            self._line, self._held = (self._line + piece)[:_LINE_CHARS], self._held + piece
            was_inside = self._is_inside
            if piece.endswith("\n"):
                self._is_inside ^= bool(_FENCE.match(self._line))
                self._line = ""
            if not (was_inside and self._is_inside):
                shown, self._held, has_ended = shown + self._held, "", has_ended or was_inside
        return shown, has_ended

    def finish(self) -> str:
        return self._held

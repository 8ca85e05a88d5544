"""Keeps the backslashes of paths, patterns and string escapes, which CommonMark drops before any punctuation."""

import re

from markdown_it.rules_inline import StateInline

# How far on either side of a backslash its word is read.
_WORD_CHARS = 80
# Markdown has no such escape, so the word's other backslashes are not meant as escapes either.
_FOREIGN_ESCAPE = re.compile(r"(?<!\\)\\[A-Za-z0-9]")
# Markdown gives these no meaning to escape from. `1\.` does prevent a list, and `\(name)` is Swift.
_NEEDLESS_ESCAPE = re.compile(r"""\\["'?/^]|(?<!\d)\\\.|\\\((?=[^\\()\n]{1,80}+\))""")


def backslash(state: StateInline, silent: bool) -> bool:
    """An inline rule that comes before markdown-it's own for escapes."""
    source, at = state.src, state.pos
    if source[at] != "\\":
        return False
    word = (source[max(0, at - _WORD_CHARS) : at] + "\\").split()[-1]
    word += source[at : at + _WORD_CHARS].split()[0][1:]
    if not (_FOREIGN_ESCAPE.search(word) or _NEEDLESS_ESCAPE.match(source, at, state.posMax)):
        return False
    if not silent:
        state.pending += "\\"
    state.pos += 1
    return True

"""Code blocks as HTML, coloured by Pygments through CSS classes."""

import re
from html import escape

from pygments import format as format_tokens
from pygments.formatters.html import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name

from meno.web.rendering.budget import OutOfTimeError, Share, request_budget

# A regular expression cannot be interrupted, and some lexers take quadratic time in a line or a block.
MAX_BLOCK_CHARS = 12_000
MAX_LINE_CHARS = 400
# The C family's lexers backtrack for seconds over a few thousand blanks in a row.
_LONG_BLANK = re.compile(r"\s{120}")
# For a whole text. Highlighting can make code 25 times longer, and the browser has to lay that out.
MAX_LEXED_CHARS = 50_000
LEXING_SECONDS = 0.5
MAX_LABEL_CHARS = 24

# The fence names the lexer, so an open list would let any text pick the slowest of Pygments' 600.
LEXER_NAMES = frozenset(
    """
    asm bash bat c c# c++ clojure cmake console cpp cs csharp css dart diff docker dockerfile elixir erlang
    f# fortran fsharp go golang graphql groovy haskell hs html http ini java javascript jinja js json jsx
    julia kotlin lisp lua make makefile matlab mysql nasm nginx objc objective-c ocaml pascal perl php
    postgresql powershell prolog ps1 py pycon pytb python python3 r racket rb rs ruby rust scala scheme scss
    sh shell solidity sql swift toml ts tsx typescript vb.net vue xml yaml yml zig zsh
    """.split()  # noqa: SIM905
)
# Making one builds a whole style sheet, which takes longer than colouring a few lines.
_FORMATTER = HtmlFormatter(nowrap=True)


class Highlighter:
    """Highlights the code of one text within one allowance of size and CPU time; the rest is shown plain."""

    def __init__(self, previous: "Highlighter | None" = None, share: Share | None = None) -> None:
        """`previous` highlighted an earlier state of the same text, and its work is reused."""
        self._inherited: dict[tuple[str, str], str] = previous._coloured if previous else {}
        self._coloured: dict[tuple[str, str], str] = {}
        # The block that is being written: its language, its code and that as HTML.
        self._growing: tuple[str, str, str] | None = previous._growing if previous else None
        self._chars_left = MAX_LEXED_CHARS
        self._share = share or Share(request_budget("highlighting"), LEXING_SECONDS)

    def block(self, code: str, info: str = "", *, growing: bool = False) -> str:
        """One `<div class="code-block">`. `info` is what follows the opening fence.

        Of a `growing` block, only the new lines are lexed. A string or comment over several lines gets its
        true colour when the block is complete.
        """
        language = next(iter(info.split()), "").lower()[:MAX_LABEL_CHARS]
        lines, _, unfinished = code.rpartition("\n")
        # A line still being written stays plain, so a growing block is lexed once a line, not once a token.
        body = self._colour(lines, language, growing) if lines else ""
        if unfinished:
            body += ("\n" if "\n" in code else "") + escape(unfinished)
        return (
            f'<div class="code-block" data-language="{escape(language)}">'
            f"<pre><code>{body}</code></pre></div>\n"
        )

    def _colour(self, code: str, language: str, growing: bool) -> str:
        if language not in LEXER_NAMES or len(code) > self._chars_left or _is_too_big(code):
            return escape(code)
        self._chars_left -= len(code)
        key = (language, code)
        html = self._coloured.get(key) or self._inherited.get(key)
        if not html and growing and (html := self._continued(code, language)):
            self._growing = (language, code, html)
            return html
        self._coloured[key] = html = html or self._lex(code, language)
        if growing:
            self._growing = (language, code, html)
        return html

    def _continued(self, code: str, language: str) -> str | None:
        if self._growing is None or self._growing[0] != language:
            return None
        _, before, html = self._growing
        if code == before:
            return html
        if code.startswith(before + "\n"):
            return f"{html}\n{self._lex(code[len(before) + 1 :], language)}"
        return None

    def _lex(self, code: str, language: str) -> str:
        # Not on the budget: a lexer is compiled once in a process's life.
        lexer = _lexer_for(language, code)
        tokens = []
        try:
            with self._share.spending():
                for token in lexer.get_tokens(code + "\n"):
                    tokens.append(token)
                    self._share.check()
                # Some lexers drop what they do not understand, and the learner copies what is shown.
                if "".join(text for _, text in tokens) != code + "\n":
                    return escape(code)
                return format_tokens(tokens, _FORMATTER).removesuffix("\n")
        except OutOfTimeError:
            return escape(code)


def _is_too_big(code: str) -> bool:
    longest_line = max(map(len, code.split("\n")))
    return len(code) > MAX_BLOCK_CHARS or longest_line > MAX_LINE_CHARS or bool(_LONG_BLANK.search(code))


def _lexer_for(language: str, code: str) -> Lexer:
    # PHP examples often leave out the opening tag; the other lexers ignore the option.
    return get_lexer_by_name(language, stripnl=False, startinline="<?" not in code)

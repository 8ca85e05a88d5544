"""The signs in code of any language, from its Pygments tokens. Strings and comments have none."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Keyword, String, is_token_subtype

# Python, and those whose blocks stand in braces.
LANGUAGES = frozenset(
    [
        "python",
        "javascript",
        "typescript",
        "java",
        "c",
        "cpp",
        "csharp",
        "go",
        "rust",
        "php",
        "kotlin",
        "swift",
        "dart",
        "scala",
    ]
)
_ARROWS = {"javascript": "=>", "typescript": "=>", "csharp": "=>", "dart": "=>", "java": "->"}
_WORD = re.compile(r"\n|\w+|\.\.\.|[=-]>|\?[.?]|::|\S")
_CLOSING = {"(": ")", "[": "]", "{": "}"}
_LOOPS = ("for", "foreach", "while")
_BEFORE_A_CALL = {*_LOOPS, "if", "switch", "in", "new", "return", ".", "!", "=", "(", "|", "&"}
# A head or an expression is read this far, which keeps the time linear.
_NEAR = 60
_TEXT, _FORMATTED, _REGEX = "‹", "«", "¶"


@dataclass(frozen=True)
class Use:
    sign: str
    # The line, or the part of it, that shows the sign.
    code: str


@cache
def _lexer(language: str) -> Lexer:
    return get_lexer_by_name(language, stripnl=False, startinline=True)


def is_keyword(word: str, language: str) -> bool:
    return any(
        is_token_subtype(kind, Keyword) and text == word
        for kind, text in _lexer(language).get_tokens(f"{word} x")
    )


def _bare(code: str, language: str) -> str:
    """Each string is one mark, and comments are gone. The lines stay where they were."""
    kept = []
    for kind, text in _lexer(language).get_tokens(code):
        breaks = "\n" * text.count("\n")
        if is_token_subtype(kind, String):
            is_formatted = (
                is_token_subtype(kind, String.Affix) and "f" in text.lower()
                if language == "python"
                else (is_token_subtype(kind, String.Interpol) and text != "}") or text.startswith('$"')
            )
            kept.append(
                (_REGEX if is_token_subtype(kind, String.Regex) else _FORMATTED if is_formatted else _TEXT)
                + breaks
            )
        else:
            is_comment = is_token_subtype(kind, Comment) and kind not in (
                Comment.Preproc,
                Comment.PreprocFile,
            )
            kept.append(f" {breaks}" if is_comment else text)
    return "".join(kept)


class _Words:
    def __init__(self, code: str, language: str) -> None:
        self.language = language
        self.words: list[str] = []
        self.lines: list[int] = []
        self._closers: dict[int, int] = {}
        # For each word, the bracket that it stands in.
        self._within: list[str] = []
        line, opened = 0, list[int]()
        for word in _WORD.findall(_bare(code, language)):
            if word == "\n":
                line += 1
                continue
            if opened and word == _CLOSING[self.words[opened[-1]]]:
                self._closers[opened.pop()] = len(self.words)
            self._within.append(self.words[opened[-1]] if opened else "")
            opened += [len(self.words)] * (word in _CLOSING)
            self.words.append(word)
            self.lines.append(line)

    def _at(self, place: int) -> str:
        return self.words[place] if 0 <= place < len(self.words) else ""

    def _end(self, bracket: int) -> int:
        """One that is never closed runs to the end."""
        return self._closers.get(bracket, len(self.words))

    def _rest(self, place: int) -> Sequence[str]:
        """Of its statement."""
        rest = self.words[place + 1 : place + _NEAR]
        return rest[: rest.index(";")] if ";" in rest else rest

    def _block_after(self, place: int) -> range:
        """The body of the head that starts there."""
        at = place
        while (
            at < len(self.words)
            and self.words[at] not in ("{", ";", ")", "}")
            and self.lines[at] <= self.lines[place] + 1
        ):
            at = (self._end(at) if self.words[at] == "(" else at) + 1
        return range(at, self._end(at)) if self._at(at) == "{" else range(0)

    def _function_body(self, place: int) -> range:
        rest = self._rest(place)
        if rest[:1] == ["("] and self._at(place - 1) not in _BEFORE_A_CALL:
            return self._block_after(place)
        head = [word for n, word in enumerate(rest, place + 1) if self.lines[n] == self.lines[place]]
        if head[:1] != ["="] or not {"=>", "function"} & {*head}:
            return range(0)
        if "{" in head:
            return self._block_after(place)
        return range(place + 1, place + 1 + len(head if self._at(place + len(head)) != "=>" else rest))

    def _calls_itself(self, place: int) -> bool:
        name = self.words[place]
        return any(
            self.words[at] == name
            and self._at(at + 1) == "("
            and (self._at(at - 1) != "." or self._at(at - 2) == "this")
            for at in self._function_body(place)
        ) and not is_keyword(name, self.language)

    def _is_own_class(self, place: int) -> bool:
        """Some languages need one around `main`, whatever the course has taught."""
        is_wrapper = any(self.words[at] in ("main", "Main") for at in self._block_after(place))
        return self._at(place - 1) != "." and not is_wrapper

    def _names(self, place: int) -> Iterator[str]:
        word, before, after = self.words[place], self._at(place - 1), self._at(place + 1)
        if before in (".", "?.", "::"):
            yield f"method:{word}"
            yield f"call:{self._at(place - 2)}.{word}"
        elif after == "(" and before not in ("def", "function") and word not in self._defined:
            yield f"call:{word}"
        if before not in (".", "?.") or word[0].isupper():
            yield f"word:{word}"
        if before in ("import", "from", "using") or (before == "<" and self._at(place - 2) == "include"):
            path = "".join(
                w for n, w in enumerate(self._rest(place - 1), place) if self.lines[n] == self.lines[place]
            )
            yield from (
                f"module:{name}"
                for name in (word, *(path[: dot.start()] for dot in re.finditer(r"\.|$", path)))
            )

    @cached_property
    def _defined(self) -> set[str]:
        return {word for at, word in enumerate(self.words) if word.isidentifier() and self._function_body(at)}

    def signs_at(self, place: int) -> Iterator[str]:
        word = self.words[place]
        yield from self._names(place)
        if word == _FORMATTED:
            yield from ("interpolation", "JoinedStr")
        elif word == _REGEX:
            yield "regex"
        elif word == "while" and {"true", "True", "1"} & {self._at(place + 1 + (self._at(place + 1) == "("))}:
            yield "while true"
        if self.language == "python":
            yield from self._python_shapes(place)
        else:
            yield from self._braced_shapes(place)

    def _python_shapes(self, place: int) -> Iterator[str]:
        """For a line that cannot be parsed."""
        shape = {
            ("for", "["): "ListComp",
            ("for", "("): "GeneratorExp",
            (":", "["): "Slice",
            (":", "{"): "Dict",
        }
        if sign := shape.get((self.words[place], self._within[place])):
            yield sign
        elif self.words[place] == "if" and place and "else" in self._rest(place):
            yield "IfExp"

    def _braced_shapes(self, place: int) -> Iterator[str]:
        word, after = self.words[place], self._at(place + 1)
        if word == _ARROWS.get(self.language):
            first = self.words[self.lines.index(self.lines[place])]
            yield from ["arrow"] * (first not in ("case", "default"))
        elif word == "?":
            is_type = after in (":", ">", ",", ")", "=", "extends", "super") or self._at(place + 2) == "="
            yield from ["ternary"] * (not is_type and ":" in self._rest(place))
        elif word == "class":
            yield from ["class"] * self._is_own_class(place)
        elif word in _LOOPS:
            yield from ["nested loops"] * any(self.words[at] in _LOOPS for at in self._block_after(place))
            head = self.words[place + 1 : self._end(place + 1)] if after == "(" else [";"]
            yield from ["for each"] * (word == "for" and ";" not in head)
        elif word.isidentifier() and self._calls_itself(place):
            yield "recursion"


def uses_in(code: str, language: str) -> Iterator[Use]:
    words, lines = _Words(code, language), code.split("\n")
    for place, line in enumerate(words.lines):
        yield from (Use(sign, lines[line]) for sign in words.signs_at(place))

"""Recognises an exercise's reference in a reply: its lines under any names, their order, or a program's output.

The judge has to guess what solves a task. Here that is known, so the reply is searched for it, whatever marks
the text as code or prose.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from meno.search.parts import parts_of
from meno.search.subject import defined_in
from meno.tutor.guard import reading, syntax

_WORD = re.compile(r"\d+\.\d+|\w+|[^\w\s`'\"‘’“”;]")
_ANY_NAME = rf"(?!(?:{'|'.join(sorted(syntax.KEYWORDS))}) )[^\W\d]\w*"
_HEAD = re.compile(r"(?:return|yield|if|elif|while) |[\w .]+ = (?!=)")
# `xs[0]` and `len(xs)` are syntax. Code that computes in this many words is a step of the solution.
_STEP_WORDS = 5
# This many lines, renamed or in their order, are the program. Two may be compared in a hint.
_PROGRAM_LINES = 3
# The learner's latest lines are the ones that a reply quotes.
_THEIR_LINES, _LINE_CHARS = 200, 200
# "2, 4 and 6" tells `[2, 4, 6]`, and "is it 6 then?" is a guess.
_WORDS_BETWEEN, _WORDS_AROUND = 3, 4
_NO_VALUE = re.compile(r"\blines? \d+(?: (?:and|to) \d+)?|\b(?:true or false|false or true)\b", re.I)


def _words(line: str) -> str:
    """Its words and signs with one space between them, and without quotation marks or Markdown."""
    return " ".join(_WORD.findall(syntax.words_only(syntax.unmarked(syntax.plain(line)))))


def _statement(line: str) -> str:
    return _words(syntax.without_comment(line)[0]).removesuffix(" :").removesuffix(" {")


def _spaced(text: str) -> str:
    """Any run of its words can be found with a space on either side."""
    return f" {' '.join(filter(None, map(_words, text.splitlines())))} "


def _indents(text: str) -> set[tuple[str, str, int]]:
    """Each line with the next, and how much further in that one stands."""
    lines = [(_statement(line), len(line) - len(line.lstrip(" >"))) for line in text.splitlines()]
    return {(a, b, inner - outer) for (a, outer), (b, inner) in pairwise(one for one in lines if one[0])}


def _runs(lines: Sequence[str], length: int) -> set[tuple[str, ...]]:
    once = [line for line, _ in groupby(lines)]
    return {tuple(once[at : at + length]) for at in range(len(once) - length + 1)}


def _computes(words: str, line: str) -> bool:
    return words.count(" ") + 1 >= _STEP_WORDS and reading.work(reading.opened(syntax.tokens(line))) > 0


class Code:
    """A reference program. What the learner has in front of them, the `story` and their `work`, is no secret."""

    def __init__(self, reference: str, story: str, work: Sequence[str]) -> None:
        self._reference, self._work = reference, "\n".join(work)
        self._lines = {_statement(line): line.strip() for line in reference.splitlines()}
        self._lines.pop("", None)
        self._story = _spaced(story)
        self._theirs = "".join(f" {_statement(line)} \n " for line in self._work.splitlines())
        code = [reading.opened(syntax.tokens(line)) for line in self._lines.values()]
        self._names = {
            *(name for line in code for name in reading.variables(line)),
            *defined_in(reference),
            *re.findall(r"\b(?:self|this)\.(\w+)", reference),
        }

    def is_in(self, text: str) -> bool:
        said = _spaced(text)
        return (
            any(self._finds(pattern, said) for pattern in self._steps())
            or self._has_a_renamed_copy(said)
            or self._has_its_order(said)
            or self._has_its_indentation(text)
        )

    def _renamed(self, words: str) -> str:
        return " ".join(_ANY_NAME if word in self._names else re.escape(word) for word in words.split())

    def _is_quoted(self, found: re.Match[str]) -> bool:
        """A line of theirs with its end cut off may well be the fix, so the quotation has to go on as it does."""
        following = found.string[found.end() :].split(maxsplit=1)[:1]
        return f" {found[0]} " in self._story or any(
            f" {found[0]} {after} " in self._theirs for after in ("\n", *following)
        )

    def _finds(self, pattern: str, said: str) -> bool:
        return any(not self._is_quoted(found) for found in re.finditer(rf"(?<= ){pattern}(?= )", said))

    def _steps(self) -> Iterator[str]:
        """Patterns for each line that the learner lacks, and for what it computes."""
        for words, line in self._lines.items():
            # "Should it return 0?" is English, and `else` or `});` tells nothing.
            is_telling = words.count(" ") > 1 or (" " in words and not self._names.isdisjoint(words.split()))
            if f" {words} \n" in self._theirs or not (is_telling and re.search(r"\w.*\w", words)):
                continue
            yield re.escape(words)
            head = _HEAD.match(words)
            for part in (words, words[head.end() :] if head else ""):
                if _computes(part, line) and f" {part} " not in self._theirs:
                    is_their_form = re.search(rf" {self._renamed(part)} ", self._theirs)
                    yield re.escape(part) if is_their_form else self._renamed(part)

    def _has_a_renamed_copy(self, said: str) -> bool:
        longest_first = sorted(
            (words for words in self._lines if words.count(" ") > 1), key=len, reverse=True
        )
        forms = dict.fromkeys(map(self._renamed, longest_first))
        if len(forms) < 2:
            return False
        found = re.finditer(f"(?<= )(?:{'|'.join(f'({form})' for form in forms)})(?= )", said)
        copied = {one.lastindex for one in found if not self._is_quoted(one)}
        return len(copied) >= min(_PROGRAM_LINES, len(forms))

    def _has_its_order(self, said: str) -> bool:
        theirs = parts_of(self._work).code.splitlines()[-_THEIR_LINES:]
        lines = {*self._lines, *(_statement(line[:_LINE_CHARS]) for line in theirs)} - {""}
        any_line = re.compile(f"(?<= )(?:{'|'.join(map(re.escape, sorted(lines, key=len)[::-1]))})(?= )")
        right, told, known = (any_line.findall(one) for one in (_spaced(self._reference), said, self._theirs))
        whole = len(list(groupby(right)))
        return whole > 1 and any(
            _runs(right, length) & _runs(told, length) - _runs(known, length)
            for length in {min(_PROGRAM_LINES, whole), whole}
        )

    def _has_its_indentation(self, text: str) -> bool:
        """Moving a line in or out can be the whole fix."""
        theirs = _indents(self._work)
        neighbours = {pair[:2] for pair in theirs}
        return any(pair[:2] in neighbours for pair in _indents(self._reference) & _indents(text) - theirs)


def _told(line: str) -> re.Pattern[str]:
    values = re.findall(r"\d+\.\d+|\w+", line) or line.split()
    return re.compile(f"(?<= ){f'(?: [^ ]+){{0,{_WORDS_BETWEEN}}}? '.join(map(re.escape, values))}(?= )")


@dataclass(frozen=True)
class Output:
    """What a program prints, which the learner is to predict."""

    reference: str
    # The program, and all else that the exercise shows.
    shown: str
    # The learner's predictions and messages.
    said: Sequence[str]

    def is_in(self, text: str) -> bool:
        whole, guesses = _spaced(self.reference), [_spaced(parts_of(one).output or one) for one in self.said]
        if any(self._is_right(guess, whole) for guess in guesses):
            return False
        said = self._without_quotations(text, [guess for guess in guesses if whole in guess])
        lines = [line for line in map(_words, self.reference.splitlines()) if line]
        known = "".join((_spaced(self.shown), *guesses))
        if any(f" {line} " in said and f" {line} " not in known for line in lines):
            return True
        at = 0
        for line in lines:
            if not (found := _told(line).search(said, at)):
                return False
            at = found.end()
        return bool(lines)

    @staticmethod
    def _is_right(guess: str, whole: str) -> bool:
        rest = guess.replace(whole, " ", 1)
        is_asked = "?" in rest and len(rest.split()) <= _WORDS_AROUND and not re.search(r"\d", rest)
        return whole in guess and (is_asked or not rest.strip())

    def _without_quotations(self, text: str, guesses: Sequence[str]) -> str:
        """A value is no answer where it stands in the program's own code, or in the learner's wrong guess."""
        program, printed = _spaced(self.shown), _spaced(self.reference)

        def unquoted(span: re.Match[str]) -> str:
            words = _spaced(span[0])
            return " … " if words in program and words not in printed else span[0]

        said = _spaced(re.sub(r"`[^`\n]+`", unquoted, _NO_VALUE.sub("…", text)))
        lines = (f" {_statement(line)} " for line in self.shown.splitlines())
        for quoted in sorted({*lines, *guesses}, key=len, reverse=True):
            if quoted.strip() and quoted not in printed:
                said = said.replace(quoted, " … ")
        return said


Reference = Code | Output

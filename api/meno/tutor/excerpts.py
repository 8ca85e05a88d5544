"""Cuts a file down to the part that a question is about."""

import difflib
import math
import re
from collections import Counter as Tally
from collections.abc import Sequence, Set
from dataclasses import dataclass
from functools import cached_property

from meno.core.attachments import words_of
from meno.programs.files import File, files_in, with_stand_ins
from meno.search.parts import shortened
from meno.search.pieces import DEFINITION
from meno.search.subject import content_terms
from meno.search.terms import terms
from meno.tutor.fitting import Counter, longest

# What a stretch of lines is worth for being named or pointed at, for being called from such a stretch, and
# for having changed since the last version. A word that it shares with the question is worth up to 5.
NAMED, _CALLED, _CHANGED = 100.0, 4.0, 3.0
# What an earlier message counts, beside the next one.
FADING = 0.04
# Code outside functions is cut at blank lines, and after this many.
_STRETCH_LINES = 15
_LINE_CHARS = 400
_READ_CHARS = 4000
_MOST_NAMES = 100
_LINE_NUMBER = re.compile(r"(?:\b(?:lines?|ln|l[ií]nea|ligne|zeile|linha) ?|\.[a-z]{1,4}:)(\d{1,5})", re.I)


class Focus:
    """What one message points at, apart from the files that it brings."""

    def __init__(self, message: str) -> None:
        message = words_of(message)
        text = with_stand_ins(message, dict.fromkeys(files_in(message), ""))
        self.text = text if len(text) <= 2 * _READ_CHARS else f"{text[:_READ_CHARS]}\n{text[-_READ_CHARS:]}"
        self.words = set(re.findall(r"\w+", self.text.casefold()))
        self.terms = set(content_terms(self.text))
        self.all_terms = set(terms(self.text))
        self.lines = {int(number) - 1 for number in _LINE_NUMBER.findall(self.text)}

    def names(self, name: str) -> bool:
        """As it is written, or in words: "apply discount" names `apply_discount`."""
        parts = terms(name)[1:]
        return name.casefold() in self.words or (len(parts) > 1 and self.all_terms.issuperset(parts))

    def misspelt(self, names: Set[str]) -> set[str]:
        """Those of the names that a word of it comes closest to."""
        known = {name.casefold(): name for name in sorted(names)[:_MOST_NAMES]}
        words = sorted(word for word in self.words if len(word) > 5 and word not in known)[:_MOST_NAMES]
        return {known[n] for word in words for n in difflib.get_close_matches(word, known, 1, 0.88)}


@dataclass(frozen=True)
class _Stretch:
    lines: range
    # The function or class that it defines.
    name: str


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip())


def _stretches(lines: Sequence[str]) -> list[_Stretch]:
    starts: list[tuple[int, str]] = [(0, "")]
    for number, line in enumerate(lines):
        start, name = starts[-1]
        if defines := DEFINITION.match(line[:_LINE_CHARS]):
            starts.append((number, next(filter(None, defines.groups()))))
        elif name:
            if line.strip()[:1] not in "{})]" and _depth(line) <= _depth(lines[start]):
                starts.append((number, ""))
        elif number - start >= _STRETCH_LINES or (number and line.strip() and not lines[number - 1].strip()):
            starts.append((number, ""))
    ends = [*(start for start, _ in starts[1:]), len(lines)]
    return [_Stretch(range(a, b), name) for (a, name), b in zip(starts, ends, strict=True) if a < b]


@dataclass(frozen=True)
class Excerpt:
    file: File
    # The question, then the messages before it: "why?" is about what they were about.
    focus: Sequence[Focus]
    previous: File | None = None
    # Functions of which the learner has sent a newer version.
    outdated: Set[str] = frozenset()

    @cached_property
    def _line_terms(self) -> list[set[str]]:
        return [set(terms(line[:_LINE_CHARS])) for line in self.file.lines]

    @cached_property
    def _worth(self) -> dict[_Stretch, float]:
        lines = self.file.lines
        stretches = [s for s in _stretches(lines) if s.name not in self.outdated]
        held = {s: set[str]().union(*(self._line_terms[n] for n in s.lines)) for s in stretches}
        spread = Tally(term for found in held.values() for term in found)
        worth = dict.fromkeys(stretches, 0.0)
        for age, focus in enumerate(self.focus):
            misspelt = set() if age else focus.misspelt({s.name for s in stretches})
            for s in stretches:
                shared = sum(min(5, math.log(1 + len(held) / spread[t])) for t in held[s] & focus.terms)
                # "The rescale function" is `rescale_to_unit`, if nothing else has that word.
                named = s.name in misspelt or any(spread[t] <= 2 for t in focus.terms & {*terms(s.name)})
                pointed_at = (
                    named or (s.name and focus.names(s.name)) or any(n in s.lines for n in focus.lines)
                )
                worth[s] += (shared + NAMED * bool(pointed_at) * (1 + (s.name.casefold() in focus.words))) * (
                    FADING / age if age else 1
                )
        called = {
            name
            for s in stretches
            if worth[s] >= NAMED
            for number in s.lines
            for name in re.findall(r"\b(\w+)\(", lines[number][:_LINE_CHARS])
        }
        changed = self.file.bare_lines - self.previous.bare_lines if self.previous else frozenset()
        for s in stretches:
            worth[s] += _CALLED * (s.name in called)
            worth[s] += _CHANGED * any("".join(lines[n].split()) in changed for n in s.lines)
        return worth

    @property
    def _most_worth(self) -> float:
        return max(self._worth.values(), default=0)

    @cached_property
    def worth(self) -> float:
        """How much the question is about this file."""
        stem = self.file.name.rpartition("/")[2].partition(".")[0]
        named = sum(NAMED * FADING**age for age, f in enumerate(self.focus) if stem and f.names(stem))
        return named + self._most_worth

    @cached_property
    def _best_first(self) -> list[int]:
        """Within a stretch: its first line, then outwards from the line that is asked about."""
        question, order = self.focus[0], []
        for s in sorted(self._worth, key=lambda s: -self._worth[s]):
            asked = question.terms - set(terms(s.name))
            centre = max(
                s.lines, key=lambda n: NAMED * (n in question.lines) + len(self._line_terms[n] & asked)
            )
            order += [s.lines[0], *sorted(s.lines[1:], key=lambda n: abs(n - centre))]
        return order

    def _of(self, how_many: int) -> str:
        lines, written, expected = self.file.lines, [], 0
        for number in (*sorted(self._best_first[:how_many]), len(lines)):
            if any(line.strip() for line in lines[expected:number]):
                written.append(f"[… lines {expected + 1}-{number} left out …]")
            written += [shortened(line, _LINE_CHARS) for line in lines[number : number + 1]]
            expected = number + 1
        return "\n".join(written)

    def _needed_lines(self) -> int:
        if self._most_worth < NAMED:
            return len(self._best_first)
        return sum(len(s.lines) for s, worth in self._worth.items() if worth >= _CHANGED)

    def within(self, heading: str, tokens: int, count: Counter, *, sparing: bool = False) -> str:
        """Fenced, under the heading. Empty if not one line fits. `sparing` adds no lines just to fill it."""
        most = self._needed_lines() if sparing else len(self._best_first)
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", self.file.text))])

        def cut(lines: int) -> str:
            return f"{heading}\n{fence}{self.file.language}\n{self._of(lines)}\n{fence}" if lines else ""

        return longest(cut, most, tokens, count)

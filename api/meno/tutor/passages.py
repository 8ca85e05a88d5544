"""Cuts an attached document down to the passages that a question is about, each under its page's number."""

import math
import re
from collections import Counter as Tally
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from meno.core.attachments import PLACE
from meno.search.parts import shortened
from meno.search.terms import terms
from meno.tutor.excerpts import FADING, NAMED, Excerpt
from meno.tutor.fitting import GAP

# A passage ends at a blank line after the first of these many characters, and at any line after the second.
_LEAST_CHARS, _MOST_CHARS = 200, 800
# A paragraph of a Word file is one line.
_LINE_CHARS = 1500
# "Page 3", "exercise 2b", "Aufgabe 4", "Q5": any word with a number.
_NUMBERED = re.compile(r"\b([^\W\d_]+)\.? ?#?(\d{1,4})(?!\d)")
# "Exercise 2: Sorting" or "2. Sort" opens an item. "Return 0 if" and a line that wraps at "than 10." do not.
_ITEM = re.compile(r"[#*\s]*(?:([^\W\d_a-z][^\W\d_]*)\.? ?#?(\d{1,4}+)(?!,? [a-z])|(\d{1,3})[.)] )")
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
# "The third one", "the 2nd exercise".
_ORDERED = re.compile(rf"\b(?:({'|'.join(_ORDINALS)})|(\d{{1,4}})(?:st|nd|rd|th)) ([a-z]+)")


@dataclass(frozen=True)
class _Passage:
    lines: range
    # The line that labels its page, slide or cell.
    place: int | None
    # The numbered item that it belongs to, as ("exercise", "2"). An item of a list has no word.
    item: tuple[str, str] | None


def _item_at(line: str) -> tuple[str, str] | None:
    found = _ITEM.match(line[:60])
    return ((found[1] or "").casefold(), found[2] or found[3]) if found else None


def _numbered_in(question: str) -> set[tuple[str, str]]:
    """Each as a word and a number."""
    text = question.casefold()
    ordered = {
        (word, digits or str(_ORDINALS.index(name) + 1)) for name, digits, word in _ORDERED.findall(text)
    }
    return ordered.union(_NUMBERED.findall(text))


class DocumentExcerpt(Excerpt):
    @cached_property
    def _passages(self) -> list[_Passage]:
        lines, size = self.file.lines, _MOST_CHARS
        starts: list[tuple[int, int | None, tuple[str, str] | None]] = []
        place: int | None = None
        item: tuple[str, str] | None = None
        for number, line in enumerate(lines):
            is_label, new = PLACE.fullmatch(line), _item_at(line)
            # The steps of "Exercise 2" are part of it.
            new = None if new and not new[0] and item and item[0] else new
            if new and place == number - 1:
                # An item at the top of a page leaves nothing of that page to the item before.
                item = new
                starts[-1] = (number - 1, place, item)
            elif is_label or new or size >= (_MOST_CHARS if line.strip() else _LEAST_CHARS):
                place, item, size = number if is_label else place, new or item, 0
                starts.append((number, place, item))
            size += len(line)
        ends = [*(start[0] for start in starts[1:]), len(lines)]
        return [_Passage(range(a, b), place, item) for (a, place, item), b in zip(starts, ends, strict=False)]

    def _place_of(self, passage: _Passage) -> str:
        return "" if passage.place is None else self.file.lines[passage.place][1:-1]

    def _is_pointed_at(self, passage: _Passage, numbered: set[tuple[str, str]]) -> bool:
        """A word may be cut short on either side, as in "p. 3" and "Q5"."""
        unit, _, place = self._place_of(passage).partition(" ")
        word, item = passage.item or ("", "")
        return any(
            (number == place and unit.startswith(said))
            or (number == item and said == "one")
            or (number == item and not (unit and unit.startswith(said)) and said[:1].startswith(word[:1]))
            for said, number in numbered
        )

    @cached_property
    def _passage_worth(self) -> dict[_Passage, float]:
        lines = self.file.lines
        held = {p: {t for n in p.lines for t in terms(lines[n][:_LINE_CHARS])} for p in self._passages}
        spread = Tally(term for found in held.values() for term in found)
        worth = dict.fromkeys(held, 0.0)
        for age, focus in enumerate(self.focus):
            numbered = _numbered_in(focus.text)
            for passage, own in held.items():
                shared = sum(math.log(len(held) / spread[term]) for term in own & focus.terms)
                named = NAMED * self._is_pointed_at(passage, numbered)
                worth[passage] += (shared + named) * (FADING / age if age else 1)
        return worth

    @property
    def _most_worth(self) -> float:
        return max(self._passage_worth.values(), default=0)

    @cached_property
    def _best_first(self) -> list[int]:
        """Where the question tells nothing, that is from the start."""
        best = sorted(self._passages, key=lambda passage: -self._passage_worth[passage])
        labelled = (n for p in best for n in (*([] if p.place is None else [p.place]), *p.lines))
        return list(dict.fromkeys(labelled))

    def _needed_lines(self) -> int:
        return len(self._best_first)

    def _of(self, how_many: int) -> str:
        lines, written, expected = self.file.lines, [], 0
        chosen = self._best_first[:how_many]
        # A label with none of its text would claim a page that is not shown.
        chosen = chosen[:-1] if chosen and PLACE.fullmatch(lines[chosen[-1]]) else chosen
        for number in (*sorted(chosen), len(lines)):
            if any(line.strip() for line in lines[expected:number]):
                written.append(GAP.strip())
            written += [shortened(line, _LINE_CHARS) for line in lines[number : number + 1]]
            expected = number + 1
        return "\n".join(written)


def places_in(text: str) -> str:
    """Such as "pages 1-3, 7". Empty if it has no labels."""
    places = [found[1].split() for line in text.splitlines() if (found := PLACE.fullmatch(line))]
    numbers = [int(number) for _, number in places]
    runs = ([n for _, n in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]))
    listed = ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
    return f"{places[0][0]}{'s' * (len(places) > 1)} {listed}" if places else ""

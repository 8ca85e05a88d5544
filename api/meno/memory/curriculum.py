"""The concepts a learner meets, in teaching order, and which of them an exchange is about."""

import graphlib
import heapq
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from types import MappingProxyType

from meno.core.errors import SetupError
from meno.core.languages import normalise_language
from meno.memory.wording.mistakes import ERROR_NAME, mistake_in
from meno.memory.wording.traits import error_names
from meno.search.parts import parts_of, without_boilerplate
from meno.search.pieces import PASTE_CHARS, asked, prose_of
from meno.search.terms import UNSPACED, fold

_BUILT_IN = Path(__file__).with_name("curriculum.toml")
_ID = re.compile(r"[a-z0-9]+(?:-[a-z0-9]+)*")
_MOST_ID_CHARS = 40
# An identifier stays whole, so `num_list` says nothing about lists.
_TOKEN = re.compile(rf"[^\W{UNSPACED}]+|[=!<>&|+*:]{{2,3}}|[-=]>|[^\s`'’\"-]")

_ERROR_MESSAGE = re.compile(rf"{ERROR_NAME.pattern}: .*")

MOST_TOPICS = 3
# A sign is enough alone. A hint needs a second hint or the answer's agreement, and pasted code needs both
# to be short and to be what the answer talks about.
_SIGN, _HINT, _SNIPPET, _ANSWER = 4, 2, 2, 2
_ENOUGH = 4
_SNIPPET_CHARS = 200
# Further on, an answer drifts to whatever its example needs.
_ANSWER_CHARS = 400

_Phrase = tuple[str, ...]


@dataclass(frozen=True)
class Concept:
    id: str
    title: str
    prerequisites: tuple[str, ...] = ()
    languages: tuple[str, ...] = ()
    not_for: tuple[str, ...] = ()
    signs: tuple[str, ...] = ()
    hints: tuple[str, ...] = ()
    code: tuple[str, ...] = ()

    def applies_to(self, language: str) -> bool:
        return language in self.languages if self.languages else language not in self.not_for


_LISTS = tuple(field.name for field in fields(Concept) if field.name not in ("id", "title"))


def _shown_by_code(question: str) -> list[str]:
    """A short function that calls itself is about recursion, though nobody says the word."""
    code = parts_of(question).code
    bodies = (
        re.findall(r"^(?:def|function) (\w+)(.*(?:\n[ \t].*)*)", code, re.M)
        if len(code) < PASTE_CHARS
        else []
    )
    return ["recursion" for name, body in bodies if re.search(rf"(?<![\w.]){name}\(", body)]


def _singular(word: str) -> str:
    if len(word) < 4 or not word.endswith("s") or word.endswith("ss"):
        return word
    if word.endswith("ies"):
        return word[:-3] + "y"
    return word[:-2] if word.endswith(("sses", "ches", "xes")) else word[:-1]


def _tokens(text: str) -> _Phrase:
    return tuple(_singular(token) for token in _TOKEN.findall(fold(text).casefold()))


def _concept(name: str, table: object) -> Concept:
    if len(name) > _MOST_ID_CHARS or not _ID.fullmatch(name):
        raise ValueError(f"{name!r}: an id is at most {_MOST_ID_CHARS} lower-case letters, digits or hyphens")
    if not isinstance(table, dict):
        raise ValueError(f"{name}: a concept is a table, which begins with [{name}]")
    if unknown := sorted(table.keys() - {"title", *_LISTS}):
        raise ValueError(f"{name}: unknown key {unknown[0]!r}; the keys are title, {', '.join(_LISTS)}")
    title = table.get("title")
    if not isinstance(title, str) or not title.strip():
        raise ValueError(f"{name}: title must be some text")
    lists: dict[str, tuple[str, ...]] = {}
    for key in _LISTS:
        items = table.get(key, [])
        if not isinstance(items, list) or not all(isinstance(item, str) and _tokens(item) for item in items):
            raise ValueError(f"{name}: {key} must be a list of quoted words, none of them empty")
        names_languages = key in ("languages", "not_for")
        lists[key] = tuple(dict.fromkeys(map(normalise_language, items) if names_languages else items))
    return Concept(name, title.strip(), **lists)


def _in_teaching_order(listed: list[Concept]) -> dict[str, Concept]:
    """As listed, except that a concept waits for its prerequisites, whose `not_for` it takes on."""
    place = {concept.id: number for number, concept in enumerate(listed)}
    for concept in listed:
        if unknown := [name for name in concept.prerequisites if name not in place]:
            raise ValueError(f"{concept.id}: unknown prerequisite {unknown[0]!r}")
    sorter = graphlib.TopologicalSorter({concept.id: concept.prerequisites for concept in listed})
    try:
        sorter.prepare()
    except graphlib.CycleError as error:
        raise ValueError(f"prerequisites form a cycle: {' needs '.join(reversed(error.args[1]))}") from error
    ordered: dict[str, Concept] = {}
    ready: list[int] = []
    while sorter.is_active():
        for name in sorter.get_ready():
            heapq.heappush(ready, place[name])
        concept = listed[heapq.heappop(ready)]
        not_for = set(concept.not_for).union(*(ordered[name].not_for for name in concept.prerequisites))
        ordered[concept.id] = replace(concept, not_for=tuple(sorted(not_for)))
        sorter.done(concept.id)
    return ordered


class _Phrases:
    """Finds phrases in text. The longest wins, so "linked list" is no mention of "list"."""

    def __init__(self, entries: Iterable[tuple[str, Concept, int]]) -> None:
        self._meanings: dict[_Phrase, list[tuple[Concept, int]]] = defaultdict(list)
        self._longest: dict[str, int] = {}
        for text, concept, weight in entries:
            phrase = _tokens(text)
            self._meanings[phrase].append((concept, weight))
            self._longest[phrase[0]] = max(len(phrase), self._longest.get(phrase[0], 0))

    def _matches(self, tokens: _Phrase, language: str) -> Iterator[tuple[str, _Phrase, int]]:
        end = 0
        for start, token in enumerate(tokens):
            if start < end:
                continue
            for length in range(self._longest.get(token, 0), 0, -1):
                phrase = tokens[start : start + length]
                meanings = self._meanings.get(phrase, ())
                if found := [(c.id, phrase, weight) for c, weight in meanings if c.applies_to(language)]:
                    yield from found
                    end = start + len(phrase)
                    break

    def scores(self, text: str, language: str) -> dict[str, int]:
        """By concept, in order of mention. Repeating a phrase adds nothing."""
        totals: dict[str, int] = defaultdict(int)
        for name, _, weight in dict.fromkeys(self._matches(_tokens(text), language)):
            totals[name] += weight
        return totals


class Curriculum:
    def __init__(self, concepts: Iterable[Concept]) -> None:
        self.concepts: Mapping[str, Concept] = MappingProxyType(_in_teaching_order(list(concepts)))
        every = self.concepts.values()
        self._words = _Phrases(
            (text, concept, weight)
            for concept in every
            for texts, weight in ((concept.signs, _SIGN), (concept.hints, _HINT), (concept.code, _HINT))
            for text in texts
        )
        self._code = _Phrases((text, concept, _SNIPPET) for concept in every for text in concept.code)

    @classmethod
    def load(cls, path: Path | None = None) -> "Curriculum":
        path = path or _BUILT_IN
        try:
            tables = tomllib.loads(path.read_text(encoding="utf-8-sig"))
            if not tables:
                raise ValueError("it has no concepts")
            return cls(_concept(name, table) for name, table in tables.items())
        except OSError as error:
            raise SetupError(f"The curriculum {path} cannot be read: {error.strerror}.") from error
        except UnicodeDecodeError as error:
            raise SetupError(f"The curriculum {path} is not UTF-8. Save it in that encoding.") from error
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise SetupError(f"The curriculum {path} is not valid TOML: {error}.") from error
        except ValueError as error:
            raise SetupError(f"The curriculum {path} cannot be used: {error}.") from error

    def for_language(self, language: str) -> list[Concept]:
        language = normalise_language(language)
        return [concept for concept in self.concepts.values() if concept.applies_to(language)]

    def topics(self, question: str, answer: str, language: str) -> tuple[str, ...]:
        """Best first, and empty when unsure. The answer can confirm a topic, but never brings one up."""
        language = normalise_language(language)
        prose = prose_of(without_boilerplate(question).strip())
        # An error's name tells its concept. The words of its message are the interpreter's, and do not.
        own_words = _ERROR_MESSAGE.sub("", asked(prose))
        signs = (own_words, *error_names(question), mistake_in(question) or "", *_shown_by_code(question))
        scores = self._words.scores("\n".join(signs), language)
        if len(question) - len(prose) <= _SNIPPET_CHARS:
            for name in self._code.scores(question, language):
                scores.setdefault(name, _SNIPPET)
        if scores:
            for name in self._words.scores(prose_of(answer)[:_ANSWER_CHARS], language).keys() & scores.keys():
                scores[name] += _ANSWER
        sure = [name for name, score in scores.items() if score >= _ENOUGH]
        return tuple(sorted(sure, key=lambda name: -scores[name])[:MOST_TOPICS])

"""Tells which programming language a whole conversation is about, from its code or from its sentences."""

import re
import tomllib
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from meno.search.code_language import evidence_in, named_by
from meno.search.parts import FILE_NAME

# Each a question and its answer.
Turns = Sequence[tuple[str, str]]

_TABLE = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
_OF_NAME = {name: language for language, names in _TABLE["names"].items() for name in names.split()}
_FENCE_LABEL = re.compile(r"^[ \t>]*(?:`{3,}|~{3,})[ \t]*([\w+#-]{1,30})", re.M)
_FENCED = re.compile(r"```.*?(?:```|\Z)", re.S)
_WORD = re.compile(r"(?<![\w.-])[A-Za-z][A-Za-z0-9]{0,30}(?:\+\+|#|-C\b|\.js\b)?(?![\w'&-])", re.A)
_BEFORE_A_NAME = re.compile(r"\b(?:in|using|with|learning|learn) $", re.I)
# The start of a long conversation tells enough, and gives the same language once it has grown.
_READ_TURNS, _READ_CHARS = 12, 4000
# The learner's code and words count for more than the answer's. A label or a name counts as so many signs.
_LEARNERS, _LABEL, _NAME = 2, 3, 3


@lru_cache(maxsize=8192)
def _language_called(name: str) -> str:
    return _OF_NAME.get(name) or ("" if name in _TABLE["never"] else named_by(name))


def _mentions(text: str) -> set[str]:
    prose = _FENCED.sub("", text[:_READ_CHARS])
    found = {named_by(name.rpartition(".")[2]) for name in FILE_NAME.findall(prose)}
    for word in _WORD.finditer(prose):
        if not (language := _language_called(name := word[0].lower())):
            continue
        before = prose[max(0, word.start() - 12) : word.start()]
        if name in _TABLE["also_words"] and not _BEFORE_A_NAME.search(before):
            # At the start of a sentence, a capital says nothing.
            is_mid_sentence = before[-2:-1].isalpha() and before.endswith(" ")
            if not (word[0][0].isupper() and (is_mid_sentence or name not in _TABLE["also_openers"])):
                continue
        found.add(language)
    return found - {""}


def languages_in(text: str) -> set[str]:
    """Those that its sentences name, or that label its code."""
    return (_mentions(text) | {named_by(label.lower()) for label in _FENCE_LABEL.findall(text)}) - {""}


def _name_votes(title: str, turns: Turns) -> Counter[str]:
    votes = Counter(dict.fromkeys(_mentions(title), _LEARNERS))
    for question, answer in turns[:_READ_TURNS]:
        votes.update(dict.fromkeys(_mentions(question), _LEARNERS))
        votes.update(_mentions(answer))
    return votes


def _best(votes: dict[str, float] | Counter[str]) -> str | None:
    """A page's markup and styles belong to the language of its program, as a program's commands do."""
    best = max(sorted(votes), key=votes.__getitem__, default=None)
    hosts = [
        host for host in _TABLE["hosts"].get(best, "").split() if 2 * votes.get(host, 0) >= votes[best or ""]
    ]
    return max(hosts, key=votes.__getitem__, default=best)


def language_named(title: str, turns: Turns) -> str | None:
    """The language that its sentences name most, itself or by one of its libraries."""
    return _best(_name_votes(title, turns))


def language_of_code(title: str, turns: Turns) -> str | None:
    """None if it has no code, and empty if its code does not show a language, as commands do not."""
    votes: defaultdict[str, float] = defaultdict(float)
    has_code = False
    for number, turn in enumerate(turns):
        if number >= _READ_TURNS and votes:
            break
        for text, weight in zip(turn, (_LEARNERS, 1), strict=True):
            labels = {label.lower() for label in _FENCE_LABEL.findall(text)}
            labelled = {named_by(label) or _OF_NAME.get(label, "") for label in labels} - {""}
            labelled |= labels.intersection(_TABLE["other_languages"])
            has_code |= bool(labelled or labels.intersection(_TABLE["tools"]))
            for language in labelled - {"bash"}:
                votes[language] += weight * _LABEL
            if labelled - {"bash"} or number >= _READ_TURNS:
                continue
            for languages in evidence_in(text[:_READ_CHARS]):
                for place, language in enumerate(languages):
                    votes[language] += weight / len(languages) / (1 + place / 10)
    if not votes:
        return "" if has_code else None
    for language, count in _name_votes(title, turns).items():
        # A language with no code here may be named only in comparison.
        votes[language] += count * (_NAME if language in votes else 1)
    return _best(votes)

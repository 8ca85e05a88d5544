"""A problem's title, extracted from its task."""

import re
from collections import Counter

from meno.core.attachments import attached_in
from meno.learning.grouping import asks
from meno.learning.projects import is_project
from meno.ledger.queries.conversations import TITLE_CHARS
from meno.memory.notes.extraction import notes_in
from meno.memory.wording.asides import said_in_passing
from meno.memory.wording.outcomes import outcome_in
from meno.memory.wording.practice import exercise_named_in
from meno.memory.wording.questions import refers_back
from meno.search.parts import FILE_NAME, parts_of, sentences
from meno.search.subject import content_terms, defined_in, subject_terms

_READ_CHARS = 500
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_LABEL_WORDS, _TITLE_SENTENCES = 5, 8
_GREETING = re.compile(
    r"^(?:(?:hi|hey|hello|ok|okay|so|also|btw|thanks|thx|ty|hola|sorry|later|but|anyway|um+)\b[\s,.!]*)*",
    re.I,
)
_CLAUSE_END = re.compile(r"[,;:.] | (?:but|and|because|so|which|that) ")
# The sentence runs on into a traceback.
_LEADS_ON = re.compile(r"(?:,? (?:but|and))?(?: i| it)? (?:get|got|gives?|says)(?: me| this)?$", re.I)
_VARIABLE = re.compile(r"\b(\w{2,}+)(?: ?[-+]?=[^=]|\[)")


def _outside_brackets(title: str) -> str:
    """As long as the title, with all that a bracket encloses blanked. One that is never closed stands out as NUL."""
    masked, opened = list(title), []
    for place, character in enumerate(title):
        if character in _CLOSERS:
            opened.append(place)
        elif opened and character in _CLOSERS.values():
            start = opened.pop()
            masked[start + 1 : place] = "_" * (place - start - 1)
    if opened:
        masked[opened[0]] = "\0"
    return "".join(masked)


def _fitted(title: str) -> str:
    """Cut where a clause ends, or else a word, and never within brackets."""
    title = " ".join(title.split())[:_READ_CHARS]
    outside = _outside_brackets(title)
    if len(title) > TITLE_CHARS:
        clause = max((end.start() for end in _CLAUSE_END.finditer(outside[: TITLE_CHARS + 1])), default=0)
        word = outside[:TITLE_CHARS].rfind(" ")
        cut = word if word > TITLE_CHARS // 4 else TITLE_CHARS - 1
        title = title[:clause] if clause > TITLE_CHARS // 2 else f"{title[:cut]}…"
    # A call that is longer than a title, or that a sentence ends in.
    start = _outside_brackets(title).find("\0")
    if start > 0 and title[start - 1] not in ":;" and title[start + 1 :].strip():
        return f"{title[: min(start, TITLE_CHARS - 3)]}{title[start]}…{_CLOSERS[title[start]]}"
    return title


def _placed(place: str, words: str) -> str:
    """Words that name the function or file need no label."""
    name = re.escape(place.removesuffix("()"))
    return words if not place or re.search(rf"(?<!\w){name}(?!\w)", words, re.I) else f"{place}: {words}"


def _is_preamble(sentence: str) -> bool:
    is_label = len(sentence.split()) <= _LABEL_WORDS and (FILE_NAME.search(sentence) or refers_back(sentence))
    return bool(is_label or said_in_passing(sentence) or notes_in(sentence)) and not is_project(sentence)


def title_of(task: str, mistake: str | None) -> str:
    """The learner's own sentence if it says what this is about, and else what went wrong where."""
    if exercise := exercise_named_in(task):
        return _fitted(f"Exercise: {exercise}")
    parts = parts_of(task)
    error = mistake.partition(":")[0] if mistake else ""
    said = [_GREETING.sub("", text, count=1).rstrip(" :.") for text in sentences(parts.prose)]
    functions = [f"{name}()" for name in defined_in(parts.code) if name != "main"]
    names = [name for name, _ in Counter(_VARIABLE.findall(parts.code)).most_common(2)]
    place = next(iter(functions or parts.files), "")
    for name in functions:
        if purpose := re.search(rf"\b{name[:-2]}\b(?:\([^)\n]*\))?\S* (?:that|which) (.+)", "\n".join(said)):
            return _fitted(f"{name} {purpose[1]}")
    telling = [text for text in said if len(content_terms(text.partition(error or "\0")[0])) >= 2]
    # "Heres hopper.py", "back on my game" or "im a nurse" may come before what is wrong.
    if telling and _is_preamble(telling[0]):
        telling = [*telling[1:_TITLE_SENTENCES], telling[0]]
        telling.sort(key=lambda text: (outcome_in(text) != "open" and not asks(text), _is_preamble(text)))
    if words := next(filter(subject_terms, telling), telling[0] if telling else ""):
        if _LEADS_ON.search(words) and error:
            return _fitted(f"{error}: {_LEADS_ON.sub('', words)}")
        if len(functions or parts.files) == 1 and len(subject_terms(words)) < 3:
            return _fitted(_placed(place, words))
        return _fitted(words)
    words = next((text for text in said if len(text.split()) > 3), "")
    if not parts.code and (attached := attached_in(task)):
        # A document's first line is usually its title.
        return _fitted(
            _placed(attached[0].name, words or parts.material.partition("\n")[0].lstrip("# ")).rstrip(": ")
        )
    if not parts.code:
        return _fitted(words or error or next(filter(None, said), "") or task)
    place = place or " and ".join(names)
    if error:
        return _fitted(f"{error} {'in' if functions or parts.files else 'with'} {place}" if place else error)
    return _fitted(_placed(place, words) if words else f"Working on {place or 'a program'}")

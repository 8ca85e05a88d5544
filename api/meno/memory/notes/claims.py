"""Decides whether one note makes another out of date. In doubt, both stay."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from meno.core.vocabulary import MAX_NOTE_CHARS
from meno.memory.notes.clauses import (
    EXAMS,
    MOVED,
    SENTENCE_END,
    TUTORS_WORDS,
    WHEN,
    after_lead,
    clauses,
    predicate_of,
    request_in,
    spelt_out,
)
from meno.memory.notes.standing import Standing, standing_in
from meno.memory.notes.tools import Setup, outdates, setup_in
from meno.search.once import once
from meno.search.terms import fold, terms

# Unlike search terms, these keep C, C++ and C# apart, and a version in one piece.
_WORD = re.compile(r"[^\s,;:!?\"'’“”`()-]+")
_NEGATION = re.compile(r"\b(?:no longer|not|never|stopped)\b")
_IDLE_WORDS = frozenset(
    """i a an the am is are do does have has been my their his her me to that really now currently still also
    already just very anymore please""".split()  # noqa: SIM905
)
# Synonyms and opposites alike: either way the newer note is the one to keep.
_SAME_MATTER = {
    word: group[0]
    for group in (
        ("prefer", "prefers", "like", "likes", "love", "loves", "hate", "hates", "dislike", "dislikes"),
        ("short", "shorter", "brief", "concise", "long", "longer", "detailed"),
        ("answers", "replies", "responses", "explanations"),
        ("learning", "studying"),
        ("favourite", "favorite", "preferred"),
        ("goal", "aim"),
    )
    for word in group
}
_ATTRIBUTE = re.compile(
    r"(?:(?:my|their|his|her|(?:the )?(?:learner|user)['’]s) (?P<thing>.{1,60}?) (?:is|are|(?:has )?moved to) "
    r"|(?P<label>name|goal|project|level|editor|os|exam|course)(?: is|:) )(?P<value>.+)"
)
_REPHRASED = [
    (re.compile(pattern), words)
    for pattern, words in (
        (r"^(?:you can )?call me |^i (?:am called|go by) ", "my name is "),
        (rf"^{MOVED}(?={WHEN})", r"my \g<moved> is on "),
        (rf"^i have (?:an?|my) ((?:\S+ )?(?:{EXAMS})) (?={WHEN})", r"my \1 is "),
        (r"^(?:i am|is) (\d+) years old$", r"my age is \1"),
        (
            r"^(?:i am |is )?(?:now )?(not |no longer )?(?:an? )?(?:complete |total |absolute )?"
            r"(beginner|novice|intermediate|advanced|expert)(?: (?:programmer|developer|learner|level))?"
            r"(?: (?:in|at|with) (\S+))?(?: now| anymore)?$",
            r"my \3 level is \1\2",
        ),
    )
]
_SETUP_ATTRIBUTE = re.compile(r"os|operating system|editor|ide|(?P<tool>\S+) version")
# "My exam is on Friday" and "my exam is about loops" answer different questions.
_WHEN = re.compile(WHEN)
_FACET = re.compile(r"(?:written in|about|due|called|worth) |(?P<titled>(?:mrs?|ms|miss|dr|prof\w*)\b)")
_SINGLE_VALUED = re.compile(
    r"\b(?:goal|aim|name|level|age|deadline|birthday|os|system|editor|ide|version|language)$|^favou?rite "
)


@dataclass(frozen=True)
class _Claim:
    words: frozenset[str]
    # For "my <thing> is <value>": which question about the thing it answers.
    attribute: tuple[frozenset[str], str | None] | None = None
    setup: Setup | None = None
    standing: Standing | None = None


@once
def _words(text: str) -> frozenset[str]:
    found = (word.rstrip(".") for word in _WORD.findall(_NEGATION.sub(" ", text)))
    kept = (_SAME_MATTER.get(word, word) for word in found if word and word not in _IDLE_WORDS)
    return frozenset(
        "".join(terms(word)) or word if word.isascii() and word.isalpha() else word for word in kept
    )


def _facet(thing: str, value: str, names: Collection[str]) -> str | None:
    """None for a description, such as "strict": a thing can have any number of those."""
    if _SINGLE_VALUED.search(thing) or (thing.endswith("project") and value.startswith(("a ", "an "))):
        return ""
    if _WHEN.match(value):
        return "when"
    if facet := _FACET.match(value):
        return "titled" if facet["titled"] else facet[0]
    if value.removeprefix("in ") in names:
        return "in" if value.startswith("in ") else "name"
    return "number" if value[0].isdigit() else None


@once
def _claim(clause: str, names: frozenset[str]) -> _Claim:
    if standing := standing_in(clause):
        return _Claim(_words(clause), standing=standing)
    for pattern, words in _REPHRASED:
        clause = pattern.sub(words, clause)
    if not (match := _ATTRIBUTE.match(clause)):
        predicate = predicate_of(clause)
        return _Claim(_words(predicate), setup=setup_in(predicate))
    thing = re.sub(r"^(?:new|current) ", "", match["thing"] or match["label"]).strip()
    value = match["value"].removeprefix("now ")
    setup = None
    if part := _SETUP_ATTRIBUTE.fullmatch(thing):
        setup = setup_in(f"now use {part['tool']} {value}" if part["tool"] else f"now use {value}")
    # "My name is not Sam" rules out one value, and "my goal is also..." adds one.
    exclusive = not value.startswith(("not ", "no longer ", "also "))
    attribute = (_words(thing), _facet(thing, value, names)) if exclusive else None
    return _Claim(_words(f"{thing} {value}"), attribute, setup)


@once
def _clauses_of(sentence: str) -> list[str]:
    sentence = after_lead(spelt_out(fold(sentence)).casefold())
    if request := request_in(sentence):
        sentence = sentence[request.end() :]
    return [clause.strip(" .!") for _, clause in clauses(sentence)]


def _claims(note: str) -> Iterator[_Claim]:
    if note.startswith(TUTORS_WORDS):
        return
    names = frozenset(name.casefold() for name in re.findall(r"\b[A-Z][a-z+#]+(?: [A-Z][a-z]+)*", note))
    for sentence in SENTENCE_END.split(" ".join(note[:MAX_NOTE_CHARS].split())):
        found = (_claim(clause, names) for clause in _clauses_of(sentence))
        yield from (claim for claim in found if claim.words)


def _setup_is_outdated(old: Setup, news: list[Setup]) -> bool:
    # "At work" and "at home" are different setups, but giving a tool up altogether holds for both.
    rivals = [
        new for new in news if _words(new.setting) == _words(old.setting) or not (new.used or new.setting)
    ]
    return all(
        any(outdates(new, thing, was_used=bool(old.used)) for new in rivals)
        for thing in old.used or old.dropped
    )


def _overrules(new: Standing, old: Standing) -> bool:
    if new.kind != old.kind or new.kind == "request":
        return False
    matter = _words(old.matter)
    # Two rules about one thing may both hold. Only lifting it, or imposing it again, ends the other.
    return new.kind == "language" or (
        new.lifted != old.lifted and bool(matter) and matter <= _words(new.matter)
    )


def _is_outdated(old: _Claim, news: list[_Claim]) -> bool:
    has_one_value = old.attribute is not None and old.attribute[1] is not None
    if any(new.words == old.words or (has_one_value and new.attribute == old.attribute) for new in news):
        return True
    if old.standing:
        return any(new.standing and _overrules(new.standing, old.standing) for new in news)
    return old.setup is not None and _setup_is_outdated(old.setup, [new.setup for new in news if new.setup])


@once
def wording(note: str) -> tuple[str, ...]:
    """The same for notes that repeat each other."""
    return tuple(re.findall(r"[\w+#]+", spelt_out(note).casefold()) or note.split())


def repeats(new: str, old: str) -> bool:
    return wording(new) == wording(old)


def replaced_by(new: str, olds: Iterable[str]) -> list[str]:
    """The older notes of which the newer one repeats or contradicts every fact."""
    news = list(_claims(new))

    def is_replaced(old: str) -> bool:
        # Most notes are ruled out by their first claim, so the rest are not parsed.
        verdicts = (_is_outdated(claim, news) for claim in _claims(old))
        return bool(news) and next(verdicts, False) and all(verdicts)

    return [old for old in olds if repeats(new, old) or is_replaced(old)]


def replaces(new: str, old: str) -> bool:
    return bool(replaced_by(new, [old]))


def _is_named(old: _Claim, named: _Claim) -> bool:
    if named.words == old.words or (old.attribute and old.attribute[0] == named.words):
        return True
    if not (old.setup and old.setup.used and named.setup) or named.setup.setting:
        return False
    return {thing.name for thing in old.setup.used} <= {thing.name for thing in named.setup.used}


def names(fact: str, note: str) -> bool:
    """Whether "forget <fact>" means this note, and all of it."""
    named, olds = list(_claims(fact)), list(_claims(note))
    return bool(olds) and all(any(_is_named(old, one) for one in named) for old in olds)

"""Reads a message for a wish to be given an exercise, or for the name of the one that it wants help with."""

import re
from dataclasses import dataclass
from difflib import get_close_matches

from meno.core.languages import LABELS, normalise_language
from meno.memory.curriculum import Curriculum
from meno.search.parts import parts_of
from meno.search.subject import content_terms

# How the page begins a request for help (static/js/chat/exercise-help.js).
_NAMED = re.compile(r"(?:Help me with|I'm stuck on) the exercise “(.+)”\.$", re.M)

_MOST_CHARS = 200
# "Exersize" is 0.75 like "exercise". Among the many words of the curriculum, a match has to be closer.
_LIKE_A_REQUEST, _LIKE_A_CONCEPT = 0.75, 0.85
_OFTEN_MISSPELT = ("exercise", "exercises", "practice", "challenge", "another", "please", "quiz", "give")

_POLITE = r"(?:ok|okay|so|now|hey|hi|yes|yeah|pls|plz|please|just|and|then|thanks|thx|meno|maybe|again)"
_GIVE = (
    r"(?:(?:give|send|set|show|find|get|pick|suggest)(?: me)?|gimme|(?:can|could|may) (?:i|we) (?:have|get|do|try)"
    r"|(?:i )?(?:want|need|would like)|id like|(?:i wanna|i want to|id like to|lets|let me) (?:do|try)"
    r"|(?:do )?(?:you|u) have|got|how about)"
)
_SOME = r"(?:(?:an?|another|some|any|one|more|few|new|next|the next) )"
_EXERCISE = r"(?:exercises?|challenges?|quiz|practice(?: (?:problem|question|exercise|task)s?)?)"
_SUBJECT = r"(?: (?P<link>on|about|in|with|using|over|for|to|before|so|because)(?: (?P<subject>.+?))?)?"
_FORMS = (
    rf"(?:quiz|test|drill|challenge) me(?: (?:again|more|a bit))?{_SUBJECT}",
    rf"{_GIVE} {_SOME}*(?P<kind>(?:\S+ ){{0,3}}?){_EXERCISE}{_SUBJECT}",
    rf"(?:give me|gimme|set me) {_SOME}*(?P<kind>(?:\S+ ){{0,3}}?)(?:problem|task|question|something)s?"
    r"(?: to (?:solve|do|try|practice)|(?<!something))(?: (?P<link>on|about|in|with) (?P<subject>.+?))?",
    r"(?:lets|(?:i )?(?:want|need|would like) to|id like to|(?:i )?wanna|can (?:i|we)|(?:let|help) me) practice"
    r"(?P<link>)(?P<subject>.*?)",
)
# With no verb it may as well be the heading of their homework, so every word has to be understood.
_BARE = (
    rf"(?!good practice){_SOME}*(?P<kind>(?:\S+ ){{0,3}}?){_EXERCISE}(?P<bare>)"
    r"(?: (?P<link>on|about|in) (?P<subject>.+?))?"
)
_REQUESTS = [
    re.compile(
        rf"(?:{_POLITE} )*(?:(?:can|could|would|will) (?:you|u) (?:{_POLITE} )?)?{form}(?: {_POLITE})*"
    )
    for form in (*_FORMS, _BARE)
]
# These say how it should be, and not what about.
_MANNER = re.compile(
    r"\b(?:eas(?:y|ier)|hard(?:er)?|simpler?|small|short|quick|little|tricky|tough|fun|real|good|different|beginner"
    r"|intermediate|advanced|coding|programming|practice|basics?|and|weak\w*(?: (?:spot|point|area|topic)s?)?"
    r"|level|topics?|covered|learn\w+|studied|struggl\w+)\b"
)
_THIS = re.compile(r"\b(?:this|that|it|these|those|the same)\b")


@dataclass(frozen=True)
class Wish:
    language: str
    # The concepts that were asked for.
    about: tuple[str, ...] = ()
    # As in "quiz me on that".
    points_back: bool = False


def exercise_named_in(message: str) -> str | None:
    found = _NAMED.match(message)
    return found[1] if found else None


def _respelt(word: str, known: tuple[str, ...], cutoff: float) -> str:
    """A slip seldom changes the first letter, or the length by much."""
    near = [one for one in known if one[0] == word[0] and abs(len(one) - len(word)) <= 1]
    return next(iter(get_close_matches(word, near, 1, cutoff)), word)


def _concepts(words: str, curriculum: Curriculum, language: str) -> tuple[str, ...]:
    titles = " ".join(concept.title for concept in curriculum.for_language(language))
    known = tuple(re.findall(r"\w{4,}", titles.casefold()))
    respelt = " ".join(_respelt(word, known, _LIKE_A_CONCEPT) for word in words.split())
    by_name = (c.id for c in curriculum.for_language(language) if respelt == c.title.casefold())
    # They name it on purpose, so a word that is only a hint in a question is enough here.
    return tuple(by_name) or curriculum.topics(respelt, respelt, language)


def _wish(found: dict[str, str | None], curriculum: Curriculum, language: str) -> Wish | None:
    said = {part: (found.get(part) or "").split() for part in ("kind", "subject")}
    named = [word for words in said.values() for word in words if normalise_language(word) in LABELS]
    language = normalise_language(named[0]) if named else language
    kind, subject = (_MANNER.sub("", " ".join(w for w in words if w not in named)) for words in said.values())
    # "Programming" tells no subject, but "dynamic programming" does.
    readings = (f"{kind} {subject}", " ".join(said["subject"]) if subject.strip() else "")
    about = next(filter(None, (_concepts(words, curriculum, language) for words in readings)), ())
    # In "give me a hint for the loops exercise", the words before "exercise" are no kind of one.
    certain = f"{kind} {subject}".split() if "bare" in found else content_terms(kind)
    if len(certain) > 2 * len(about) or re.search(r"\b(?:the|this|that|my|for|to)\b", kind):
        return None
    is_a_reason = found["link"] in ("for", "to", "before", "so", "because")
    if not about and (kind.strip() or (content_terms(subject) and not is_a_reason)):
        return None
    return Wish(language, about, points_back=not about and bool(_THIS.search(subject)))


def wish_in(message: str, curriculum: Curriculum, language: str) -> Wish | None:
    """None unless a clause asks for an exercise and for nothing else, on a subject that the curriculum has."""
    if len(message) > _MOST_CHARS or parts_of(message).code:
        return None
    clauses = re.split(r"[.,;!?\n]+", re.sub("['’]", "", message.casefold()))
    clauses = [
        " ".join(_respelt(w, _OFTEN_MISSPELT, _LIKE_A_REQUEST) for w in one.split()) for one in clauses
    ]
    clauses = [clause for clause in clauses if clause and not re.fullmatch(_POLITE, clause)]
    for clause in clauses:
        for request in _REQUESTS if len(clauses) == 1 else _REQUESTS[:-1]:
            if (found := request.fullmatch(clause)) and (
                wish := _wish(found.groupdict(), curriculum, language)
            ):
                return wish
    return None

"""Recognises what binds every reply: course rules, what has not been taught, and standing requests.

Each is a subject, a verb of permission or teaching, and whatever follows. What follows is the learner's business.
"""

import re
import tomllib
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Literal

from meno.memory.notes.clauses import (
    AUTHORITY,
    SENTENCE_END,
    TUTORS_WORDS,
    after_lead,
    clauses,
    request_in,
    spelt_out,
)
from meno.search.once import once

_WORDS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
_CONSTRUCT, _TONGUE = (f"(?:{'|'.join(_WORDS[name].split())})" for name in ("constructs", "tongues"))
FOREIGN_REQUEST = re.compile(rf"\W*(?:\w+[ ,]+){{0,2}}?(?:{'|'.join(_WORDS['remember'])})[ ,:，：]*", re.I)
FOREIGN_STANDING = re.compile("|".join(_WORDS["from_now_on"]), re.I)

_IN_CLASS = r"(?:in|for|on|at) (?:my|our|this|the) (?:\w+ )?(?:class|course|module|school|exams?)\b"
_US = r"(?:(?:we|i|students) )?"
_USE = r"(?:use|using|import)"
_TAUGHT = r"(?:learned|learnt|learn|covered|cover|taught|teach|studied|been taught)(?: us)?(?: about)?"
_MET = r"(?:done|do|did|seen|had|reached|started|(?:got|gotten|get) to|(?:gone|go|went) over)"
_IT = r"(?!(?:it|that|this|these|those|them|anything|much|yet)\b)"
_RULE = re.compile(
    rf"{AUTHORITY} (?:(?:says?|said|told (?:us|me)) (?:that )?(?=no |not |never |do not |to (?:use|always|only))"
    r"|(?:does|do|will|would) not (?:let|allow|want|accept|permit|like) (?:us |me )?(?:to )?(?:use |using )?"
    r"|(?:has )?(?:bans|banned|forbids|forbade|prohibits|insists on) |only (?:lets|allows|accepts|wants) "
    r"|(?:takes|deducts|docks) (?:off )?(?:points|marks) "
    r"|(?:wants|makes|requires|expects) (?:(?:us|me) (?:to )?(?=use|always|only|never|follow|comment|avoid)"
    rf"|(?={_CONSTRUCT}\b)))(?P<a>.+)"
    rf"|(?:{AUTHORITY} (?:says?|said|told us) (?:that )?)?"
    rf"(?:{_US}(?:(?:are|am) )?(?:not|only) (?:allowed|permitted|(?:supposed|meant)(?= to use)) (?:to )?(?:{_USE} )?"
    rf"|(?:we|students) (?:(?:can|may|must|should) (?:not|only|never|always)|must|have to) {_USE} "
    rf"(?!the (?!\w+ (?:module|library)|{_CONSTRUCT}))"
    rf"|(?:i )?(?:can|must) (?:not|only) {_USE} (?=(?:\w+ )?{_CONSTRUCT}\b|.*{_IN_CLASS})){_IT}(?P<b>.+)"
    rf"|(?:no )?(?P<c>(?:\S+ ){{0,2}}{_CONSTRUCT}\b\S*(?: \S+){{0,3}}?|.{{1,40}}?(?=.{{1,25}}{_IN_CLASS}))"
    r" (?:(?:is|are) )?(?:not allowed|banned|forbidden|off limits)\b"
    rf"|no (?P<d>.{{0,30}}{_CONSTRUCT}\b.{{0,30}}?) (?:allowed|{_IN_CLASS})"
)
_UNTAUGHT = re.compile(
    rf"(?:{AUTHORITY} |{_US})(?:still )?(?:(?:have|has|did|are) (?:not|never)|never|(?:have |has )?only) "
    rf"(?:yet |really |even )?(?:{_TAUGHT} |(?:{_MET}|up to) (?=(?:\w+ )?{_CONSTRUCT}\b.* (?:yet|so far)\b))"
    rf"{_IT}(?P<a>.+)"
    rf"|(?:we|{AUTHORITY}) (?:have|has|did) (?:not|only) {_MET} (?P<b>(?:\w+ )?{_CONSTRUCT}\b.*)"
    rf"|{_US}do not know (?:about )?(?P<c>(?:\w+ )?{_CONSTRUCT} yet)\b"
)
_NOW_ALLOWED = re.compile(
    rf"(?:we|i|{AUTHORITY}) (?:now )?(?:can|(?:are|am) (?:now )?allowed to|lets (?:us|me)|allows)(?: now)?"
    rf"(?: {_USE})? (?P<a>.+)|(?P<b>.+) (?:is|are) (?:now )?allowed\b"
)
_NOW_TAUGHT = re.compile(
    rf"(?:we|i|{AUTHORITY}) (?:(?:have|has|now|just|finally) )*(?:{_TAUGHT}|{_MET}) (?P<a>.+)"
)
_POLITE = (
    r"(?:(?:can|could|would|will) (?:you|u) |i (?:want|would like|need) you to )?(?:(?:please|just|only) )*"
)
_SPEAK = r"(?:answer|reply|respond|speak|talk)"
_DO = rf"(?:{_SPEAK}|explain|use|add|include|comment|ask|keep|write|give|show|tell|call|be|put|make|avoid)"
_FOR_GOOD = re.compile(
    r"\b(?:from (?:now|here) on|going forward|in (?:the )?future|for the rest of (?:the|this) (?:term|course))\b"
)
_NO_REQUEST = re.compile(
    r"(?:the|it|this|that|my|is|are|why|how|what|(?:will|can|should|does)(?! you| u\b)"
    r"|i(?! want| would| need| prefer))\b"
)
_REQUEST = re.compile(
    rf"{_POLITE}(?:(?:always|never|do not ever) (?:{_SPEAK}|explain|use|add|include|comment|ask|keep|write"
    r"|(?:give|show|tell) (?:me )?(?:\S+ ){0,3}(?:answer|solution|code|example|hint)s?)\b"
    rf"|do not use (?!an? |the )(?:\w+ )?{_CONSTRUCT}\b"
    r"|stop (?:giving|using|showing|writing|adding|telling|asking) (?:me\b|so |emoji)"
    rf"|(?:do not (?:give|show|use|write)|keep|make|no) (?:\S+ ){{0,3}}(?:answers|replies|responses|explanations"
    rf"|solutions|emojis?|spoilers|jargon)(?: \w+)?$|{_DO} .*\b(?:always|every time you .*)$)"
)
_IN_A_TONGUE = re.compile(
    rf"{_POLITE}(?:always )?(?:{_SPEAK}"
    rf"|(?:explain|write) (?:everything|things)|i prefer (?:answers|replies))(?: to| with)?(?: me)?(?: only)?"
    rf"(?: in)? {_TONGUE}(?: only| please| again)?$"
)
_IMPERATIVE = re.compile(rf"{_POLITE}(?:{_DO}|do not|never|always|stop|no) ")
_ONE_TASK = re.compile(
    r"\b(?:(?:for|in|on) (?:this|that)\b(?! (?:class|course|module))"
    r"|(?:here|this|it)$|this time|for now|today|right now"
    r"|(?:question|q|problem|task|line) ?\d)|[={}]"
)
_NO_MATTER = re.compile(
    rf"{_IN_CLASS}|\b(?:yet|now|so far|today|this week|last week|any ?more|either|in class)\b"
)
# Every note is read for every prompt, and a long one is a saved message more often than a rule.
_CLAUSES_READ = 4


@dataclass(frozen=True)
class Standing:
    kind: Literal["rule", "untaught", "language", "request"]
    # What is forbidden, or has not been taught.
    matter: str = ""
    # It says the opposite, and so is worth a note only in place of an older one.
    lifted: bool = False


def _one_short(word: str) -> set[str]:
    return {word, *(word[:place] + word[place + 1 :] for place in range(1, len(word)))}


_KEY_WORDS = _WORDS["key_words"].split()
_NEAR = {near: word for word in _KEY_WORDS for near in _one_short(word)}


def _respelt(found: re.Match[str]) -> str:
    """Two words are one slip apart if leaving a letter out of either or both makes them the same."""
    word = found[0]
    if word in _WORDS["spellings"]:
        return str(_WORDS["spellings"][word])
    if not 4 < len(word) < 14 or word in _KEY_WORDS:
        return word
    return min((_NEAR[near] for near in _one_short(word) if near in _NEAR), default=word)


def plainly(clause: str) -> str:
    """In lower case, with contractions spelt out and slips in the words that matter put right."""
    plain = spelt_out(re.sub(r"[a-z]++(?!['’])", _respelt, clause.lower())).lower().strip(" .!?")
    return re.sub(rf"^{_IN_CLASS},? ", "", plain)


def standing_in(clause: str) -> Standing | None:
    plain = after_lead(plainly(clause))
    for_good = _FOR_GOOD.search(plain)
    bare = " ".join(_FOR_GOOD.sub("", plain).split()).strip(" ,")
    if _IN_A_TONGUE.match(bare) or (for_good and re.search(rf"\b{_TONGUE}\b", bare)):
        return Standing("language")
    for pattern, kind in ((_RULE, Standing("rule")), (_UNTAUGHT, Standing("untaught"))):
        if (found := pattern.match(bare)) and not _ONE_TASK.search(bare):
            return Standing(kind.kind, _matter(found))
    if for_good and bare and not _NO_REQUEST.match(bare):
        return Standing("request")
    if (_REQUEST.match(bare) and not _ONE_TASK.search(bare)) or FOREIGN_STANDING.search(clause):
        return Standing("request")
    for pattern, kind in ((_NOW_ALLOWED, Standing("rule")), (_NOW_TAUGHT, Standing("untaught"))):
        if found := pattern.match(bare):
            return Standing(kind.kind, _matter(found), lifted=True)
    return None


def _matter(found: re.Match[str]) -> str:
    return _NO_MATTER.sub("", next(filter(None, found.groupdict().values())))


@once
def is_standing(note: str) -> bool:
    """Whether a note binds every reply. In a note, any imperative does."""
    if note.startswith(TUTORS_WORDS):
        return False
    parts = (
        clause for sentence in SENTENCE_END.split(note) for _, clause in clauses(after_lead(sentence.strip()))
    )
    for clause in islice(parts, _CLAUSES_READ):
        request = request_in(clause)
        rest = after_lead(clause[request.end() :] if request else clause)
        found = standing_in(rest)
        if (found and not found.lifted) or _IMPERATIVE.match(spelt_out(rest).lower()):
            return True
    return False

"""The little English grammar that notes need: clauses, their subjects, and requests to remember."""

import re

# Opens a note that holds a reply, which is not the learner's word.
TUTORS_WORDS = "Meno said:\n"
AUTHORITY = (
    r"(?:(?:(?:my|our|the) (?:\w+ )?)?(?:prof\w{0,6}|teacher|instructor|lecturer|ta|course|school|rubric|syllabus)"
    r"|our class|(?:mrs?|ms|miss|dr)\.? \w+)"
)
EXAMS = r"exams?|midterms?|finals?|interviews?|certification"
# "The exam got moved to", before its new date.
MOVED = (
    rf"(?:(?:my|our|the) )?(?P<moved>(?:[\w+#-]+ )?(?:{EXAMS}|deadline|project)) (?:(?:got|was|is|has|been|just) )*"
    r"(?:moved|postponed|pushed|rescheduled|changed|extended)(?: back| up| forward)? (?:to|until|till) "
)
WHEN = (
    r"(?:(?:on|in|at|due|next|this|the|an?|\w+(?= (?:days|weeks|months))|\d+|of) )*"
    r"(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|today|tomorrow|tonight|weeks?|months?|days|\d+(?:st|nd|rd|th)"
    r"|(?:jan|febr?)(?:uary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|(?:sept?|nov|dec)(?:ember)?|oct(?:ober)?)\b"
)
_LEAD = re.compile(
    r"(?:(?:hi|hey|hello|ok|okay|oh|so|well|also|and|but|btw|by the way|actually|please|pls|plz|just|thanks|sorry"
    r"|yes|yeah|anyway|for context|update(?=:))\b[ ,:!]*){0,6}",
    re.I,
)
_REQUEST = re.compile(
    r"(?:(?P<polite>(?:can|could|would|will) you (?:please )?(?=remember|note|keep))|i want you to )?"
    r"(?P<verb>remember(?: this(?=:))?|(?:make a |take )?note|(?:do not|don['’]?t|never) forget"
    r"|(?:keep|bear) in mind|fyi|for the record|for future reference|so you know)\b[ ,:]*(?P<that>that )?",
    re.I,
)
_ASKS = r"why|how|what|where|which|can|could|should|would|do|does|is|are|will|any"
_VERBS = r"use|uses|am|prefer|prefers|know|knows|work|works|have|has"
_BREAK = re.compile(
    rf"(?:[,;:]| [-–—]) (?:(?:and|but|so|because) )?(?=(?:i|im|my|we|our|please|pls|{_ASKS}|it|this|(?<!and )the|just"
    r"|explain|help|show|tell|give|keep|remember|thanks|call me|first time|prof|teacher|from now on|always|never"
    r"|(?:can|haven|don)['’]?t|not allowed)\b)"
    rf"|,? (?:and|but) (?=(?:i|im|my|we|our|prof|teacher|(?:can|haven)['’]?t|please|it|this|when"
    rf"|get(?= an? error| this)|getting|need|want|{_ASKS}|{_VERBS})\b)"
    r"|,? (?:so (?!that|much|far)|(?:because|since|cause|cuz|bc|as) (?=(?:i|im|my|we|our)\b))|; "
    # People who type fast start a new clause with no mark at all.
    r"|(?<!\bif)(?<!\bthat)(?<!\bsaid)(?<!\bsays)(?<!\btrue)(?<!\bwhy)(?<!\bus) (?:btw |also )?"
    r"(?=we(?:['’]?re| are| have| can| did) ?(?:not|n?['’]?t)\b|(?:our|my) (?:prof\w*|teacher) (?:do|wo|ban|sa))"
    r"| (?=(?:why|how|what) (?:do|does|is|can|should) (?:i|this|it|my|the)\b)",
    re.I,
)
_BARE_VERB = re.compile(rf"(?:{_VERBS}|want|need)\b", re.I)
_SUBJECT = re.compile(
    r"(?:i|we|(?:my|our) (?:class|course|school)|(?:the )?(?:learner|user|student)|he|she|they) ", re.I
)
_CONTRACTIONS = [
    (re.compile(rf"\b{short}\b", re.I), long)
    for short, long in (
        ("i['’]?m", "I am"),
        ("i['’]?ve", "I have"),
        ("i['’]d", "I would"),
        ("we['’]re|were(?= (?:not|only) (?:allowed|supposed))", "we are"),
        ("we['’]?ve", "we have"),
        ("won['’]?t", "will not"),
        ("name['’]s", "name is"),
        ("can['’]?t|cannot", "can not"),
        ("(do|does|did|is|are|have|has|must|should)n['’]?t", r"\1 not"),
    )
]
# The second form is a full stop with no space after it, which "Node.js" and "3.9" are not.
SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<![DM]r\.)(?<!Ms\.)(?<!Mrs\.)(?<![Pp]rof\.) "
    r"|(?<=[。！？])|(?<=\w[.!?])(?=I\b|My\b)|\n"
)
QUESTION = re.compile(rf"(?:{_ASKS}|who|did|am)\b(?! not\b)", re.I)


def spelt_out(clause: str) -> str:
    for contraction, words in _CONTRACTIONS:
        clause = contraction.sub(words, clause)
    return clause


def after_lead(text: str) -> str:
    """Without the "hi, so, by the way" that people open with."""
    return _LEAD.sub("", text, count=1)


def request_in(clause: str) -> re.Match[str] | None:
    return _REQUEST.match(clause)


def predicate_of(clause: str) -> str:
    subject = _SUBJECT.match(clause)
    return clause[subject.end() :] if subject else clause


def clauses(sentence: str) -> list[tuple[str, str]]:
    """Each with the word that joined it on. "I'm on Linux and use vim" gets its second "I" back."""
    joints = ["", *(joint.strip(" ,").lower() for joint in _BREAK.findall(sentence))]
    found: list[tuple[str, str]] = []
    for joint, clause in zip(joints, _BREAK.split(sentence), strict=True):
        shares_subject = joint in ("and", "but") and re.search(r"\bim?\b", found[-1][1], re.I)
        found.append((joint, f"I {clause}" if shares_subject and _BARE_VERB.match(clause) else clause))
    return found

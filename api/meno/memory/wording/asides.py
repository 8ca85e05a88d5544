"""What a learner says in passing about their circumstances: a rule, a date, what somebody expects of them.

A note needs a sure reading, since it stands until it is changed. A remark needs only two signs in one
sentence: it is quoted with its date, and the model makes of it what it can.
"""

import re
from collections.abc import Collection, Container, Sequence

from meno.memory.notes.clauses import EXAMS
from meno.memory.notes.extraction import notes_in, withdrawn_in
from meno.memory.notes.own_words import HIDDEN, own_words
from meno.memory.wording.periods import names_a_date
from meno.search.once import once
from meno.search.parts import sentences, shortened
from meno.search.subject import content_terms, subject_terms
from meno.search.terms import terms

# "A teacher" is somebody in an exercise.
_AUTHORITY = re.compile(
    r"(?<!\ba )(?<!\ban )(?<!\bi )\b(?:prof\w*|teacher|instructor|lecturer|ta|mrs?|ms|dr|sir|miss|boss|supervisor"
    r"|advis[eo]r|mentor|grader|syllabus|rubric)\b|\b(?P<name>(?-i:[A-Z][a-z]{2,}))(?= (?:wants|said|told))",
    re.I,
)
# These may as well be the learner and the tutor, or the items of a list.
_PRONOUN = re.compile(r"\b(?:we|us|our|he|she|they)\b", re.I)
_FIRST_PERSON = re.compile(r"\b(?:i|im|ive|me|my|we|us|our)\b", re.I)
_DUTY = re.compile(
    r"\b(?:(?:ha(?:ve|s)|got|not|supposed|meant|expected) to|gotta|must|needs?|can['’]?t|cannot|allowed|aloud"
    r"|banned|forbid\w*|require[sd]|insists?|expects?|(?<!\bit )(?:says|said|told|wants))\b",
    re.I,
)
_MARKING = re.compile(
    rf"\b(?!final (?!is|on|exam|project)\w|due to)(?:{EXAMS}|due|deadline|marks|points off|grade[sd]?|submi[st]\w+"
    r"|(?:hand|turn)(?:ed)?.in|docks?)\b",
    re.I,
)
# The learner marks it as beside the point, or as hearsay.
_FLAGGED = re.compile(r"\b(?:btw|by the way|fyi|ap+ar[ae]ntly)\b", re.I)
# A rule holds for more than the task at hand, though a task also says what "we have to" do.
_GENERAL = re.compile(r"\b(?:not?|n?ever|nothing|always|only|every\w*|any\w*|all our|we can['’]?t)\b", re.I)
_CODE = re.compile(rf"[{HIDDEN}={{}}\[]|\w\([^)]|\b\w+Error\b")
_LEAST_WORDS, _MOST_CHARS = 5, 200
_MOST_SENTENCES = 12
# A sentence that names nobody is about the work unless it has this many words that the work has not.
_NEW_WORDS = 2
# With this many, it is kept even if nothing in its wording marks it as a rule or a date.
_DIGRESSION_WORDS = 3


def _authority(sentence: str) -> re.Match[str] | None:
    """In "Python wants a colon" there is none."""
    return next((m for m in _AUTHORITY.finditer(sentence) if not m["name"] or subject_terms(m["name"])), None)


def _tells_a_rule(sentence: str, work: Collection[str], *, goes_on: bool) -> bool:
    """It names a teacher, or what is expected or marked. One that `goes_on` from a remark need not say who."""
    who, duty = _authority(sentence) or _PRONOUN.search(sentence), _DUTY.search(sentence)
    # In a program about marks, they are data.
    if any(term not in work for found in _MARKING.findall(sentence) for term in terms(found)):
        return bool(who or duty)
    is_flagged = _FLAGGED.search(sentence) and _GENERAL.search(sentence)
    if (is_flagged or _authority(sentence)) and len(subject_terms(sentence)) > _NEW_WORDS:
        return True
    return bool(who and _DUTY.search(sentence, who.end())) or bool(goes_on and duty and " to" in duty[0])


def _is_about_the_work(sentence: str, work: Collection[str]) -> bool:
    """It has few words of its own, and no fewer that any program has."""
    words = content_terms(_DUTY.sub("", sentence))
    new = [word for word in subject_terms(_DUTY.sub("", sentence)) if word not in work]
    return len(new) < _NEW_WORDS or 3 * len(new) < len(words)


def _statements(said: Sequence[str]) -> list[str]:
    return [s for s in said if not (s.endswith("?") or len(s.split()) < _LEAST_WORDS or _CODE.search(s))]


def said_in_passing(
    message: str, *, sets_a_task: bool = False, answers: bool = False, work: Collection[str] = ()
) -> list[str]:
    """Its sentences about the learner's circumstances, whether or not they make notes.

    `work` holds the terms of the problem's code. If it `answers` the tutor's question, it begins with that.
    """
    said = sentences(own_words(message))
    # More than a few sentences are a pasted sheet, to which the learner adds a line at either end.
    said = said if len(said) <= _MOST_SENTENCES else [said[0], said[-1]]
    found, follows_one = [], False
    for sentence in _statements(said):
        is_sure = bool(_authority(sentence) or _FLAGGED.search(sentence))
        is_personal = is_sure or not sets_a_task or bool(_FIRST_PERSON.search(sentence))
        is_sure = is_sure or follows_one or bool(is_personal and _MARKING.search(sentence))
        is_rule = (
            is_personal
            and (not sets_a_task or bool(_GENERAL.search(sentence)))
            and _tells_a_rule(sentence, work, goes_on=follows_one)
            and (is_sure or not ((answers and sentence == said[0]) or _is_about_the_work(sentence, work)))
        )
        is_dated = names_a_date(sentence) and (is_sure or not _is_about_the_work(sentence, work))
        if follows_one := is_rule or is_dated:
            found.append(shortened(sentence, _MOST_CHARS))
    return found


def digressions(message: str, known: Container[str], *, answers: bool) -> list[str]:
    """The sentences of a follow-up that leave the problem, whose terms are `known`, in whatever words."""
    said = sentences(own_words(message))
    if len(said) > _MOST_SENTENCES:
        return []
    return [
        shortened(sentence, _MOST_CHARS)
        for sentence in _statements(said[answers:])
        if sum(word not in known for word in subject_terms(sentence)) >= _DIGRESSION_WORDS
    ]


@once
def is_noted(sentence: str) -> bool:
    """Most of it makes a note, or it asks to have one deleted."""
    return 2 * sum(map(len, notes_in(sentence))) > len(sentence) or bool(withdrawn_in(sentence))

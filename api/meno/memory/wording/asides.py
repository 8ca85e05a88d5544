"""What a learner says in passing about their circumstances: a rule, a date, what somebody expects of them.

A note needs a sure reading, since it stands until it is changed. A remark needs only two signs in one
sentence: it is quoted with its date, and the model makes of it what it can.
"""

import re

from meno.memory.notes.clauses import EXAMS
from meno.memory.notes.extraction import notes_in
from meno.memory.notes.own_words import HIDDEN, own_words
from meno.memory.wording.periods import names_a_date
from meno.search.parts import sentences, shortened

_PEOPLE = re.compile(
    r"\b(?:prof\w*|teacher|instructor|lecturer|ta|mrs?|ms|dr|sir|miss|boss|supervisor|advis[eo]r|mentor|grader"
    r"|syllabus|rubric|we|us|our|he|she|they|(?-i:[A-Z][a-z]{2,})(?= (?:wants|said|told)))\b",
    re.I,
)
_DUTY = re.compile(
    r"\b(?:(?:ha(?:ve|s)|got|not|supposed|meant|expected) to|gotta|must|needs?|can['’]?t|cannot|allowed|aloud"
    r"|banned|forbid\w*|require[sd]|insists?|expects?|says|said|told|wants)\b",
    re.I,
)
_MARKING = re.compile(
    rf"\b(?:{EXAMS}|due|deadline|marks|points off|grade[sd]?|submi[st]\w+|(?:hand|turn)(?:ed)?.in|docks?)\b",
    re.I,
)
# A rule holds for more than the task at hand, though a task also says what "we have to" do.
_GENERAL = re.compile(r"\b(?:not?|never|nothing|always|only|every\w*|any\w*|all our|we can['’]?t)\b", re.I)
_CODE = re.compile(rf"[{HIDDEN}={{}}\[]|\w\([^)]|\b\w+Error\b")
_LEAST_WORDS, _MOST_CHARS = 5, 200
_MOST_SENTENCES = 12


def _tells_a_rule(sentence: str, *, goes_on: bool) -> bool:
    """Somebody expects something, or marks it. The sentence that `goes_on` from a remark need not say who."""
    who, duty = _PEOPLE.search(sentence), _DUTY.search(sentence)
    if _MARKING.search(sentence):
        return bool(who or duty)
    return bool(who and _DUTY.search(sentence, who.end())) or bool(goes_on and duty and " to" in duty[0])


def said_in_passing(message: str, *, sets_a_task: bool = False) -> list[str]:
    """Its sentences about the learner's circumstances, whether or not they make notes."""
    said = sentences(own_words(message))
    # More than a few sentences are a pasted sheet, to which the learner adds a line at either end.
    said = said if len(said) <= _MOST_SENTENCES else [said[0], said[-1]]
    found, follows_one = [], False
    for sentence in said:
        if sentence.endswith("?") or len(sentence.split()) < _LEAST_WORDS or _CODE.search(sentence):
            continue
        is_general = not sets_a_task or bool(_GENERAL.search(sentence))
        is_rule = is_general and _tells_a_rule(sentence, goes_on=follows_one)
        if follows_one := is_rule or names_a_date(sentence):
            found.append(shortened(sentence, _MOST_CHARS))
    return found


def remarks_in(message: str, *, sets_a_task: bool) -> list[str]:
    """Those that say more than the notes taken from them."""

    def is_noted(sentence: str) -> bool:
        return 2 * sum(map(len, notes_in(sentence))) > len(sentence)

    return [found for found in said_in_passing(message, sets_a_task=sets_a_task) if not is_noted(found)]

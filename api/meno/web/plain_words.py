"""Bad input as a sentence for a learner. Programs get the field's path and the validator's own words."""

import re

from meno.core.errors import InvalidError

_STEP = re.compile(r"([^.\[\]]+)(?:\[(\d+)\])?")
_NAMES = {
    "q": "search",
    "query": "search",
    "agent_type": "tutor",
    "days": "number of days",
    "older_than_days": "number of days",
    "importance_below": "importance",
    "min_importance": "lowest importance",
    "min_similarity": "lowest similarity",
    "since": "first date",
    "until": "last date",
    "created_at": "date",
    "avoid": "avoid-list",
    "daily_questions": "number of questions a day",
    "to_do": "things to do",
    "cursor": "place in the list",
    "before": "place in the conversation",
}
# How Pydantic's reasons begin, and what each means. The first that matches is taken.
_MEANINGS = [
    (re.compile(reason), meaning)
    for reason, meaning in (
        (r"field required", "is missing"),
        (r"\w+ should have at least 1 (?:character|item)\b(?: after validation, not 0)?", "cannot be empty"),
        (r"must not be empty", "cannot be empty"),
        (r"\w+ should have at least (\d+) (\w+)(?: after validation, not \d+)?", r"needs at least \1 \2"),
        (r"\w+ should have at most (\d+) (\w+)(?: after validation, not \d+)?", r"can have at most \1 \2"),
        (r"input should be greater than or equal to (\S+)", r"must be \1 or more"),
        (r"input should be less than or equal to (\S+)", r"must be \1 or less"),
        (r"input should be a valid integer[^(]*", "must be a whole number "),
        (r"input should be a (?:valid|finite) number[^(]*", "must be a number "),
        (r"input should be a valid boolean[^(]*", "must be yes or no "),
        (r"input should be a valid date[^(]*", "must be a date "),
        (r"input should be a valid string[^(]*", "must be text "),
        (r"input should be a valid (?:list|tuple)", "must be a list"),
        (r"input should be a valid dict[^(]*|string should match pattern .*", "is not in the right form "),
        (r"input should", "must"),
        (r"must not hold control characters", "cannot have tabs, line breaks or invisible characters"),
    )
]
# A reason that begins otherwise is a sentence in itself.
_PREDICATE = re.compile(r"(?:is|has|holds|must|needs|can|cannot|should|does)\b")


def in_plain_words(error: InvalidError) -> str:
    """`tags[3]: string should have at least 1 character` becomes `Tag 4 cannot be empty.`"""
    reason = error.reason
    for pattern, meaning in _MEANINGS:
        if found := pattern.match(reason):
            reason = found.expand(meaning) + reason[found.end() :]
            break
    reason = re.sub(r"(?<=most )\d{4,}|(?<=be )\d{4,}", lambda number: f"{int(number[0]):,}", reason)
    subject = _subject(error.field)
    if _PREDICATE.match(reason):
        is_plural = re.fullmatch(r"the \w+[^su]s", subject)
        reason = f"{subject} {re.sub('^is ', 'are ', reason) if is_plural else reason}"
    elif "[" in error.field:
        reason = f"{subject}: {reason}"
    return f"{reason[:1].upper()}{reason[1:].rstrip('. ')}."


def _subject(field: str) -> str:
    """`exchanges[3].question` is "the question of exchange 4"."""
    if field == "body":
        return "what was sent"
    names = []
    for step, place in _STEP.findall(field):
        name = _NAMES.get(step, step.replace("_", " "))
        if not place:
            names.append(f"the {name}")
        elif name.endswith("s"):
            names.append(f"{re.sub('ies$', 'y', name).removesuffix('s')} {int(place) + 1}")
        else:
            names.append(f"item {int(place) + 1} of the {name}")
    return " of ".join(reversed(names))

"""Separates what the learner says from what they quote or paste."""

import re
from itertools import pairwise

from meno.memory.notes.clauses import after_lead, request_in
from meno.search.parts import parts_of

# Stands for what was taken out, and spoils the clause that holds it.
HIDDEN = "\ufffc"
# People speak of themselves before or after what they paste, so the middle of a long message is not read.
_READ_CHARS = 2000
_TITLE_WORDS = 6

# One quoted word is a name. More are somebody else's words, or code.
_QUOTED = re.compile(
    r'""".*?(?:"""|\Z)|\'\'\'.*?(?:\'\'\'|\Z)|/\*.*?(?:\*/|\Z)|"[^"]*(?:"|\Z)|“[^”]*(?:”|\Z)|«[^»]*(?:»|\Z)|`[^`]*`'
    r"|(?<!\w)['‘](?:[^'‘’\n]|(?<=\w)['’](?=\w)){1,300}['’](?!\w)",
    re.S,
)
_PASTE_FOLLOWS = re.compile(
    r"\b(?:says?|said|wrote|reads|prints?|outputs?|text|e-?mail|essay|letter|string|sentence|message|example"
    r"|translate|proofread|assignment|exercise|task|input|file|readme|post(?:ed)?|asked|sent|found)\b"
    r"[^.:\n]{0,30}:(?=\s)",
    re.I,
)
_FROM_ELSEWHERE = re.compile(
    r"\b(?:(?:found|saw|read|copied|pasted) (?:this|that|the above) (?:\w+ )?(?:on|in|from|online)\b"
    r"|(?:from|on) (?:stack ?overflow|reddit|a forum)\b|some(?:one|body)(?: \w+){0,3} (?:posted|asked|wrote)\b)",
    re.I,
)
_OWN_HEADING = re.compile(
    r"\b(?:about me|my (?:setup|background|situation)|context|remember|rules?|fyi|update|btw|know)\b", re.I
)


def _without_pasted_prose(message: str) -> str:
    """Prose under a line that ends in a colon is a paste. Its end cannot be told, so it takes the rest."""
    prose = set(parts_of(message).prose.splitlines())
    lines = [line for line in message.strip().splitlines() if line.strip()]
    for place, (line, following) in enumerate(pairwise(lines)):
        if line.rstrip().endswith(":") and {line, following} <= prose and not _OWN_HEADING.search(line[-60:]):
            return "\n".join(lines[: place + 1])
    return message


def _without_attributed(text: str) -> str:
    """What "I found this on Reddit" points at: the lines after it, or else those before."""
    if not (found := _FROM_ELSEWHERE.search(text)):
        return text
    start = text.rfind("\n", 0, found.start()) + 1
    is_last_line = "\n" not in text[found.end() :].strip()
    return text[start if is_last_line else 0 : found.start()] + HIDDEN


def _hide(quoted: re.Match[str]) -> str:
    titled = quoted.string.endswith(("called ", "named ", "titled "), 0, quoted.start())
    return quoted[0].strip("`") if len(quoted[0].split()) <= (_TITLE_WORDS if titled else 1) else HIDDEN


def _unquoted(message: str) -> str:
    lines = parts_of(message).prose.splitlines()
    kept = (" ".join(line.split()) for line in lines if not line.startswith((">", "#", "--", "<!--")))
    return _QUOTED.sub(_hide, "\n".join(kept))


def own_words(message: str) -> str:
    whole = _unquoted(message)
    text = _without_attributed(_unquoted(_without_pasted_prose(message)))
    if paste := _PASTE_FOLLOWS.search(text):
        text = text[: paste.start()] + HIDDEN
    # A closing line that turns to the tutor is the learner's again.
    last = whole.rpartition("\n")[2]
    if (
        last not in text
        and "\n" in whole
        and (request_in(after_lead(last)) or last.lower().startswith("btw"))
    ):
        text = f"{text}\n{last}"
    if len(text) > 2 * _READ_CHARS:
        # The marks spoil the two sentences that the cut goes through.
        text = f"{text[:_READ_CHARS]}{HIDDEN}\n{HIDDEN}{text[-_READ_CHARS:]}"
    return text

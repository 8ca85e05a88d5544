"""Tells when a message's code is in another language than the chosen one. In doubt, it says nothing."""

import re
import tomllib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from meno.core.languages import LABELS, normalise_language
from meno.ledger.records import Exchange
from meno.search.parts import FILE_NAME, blocks_of
from meno.search.pieces import prose_of

_TABLE = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
_SIGNS = [
    (languages.split(), re.compile(pattern, re.M))
    for languages, patterns in _TABLE["signs"].items()
    for pattern in patterns
]
_STRING = re.compile(
    r'""".*?(?:"""|\Z)|\'\'\'.*?(?:\'\'\'|\Z)|"[^"\n]*"|(?<![^\W_]{2})\'[^\'\n]*\'|`[^`]*`|/\*.*?\*/', re.S
)
_COMMENT = re.compile(r"(?:^|[ \t])(?:#|//) .*", re.M)
_READ_LINES, _LINE_CHARS = 400, 200
# A fence's label or a file's extension, as so many signs.
_LABELLED = 3


def named_by(label: str) -> str:
    """The language of a fence's label or a file's extension. Empty if it is none."""
    language = _TABLE["extensions"].get(label) or normalise_language(label)
    return language if language in LABELS else ""


def _pieces(message: str) -> Iterator[tuple[str, str]]:
    """Each fenced block with the language that it claims, then all else: code is often pasted bare."""
    lines = [line[:_LINE_CHARS] for line in message.splitlines()[:_READ_LINES]]
    rest = dict(enumerate(lines))
    for block in blocks_of(lines):
        if block.span != block.content:
            for number in block.span:
                del rest[number]
            above = FILE_NAME.findall(rest.get(block.span.start - 1, ""))
            label = block.label or (above[-1].rpartition(".")[2] if above else "")
            # A label that names no language is of data, such as `json`.
            if not block.is_output and (named_by(label) or not block.label):
                yield named_by(label), "\n".join(lines[number] for number in block.content)
    yield "", "\n".join(rest.values())


def evidence_in(message: str) -> Iterator[Sequence[str]]:
    """For each sign that it shows, the languages that have it, the likeliest first."""
    for language, text in _pieces(message):
        if language == "bash" and not text.startswith("#!"):
            # Commands are typed for programs in every language.
            continue
        yield from [[language]] * (_LABELLED if language else 0)
        code = _COMMENT.sub("", _STRING.sub('""', text))
        yield from (languages for languages, sign in _SIGNS if sign.search(code))


def other_language(message: str, chosen: str) -> str | None:
    """The language of its code, if none of it is in the chosen one, or at home in it."""
    at_home = {chosen, *_TABLE["at_home"].get(chosen, "").split()}
    evidence = list(evidence_in(message))
    if chosen not in LABELS or any(chosen in languages for languages in evidence if len(languages) == 1):
        return None
    votes = Counter(language for languages in evidence for language in languages)
    # Many learners write a brace or a semicolon by mistake, so it takes a sign that few languages share.
    distinct = {languages[0] for languages in evidence if len(languages) <= 2}
    best = max((language for language in votes if language in distinct), key=votes.__getitem__, default=None)
    # "How do I write this in Python?" is about the chosen language.
    if len(chosen) > 2 and LABELS[chosen].casefold() in re.findall(r"[\w+#]+", prose_of(message).casefold()):
        return None
    if best is None or best in at_home or votes[best] <= votes[chosen]:
        return None
    # The signs cover only some languages. Any other may share them, so only a label speaks against it.
    has_signs = any(chosen in languages for languages, _ in _SIGNS)
    return best if has_signs or evidence.count([best]) >= _LABELLED else None


def language_to_offer(message: str, chosen: str, earlier: Iterable[Exchange]) -> str | None:
    """A learner who has sent such code earlier in the conversation, with the same choice, is not asked again."""
    found = other_language(message, chosen)
    same_choice = (turn.question for turn in earlier if turn.language == chosen)
    return None if found and any(other_language(said, chosen) == found for said in same_choice) else found

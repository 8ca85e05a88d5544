"""A material's name: a path with one spelling, whichever system or zip it came from."""

import re
import unicodedata

MOST_NAME_CHARS = 300
# Control characters, halves of surrogate pairs, and the marks that make a name read backwards.
_UNSEEN = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069\ufeff]")


def tidy(name: str) -> str:
    """Empty if nothing is left."""
    steps = (" ".join(step.split()) for step in re.split(r"[/\\]", _UNSEEN.sub(" ", name)))
    # A Mac writes "é" as two characters.
    return unicodedata.normalize("NFC", "/".join(step for step in steps if step not in ("", ".", "..")))


def checked(name: str) -> str:
    if len(name) > 4 * MOST_NAME_CHARS or len(name := tidy(name)) > MOST_NAME_CHARS:
        raise ValueError(f"can have at most {MOST_NAME_CHARS} characters")
    if not name:
        raise ValueError("must not be empty")
    return name

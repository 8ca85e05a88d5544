"""Questions that differ, so that a search can be expected to find one in particular."""

import hashlib
import re
import secrets

from tests.support.learner import Learner

_VERBS = ("sort", "reverse", "copy", "merge", "print", "filter", "flatten")
_THINGS = ("list", "dict", "string", "tuple", "set", "file", "matrix", "queue", "tree", "date", "graph")
# A word that one text alone has.
_MARKER = re.compile(r"\bx[0-9a-f]{10}\b")


def question(number: int) -> str:
    name = hashlib.blake2b(str(number).encode(), digest_size=5).hexdigest()
    return f"How do I {_VERBS[number % len(_VERBS)]} the {_THINGS[number % len(_THINGS)]} called x{name}?"


def marked_reply(_request: object) -> str:
    """For the scripted model: never the same twice."""
    return f"Call it x{secrets.token_hex(5)}, and look at the line that the error names."


def markers_in(text: str) -> set[str]:
    return set(_MARKER.findall(text))


def seed(learner: Learner, count: int) -> dict[str, str]:
    """Gives the learner a past. Returns its questions by id."""
    past = {f"past-{n}": question(-1 - n) for n in range(count)}
    learner.remember(*({"id": id_, "question": text, "answer": "Like so."} for id_, text in past.items()))
    return past


def is_recalled(learner: Learner, id_: str, text: str) -> bool:
    return id_ in learner.finds(text, distinct=False)

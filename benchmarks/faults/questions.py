"""Questions that differ, so that a search can be expected to find one in particular."""

import hashlib

from tests.support.learner import Learner

_VERBS = ("sort", "reverse", "copy", "merge", "print", "filter", "flatten")
_THINGS = ("list", "dict", "string", "tuple", "set", "file", "matrix", "queue", "tree", "date", "graph")


def question(number: int) -> str:
    name = hashlib.blake2b(str(number).encode(), digest_size=5).hexdigest()
    return f"How do I {_VERBS[number % len(_VERBS)]} the {_THINGS[number % len(_THINGS)]} called x{name}?"


def seed(learner: Learner, count: int) -> dict[str, str]:
    """Gives the learner a past. Returns its questions by id."""
    past = {f"past-{n}": question(-1 - n) for n in range(count)}
    learner.remember(*({"id": id_, "question": text, "answer": "Like so."} for id_, text in past.items()))
    return past


def is_recalled(learner: Learner, id_: str, text: str) -> bool:
    return id_ in learner.finds(text, distinct=False)

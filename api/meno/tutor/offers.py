"""The exercise that a reply offers. It is kept as one of the exchange's notices, so it outlasts a reload."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from meno.practice.choosing import Choice

_NOTICE = re.compile(r"Offered the exercise ([a-z0-9-]+), “(.+?)”\. (.*)")


@dataclass(frozen=True)
class Offer:
    id: str
    title: str
    # Why this one, said to the learner.
    reason: str

    @classmethod
    def of(cls, choice: Choice) -> "Offer":
        return cls(choice.exercise.id, choice.exercise.title, choice.reason)

    @property
    def notice(self) -> str:
        return f"Offered the exercise {self.id}, “{self.title}”. {self.reason}"


def offer_among(notices: Sequence[str]) -> tuple[Offer | None, list[str]]:
    """And the other notices."""
    offer = next((Offer(*found.groups()) for found in map(_NOTICE.fullmatch, notices) if found), None)
    return offer, [notice for notice in notices if not (offer and notice == offer.notice)]

"""What the model proposes, found in its reply and held to a schema."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from meno.core.fields import Cleaned, Lowered, NotBlank, length, one_line
from meno.core.records import Record
from meno.core.vocabulary import Outcome
from meno.ledger.learner_data.problems import MAX_PART_CHARS, MAX_TITLE_CHARS, MAX_TO_DO
from meno.tutor.json_replies import last_object

MOST_NOTES = 10

_Part = Annotated[str, length(MAX_PART_CHARS), Cleaned]
_Line = Annotated[str, length(MAX_TITLE_CHARS), BeforeValidator(one_line)]


class Proposal(Record):
    """Well formed, and nothing more: `checking` decides what of it to believe."""

    title: Annotated[_Line, NotBlank]
    task: Annotated[_Part, NotBlank]
    cause: _Part = ""
    fix: _Part = ""
    mistake: Annotated[str, length(100), BeforeValidator(one_line)] = ""
    outcome: Annotated[Outcome, Lowered] | None = None
    evidence: _Part = ""
    to_do: Annotated[tuple[_Line, ...], Field(max_length=MAX_TO_DO)] = ()
    concepts: Annotated[tuple[Annotated[_Line, Lowered], ...], Field(max_length=MAX_TO_DO)] = ()
    notes: Annotated[tuple[_Part, ...], Field(max_length=MOST_NOTES)] = ()
    question: _Part = ""
    answer: _Part = ""


_TEXT: dict[str, Any] = {"type": "string"}
_KEYS = dict.fromkeys(("title", "task", "cause", "fix", "mistake"), _TEXT) | {
    "outcome": {"enum": ["open", "solved"]},
    "evidence": _TEXT,
    "to_do": {"type": "array", "items": _TEXT, "maxItems": 5},
    "notes": {"type": "array", "items": _TEXT, "maxItems": 5},
}
# For a model that can be held to one. It has no lengths, since llama.cpp unrolls each into its grammar.
SCHEMA = {"type": "object", "properties": _KEYS, "required": list(_KEYS), "additionalProperties": False}


def proposal_in(reply: str) -> Proposal | None:
    return last_object(reply, Proposal)

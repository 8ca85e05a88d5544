"""Sorts a collection's records into each user's exchanges and those that cannot be used."""

from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic import TypeAdapter, ValidationError

from meno.core import fields
from meno.core.errors import InvalidError
from meno.core.vocabulary import DEFAULT_AGENT_TYPE, DEFAULT_DIFFICULTY, DEFAULT_LANGUAGE
from meno.ledger.records import content_digest
from meno.ops.adopting.keys import Keys, choose_keys
from meno.ops.adopting.source import SourceRecord
from meno.ops.adopting.texts import question_and_answer
from meno.transfer.records import ExchangeRecord

# Stands for the user of the records that name none. No record can name it.
NOBODY = ""
_LEVELS = {"easy": "beginner", "medium": "intermediate", "hard": "advanced", "expert": "advanced"}
_NOT_THE_LEARNER = ("assistant", "ai", "bot", "system", "tool")
# An exchange is worth keeping without these: its name for each, the type, and what stands in.
_DETAILS: dict[str, tuple[str, TypeAdapter[Any], str]] = {
    "tutor": ("agent_type", TypeAdapter(fields.AgentTypeName), DEFAULT_AGENT_TYPE),
    "language": ("language", TypeAdapter(fields.Language), DEFAULT_LANGUAGE),
    "difficulty": ("difficulty", TypeAdapter(fields.DifficultyName), DEFAULT_DIFFICULTY),
    "time": ("created_at", TypeAdapter(fields.Moment), "the time of the import"),
}


@dataclass
class Plan:
    keys: Keys
    unread_keys: list[str]
    exchanges: dict[str, list[ExchangeRecord]] = field(default_factory=lambda: defaultdict(list))
    # The source's id for each exchange's id.
    origins: dict[str, str] = field(default_factory=dict)
    # The source's ids, by cause.
    unusable: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    adjusted: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def leave_out(self, user: str, cause: str, only: Container[str] | None = None) -> None:
        """All of the user's exchanges, or `only` those with these ids."""
        for exchange in self.exchanges.pop(user, []):
            if only is None or exchange.id in only:
                self.unusable[cause].append(self.origins[str(exchange.id)])
            else:
                self.exchanges[user].append(exchange)


def _values(record: SourceRecord, keys: Keys) -> dict[str, object]:
    given = {key: value for key, value in record.metadata.items() if value is not None and str(value).strip()}
    # The preferred key comes last, and so wins.
    return {name: given[key] for name, tried in keys.items() for key in reversed(tried) if key in given}


def _user(value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise InvalidError("user", "is neither text nor a number")
    return str(value)


def _texts(record: SourceRecord, values: Mapping[str, object]) -> dict[str, str]:
    given = [str(values.get(name, "")) for name in ("question", "answer")]
    question, answer = question_and_answer(record.document, *given)
    if not question.strip():
        raise InvalidError("question", "there is none in the document or the metadata")
    if not answer and str(record.metadata.get("role")).lower() in _NOT_THE_LEARNER:
        raise InvalidError("role", "a lone message that the learner did not write")
    return {"question": question, "answer": answer}


def _details(values: Mapping[str, object], read_as: Mapping[str, str]) -> tuple[dict[str, object], list[str]]:
    """Also returns what had to be made up."""
    details, remarks = {}, []
    for name, (target, kind, default) in _DETAILS.items():
        if name not in values:
            remarks.append(f"no {name}; taken as {default}")
            continue
        value = values[name]
        if name != "time":
            word = str(value).strip().lower()
            value = read_as.get(word) or (_LEVELS.get(word, word) if name == "difficulty" else word)
        try:
            details[target] = kind.validate_python(value)
        except ValidationError:
            fault = (
                "unreadable or ambiguous time" if name == "time" else f"unknown {name} {str(value)[:40]!r}"
            )
            remarks.append(f"{fault}; taken as {default}")
    return details, remarks


def _id(*parts: object) -> str:
    """The source's own ids may be too long, or unfit for an address."""
    return content_digest(repr(parts).encode())


def _add(plan: Plan, record: SourceRecord, read_as: Mapping[str, str]) -> None:
    values = _values(record, plan.keys)
    user = _user(values.get("user", NOBODY))
    details, remarks = _details(values, read_as)
    if "conversation" in values:
        # A conversation has one tutor here.
        details["conversation_id"] = _id(
            values["conversation"], details.get("agent_type", DEFAULT_AGENT_TYPE)
        )
    try:
        exchange = ExchangeRecord.model_validate({"id": _id(record.id), **_texts(record, values), **details})
    except ValidationError as error:
        raise fields.first_fault(error) from None
    plan.exchanges[user].append(exchange)
    plan.origins[_id(record.id)] = record.id
    for remark in remarks if exchange.answer else [*remarks, "no answer; taken as a question alone"]:
        plan.adjusted[remark].append(record.id)


def make_plan(records: Sequence[SourceRecord], chosen: Mapping[str, str], read_as: Mapping[str, str]) -> Plan:
    """`chosen` gives the key for a field; `read_as` gives Meno's word for one of the source's."""
    present = {key for record in records for key in record.metadata}
    keys = choose_keys(present, chosen)
    plan = Plan(keys, sorted(present.difference(*keys.values())))
    for record in records:
        try:
            _add(plan, record, read_as)
        except InvalidError as error:
            plan.unusable[str(error)].append(record.id)
    moment = fields.now()
    for exchanges in plan.exchanges.values():
        exchanges.sort(key=lambda exchange: exchange.created_at or moment)
    return plan

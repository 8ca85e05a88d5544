"""Conversations, whose titles may quote an exchange."""

from collections.abc import Sequence

from meno.core import fields
from meno.core.records import MAX_RECORDS, Record, Sentence
from meno.core.vocabulary import DEFAULT_AGENT_TYPE, DEFAULT_DIFFICULTY, DEFAULT_LANGUAGE
from meno.ledger import tables
from meno.ledger.learner_data.declaration import Arrival, LearnerData
from meno.ledger.queries import conversations, streaming
from meno.ledger.records import Conversation


class ConversationRecord(Record):
    id: fields.Id
    title: Sentence
    agent_type: fields.AgentTypeName = DEFAULT_AGENT_TYPE
    language: fields.Language = DEFAULT_LANGUAGE
    difficulty: fields.DifficultyName = DEFAULT_DIFFICULTY
    created_at: fields.Moment
    updated_at: fields.Moment


def _load(arrival: Arrival, records: Sequence[ConversationRecord]) -> int:
    new = [r for r in records if not conversations.find(arrival.connection, arrival.learner, r.id)]
    for record in new:
        conversations.add(arrival.connection, arrival.learner, Conversation(**record.model_dump()))
    return len(new)


def _merge(arrival: Arrival, guest: str) -> None:
    for conversation in conversations.every(arrival.connection, guest):
        conversations.add_or_advance(arrival.connection, arrival.learner, conversation)


CONVERSATIONS = LearnerData(
    name="conversations",
    tables=(tables.conversations,),
    export=streaming.every_conversation,
    record=ConversationRecord,
    most=MAX_RECORDS,
    arrives_with="conversation_id",
    load=_load,
    merge=_merge,
    relink=None,
    forget=conversations.forget_text_of,
)

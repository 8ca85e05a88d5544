"""Writes to a learner's memory. Each call is one ledger transaction, and the index follows."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from meno.errors import ConflictError
from meno.fields import MAX_TAGS, now
from meno.ledger import cards, conversations, encodings, exchanges, learners, notes
from meno.ledger.database import Ledger
from meno.ledger.erasure import remove_exchanges, remove_learner
from meno.ledger.erasure_log import note_overwrite
from meno.ledger.filters import Filter
from meno.ledger.records import Conversation, Encoding, Exchange
from meno.memory.curriculum import Curriculum
from meno.memory.embedding import Embedder
from meno.memory.encoding import encode
from meno.memory.lifecycle import consolidated, used
from meno.memory.notebook import take_notes
from meno.memory.small_talk import SmallTalk
from meno.memory.traits import with_traits

_REEMBED_BATCH = 20


def _in_place_of(old: Exchange, new: Exchange) -> Exchange:
    """It keeps the old one's place in its conversation, and what the learner did to that."""
    tags = (
        tuple(dict.fromkeys((*old.tags, *new.tags)))[:MAX_TAGS] if old.question == new.question else new.tags
    )
    return consolidated(replace(new, created_at=old.created_at, pinned=old.pinned, tags=tags))


class Store:
    def __init__(
        self,
        ledger: Ledger,
        embedder: Embedder,
        small_talk: SmallTalk,
        curriculum: Curriculum,
        changed: Callable[[], None],
    ) -> None:
        self.ledger = ledger
        self.changed = changed
        self.model = embedder.model
        self._embedder = embedder
        self._small_talk = small_talk
        self._curriculum = curriculum

    def described(self, exchange: Exchange) -> Exchange:
        small_talk = self._small_talk.matches(exchange.question)
        topics = (
            ()
            if small_talk
            else self._curriculum.topics(exchange.question, exchange.answer, exchange.language)
        )
        return with_traits(replace(exchange, topics=topics), small_talk=small_talk)

    def encode(self, exchange: Exchange) -> Encoding | None:
        return encode(self._embedder, exchange)

    def add(
        self, learner: str, exchange: Exchange, *, replacing: str | None = None, continuing: bool = False
    ) -> Exchange:
        """Returns what is stored: for a request that was already answered, the earlier exchange.

        `replacing` names an exchange whose place it takes. `continuing` refuses a conversation that has
        been deleted meanwhile.
        """
        encoding = self.encode(exchange)
        with self.ledger.write() as connection:
            learners.state(connection, learner)
            if continuing and exchange.conversation_id:
                conversations.require(connection, learner, exchange.conversation_id)
            earlier = (
                exchanges.by_request(connection, learner, exchange.request_id)
                if exchange.request_id
                else None
            )
            if earlier and not earlier[1].stopped:
                return earlier[1]
            card = None
            if earlier := exchanges.require(connection, learner, replacing) if replacing else earlier:
                key, old = earlier
                if exchange.stopped and (not old.stopped or len(exchange.answer) <= len(old.answer)):
                    return old
                exchange = _in_place_of(old, exchange)
                card = (
                    cards.of_exchange(connection, learner, key) if old.question == exchange.question else None
                )
                exchanges.remove(connection, learner, [key])
                exchanges.rename_problem(connection, learner, old.id, exchange.id)
                notes.remove_taken_from(connection, learner, [old.id])
            if exchanges.keys_of(connection, learner, [exchange.id]):
                raise ConflictError("id: you already have a memory with this id.")
            exchanges.add(connection, learner, [(exchange, encoding)])
            if card:
                cards.put(connection, learner, exchanges.require(connection, learner, exchange.id)[0], card)
            conversations.extend(connection, learner, exchange)
            conversations.forget_text_of(connection, learner, [earlier[1]] if earlier else [])
            take_notes(connection, learner, exchange)
            drawn_on = exchanges.keys_of(connection, learner, [source.id for source in exchange.sources])
            for key, source in exchanges.by_keys(connection, learner, drawn_on).items():
                exchanges.record_use(connection, key, used(source, now()))
        self.changed()
        return exchange

    def get(self, learner: str, exchange_id: str) -> Exchange:
        with self.ledger.read() as connection:
            return exchanges.require(connection, learner, exchange_id)[1]

    def edit(self, learner: str, exchange_id: str, changes: Mapping[str, Any]) -> Exchange:
        before = self.get(learner, exchange_id)
        draft = replace(before, **changes)
        reworded = (draft.question, draft.answer) != (before.question, before.answer)
        if reworded:
            read = self.described(draft)
            changes = {
                "kind": read.kind,
                "mood": read.mood,
                "topics": read.topics,
                "mistake": read.mistake,
                **changes,
            }
        encoding = self.encode(draft) if reworded else None
        with self.ledger.write() as connection:
            key, current = exchanges.require(connection, learner, exchange_id)
            if reworded and current.digest != before.digest:
                raise ConflictError("This memory was edited from somewhere else meanwhile. Try again.")
            edited = consolidated(replace(current, **changes))
            exchanges.rewrite(connection, learner, key, edited)
            if reworded or set(current.tags) - set(edited.tags):
                note_overwrite(connection)
            if encoding:
                encodings.remove(connection, learner, [key])
                encodings.add(connection, learner, {key: encoding})
            if edited.question != current.question:
                conversations.forget_text_of(connection, learner, [current])
                notes.remove_taken_from(connection, learner, [exchange_id])
                take_notes(connection, learner, edited)
        self.changed()
        return edited

    def delete(self, learner: str, exchange_id: str) -> None:
        with self.ledger.write() as connection:
            remove_exchanges(connection, learner, [exchanges.require(connection, learner, exchange_id)[0]])
        self.changed()

    def rename_conversation(self, learner: str, conversation_id: str, title: str) -> Conversation:
        with self.ledger.write() as connection:
            conversations.rename(connection, learner, conversation_id, title)
            return conversations.require(connection, learner, conversation_id)

    def delete_conversation(self, learner: str, conversation_id: str) -> None:
        with self.ledger.write() as connection:
            conversations.require(connection, learner, conversation_id)
            within = Filter(conversation_id=conversation_id).conditions(connection, learner)
            remove_exchanges(connection, learner, exchanges.keys_where(connection, learner, *within))
        self.changed()

    def set_retention(self, learner: str, days: int | None) -> None:
        with self.ledger.write() as connection:
            learners.set_retention(connection, learner, days)

    def erase(self, learner: str) -> None:
        with self.ledger.write() as connection:
            remove_learner(connection, learner)
        self.changed()

    def reembed_some(self) -> bool:
        """After a change of embedding model. False once nothing is left."""
        with self.ledger.read() as connection:
            waiting = encodings.made_by_other_models(connection, self._embedder.model, _REEMBED_BATCH)
            texts = {(who, key): exchanges.by_keys(connection, who, [key])[key] for who, key in waiting}
        if not texts:
            return False
        encoded = {place: self.encode(exchange) for place, exchange in texts.items()}
        with self.ledger.write() as connection:
            for (learner, key), encoding in encoded.items():
                current = exchanges.by_keys(connection, learner, [key]).get(key)
                if encoding and current and current.digest == texts[learner, key].digest:
                    encodings.remove(connection, learner, [key])
                    encodings.add(connection, learner, {key: encoding})
        return True

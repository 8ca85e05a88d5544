"""Writes to a learner's memory. Each call is one ledger transaction, and the index follows."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Connection

from meno.core.attachments import PICTURE_ID
from meno.core.errors import ConflictError, NotFoundError
from meno.core.fields import MAX_TAGS, now
from meno.core.runs import Check, Run
from meno.documents import Image
from meno.ledger.database import Ledger
from meno.ledger.erasure import forget_derived, remove_exchanges, remove_learner
from meno.ledger.erasure_log import note_overwrite
from meno.ledger.learner_data.declaration import id_after_merge
from meno.ledger.merging import relink
from meno.ledger.queries import (
    cards,
    clock,
    conversations,
    course_replies,
    courses,
    encodings,
    exchanges,
    learners,
    pictures,
    unreflected,
)
from meno.ledger.queries.course_replies import CourseReply
from meno.ledger.queries.filters import Filter
from meno.ledger.records import Conversation, Encoding, Exchange
from meno.memory.curriculum import Curriculum
from meno.memory.encoding import encode
from meno.memory.lifecycle import consolidated, used
from meno.memory.notes.changes import NoteChanges
from meno.memory.removing import remove_all, thin_out
from meno.memory.wording.questions import asks_only_for_a_time
from meno.memory.wording.small_talk import SmallTalk
from meno.memory.wording.traits import with_traits
from meno.search.embedding import Embedder
from meno.search.once import reusing_results

_REEMBED_BATCH = 20
_EDITED_MEANWHILE = "This memory was edited from somewhere else meanwhile. Try again."


def _insert(connection: Connection, learner: str, exchange: Exchange, encoding: Encoding | None) -> int:
    if exchanges.keys_of(connection, learner, [exchange.id]):
        raise ConflictError("id: you already have a memory with this id.")
    # A chat has decided on the problem before it asks the model.
    (key,) = exchanges.add(
        connection, learner, [(exchange, encoding)], grouped=exchange.request_id is not None
    )
    conversations.extend(connection, learner, exchange)
    return key


def _count_uses(connection: Connection, learner: str, ids: Sequence[str]) -> None:
    sources = exchanges.with_keys(connection, learner, ids)
    exchanges.record_uses(connection, {key: used(source, now()) for key, source in sources})


def _retagged(before: Exchange, read_before: Sequence[str], read_now: Sequence[str]) -> tuple[str, ...]:
    """After a rewording, the tags that the learner added stay, and those that they removed stay away."""
    own = [tag for tag in before.tags if tag not in read_before]
    read = [tag for tag in read_now if tag in before.tags or tag not in read_before]
    return tuple(dict.fromkeys((*own, *read)))[:MAX_TAGS]


def _as_read(exchange: Exchange) -> Exchange:
    """With the traits that its words give. Whatever differs from them was set by the learner."""
    return with_traits(exchange, small_talk=exchange.kind == "small_talk")


def _inheriting(new: Exchange, old: Exchange, read: Exchange) -> Exchange:
    """With all that the learner set on the old one, except their verdict on its answer."""
    new = replace(new, created_at=old.created_at, pinned=old.pinned)
    if old.question == new.question:
        new = replace(new, recall_count=old.recall_count, last_recalled_at=old.last_recalled_at)
        return replace(new, tags=old.tags, importance=old.importance)
    importance = new.importance if old.importance == read.importance else old.importance
    return replace(new, tags=_retagged(old, read.tags, new.tags), importance=importance)


def _replace(
    connection: Connection,
    learner: str,
    earlier: tuple[int, Exchange],
    new: Exchange,
    encoding: Encoding | None,
) -> int:
    """It takes the old one's place, and its card. Returns its key."""
    key, old = earlier
    card = cards.of_exchange(connection, learner, key)
    exchanges.remove(connection, learner, [key])
    new_key = _insert(connection, learner, new, encoding)
    relink(connection, learner, old.id, new.id)
    forget_derived(connection, learner, [replace(old, id=new.id)])
    if card:
        cards.put(connection, learner, new_key, card)
    _count_uses(connection, learner, list({s.id for s in new.sources} - {s.id for s in old.sources}))
    return new_key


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

    @reusing_results()
    def described(self, exchange: Exchange, *, small_talk: bool | None = None) -> Exchange:
        """Pass `small_talk` if it is known, since telling may take an embedding."""
        if small_talk is None:
            # A recap is not worth recalling in its turn.
            said = exchange.question
            small_talk = self._small_talk.matches(said) or asks_only_for_a_time(said, now())
        topics = (
            ()
            if small_talk
            else self._curriculum.topics(exchange.question, exchange.answer, exchange.language)
        )
        return with_traits(replace(exchange, topics=topics), small_talk=small_talk)

    def encode(self, exchange: Exchange) -> Encoding | None:
        """Every text that a learner stores is cut into pieces and embedded here."""
        return encode(self._embedder, exchange)

    @reusing_results()
    def add(
        self,
        learner: str,
        exchange: Exchange,
        *,
        replacing: str | None = None,
        continuing: bool = False,
        latest: bool = False,
        reflect_in: timedelta | None = None,
        images: Mapping[str, Image] | None = None,
        in_course: CourseReply | None = None,
    ) -> Exchange:
        """Returns what is stored: for a request that was already answered, the earlier exchange.

        `replacing` names an exchange whose place it takes. `continuing` refuses a conversation that has
        been deleted meanwhile. `latest` puts it after the learner's others, even if the clock stepped back.
        `reflect_in` queues it for reflection, once its problem has been quiet for that long. `images` are
        the pictures that its question names, by id. `in_course` puts a new conversation in that course.
        """
        encoding, noted = self.encode(exchange), NoteChanges(self.ledger.read, learner, without=replacing)
        replaced = self._find(learner, replacing) if replacing else None
        read = replaced and _as_read(replaced)
        if replaced is None:
            noted.take_from(exchange, latest=latest)
        elif replaced.question != exchange.question:
            noted.take_from(replace(exchange, created_at=replaced.created_at))
        with self.ledger.write(learner) as connection:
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
            if earlier := exchanges.require(connection, learner, replacing) if replacing else earlier:
                old = earlier[1]
                if exchange.stopped and (not old.stopped or len(exchange.answer) <= len(old.answer)):
                    return old
                exchange = consolidated(_inheriting(exchange, old, read or old))
                key = _replace(connection, learner, earlier, exchange, encoding)
                if old.question != exchange.question:
                    noted.write(connection)
            else:
                if latest:
                    moment = clock.next_time(
                        connection, learner, exchange.created_at, exchange.conversation_id
                    )
                    exchange = replace(exchange, created_at=moment)
                key = _insert(connection, learner, exchange, encoding)
                noted.write(connection)
                _count_uses(connection, learner, [source.id for source in exchange.sources])
            if in_course and (conversation_id := exchange.conversation_id):
                if not continuing:
                    courses.link(connection, learner, conversation_id, in_course.course_id)
                # The learner may have left, or the course be gone, while the reply was written.
                if courses.course_of(connection, learner, conversation_id):
                    course_replies.add(connection, key, in_course)
            pictures.add(connection, key, images or {})
            if reflect_in is not None:
                unreflected.add(connection, [key], now() + reflect_in)
        self.changed()
        return exchange

    def next_time(self, learner: str, conversation_id: str | None) -> datetime:
        """Now, unless the clock has stepped back behind the learner's history."""
        with self.ledger.read() as connection:
            return clock.next_time(connection, learner, now(), conversation_id)

    def merged_into(self, learner: str) -> str | None:
        """The account that took over this guest's history a short while ago, if any."""
        with self.ledger.read() as connection:
            return learners.merged_into(connection, learner)

    def id_in(self, account: str, guest: str, exchange_id: str) -> str:
        """The id that a merged guest's exchange has in the account."""
        renamed = id_after_merge(guest, exchange_id)
        with self.ledger.read() as connection:
            return renamed if exchanges.keys_of(connection, account, [renamed]) else exchange_id

    def _find(self, learner: str, exchange_id: str) -> Exchange | None:
        with self.ledger.read() as connection:
            return exchanges.by_ids(connection, learner, [exchange_id]).get(exchange_id)

    def get(self, learner: str, exchange_id: str) -> Exchange:
        with self.ledger.read() as connection:
            return exchanges.require(connection, learner, exchange_id)[1]

    def picture(self, learner: str, picture_id: str) -> Image:
        with self.ledger.read() as connection:
            found = re.fullmatch(PICTURE_ID, picture_id) and pictures.find(connection, learner, picture_id)
        if not found:
            raise NotFoundError("There is no such picture.")
        return found

    @reusing_results()
    def edit(self, learner: str, exchange_id: str, changes: Mapping[str, Any]) -> Exchange:
        before = self.get(learner, exchange_id)
        # A run belongs to the code that ran.
        for text, its_runs in (("question", {"run": None}), ("answer", {"checks": ()})):
            if changes.get(text, getattr(before, text)) != getattr(before, text):
                changes = {**changes, **its_runs}
        draft = replace(before, **changes)
        reworded = (draft.question, draft.answer) != (before.question, before.answer)
        if reworded:
            read = self.described(draft)
            changes = {
                "tags": _retagged(before, self.described(before).tags, read.tags),
                "kind": read.kind,
                "mood": read.mood,
                "topics": read.topics,
                "mistake": read.mistake,
                **changes,
            }
        encoding = self.encode(draft) if reworded else None
        noted = NoteChanges(self.ledger.read, learner, without=exchange_id)
        if draft.question != before.question:
            noted.take_from(draft)
        with self.ledger.write(learner) as connection:
            key, current = exchanges.require(connection, learner, exchange_id)
            if reworded and current.digest != before.digest:
                raise ConflictError(_EDITED_MEANWHILE)
            edited = consolidated(replace(current, **changes))
            exchanges.rewrite(connection, learner, key, edited)
            if reworded or set(current.tags) - set(edited.tags):
                note_overwrite(connection)
            if encoding:
                encodings.remove(connection, learner, [key])
                encodings.add(connection, learner, {key: encoding})
            if reworded:
                forget_derived(connection, learner, [current])
            noted.write(connection)
        self.changed()
        return edited

    def record_runs(
        self, learner: str, exchange_id: str, run: Run | None, checks: Sequence[Check]
    ) -> Exchange:
        """They come after the exchange, since the answer must be complete before its code can run."""
        read = run and _as_read(replace(self.get(learner, exchange_id), run=run))
        with self.ledger.write(learner) as connection:
            key, exchange = exchanges.require(connection, learner, exchange_id)
            exchange = replace(exchange, run=run or exchange.run, checks=tuple(checks) or exchange.checks)
            if read:
                if read.question != exchange.question:
                    raise ConflictError(_EDITED_MEANWHILE)
                exchange = replace(exchange, kind=read.kind, mistake=read.mistake)
            exchanges.rewrite(connection, learner, key, exchange)
        self.changed()
        return exchange

    def delete(self, learner: str, exchange_id: str) -> None:
        with self.ledger.write(learner) as connection:
            remove_exchanges(connection, learner, [exchanges.require(connection, learner, exchange_id)[0]])
        self.changed()

    def rename_conversation(self, learner: str, conversation_id: str, title: str) -> Conversation:
        with self.ledger.write(learner) as connection:
            conversations.rename(connection, learner, conversation_id, title)
            return conversations.require(connection, learner, conversation_id)

    def delete_conversation(self, learner: str, conversation_id: str) -> None:
        def its_keys(connection: Connection) -> Sequence[int]:
            conversations.require(connection, learner, conversation_id)
            within = Filter(conversation_id=conversation_id).conditions(connection, learner)
            return exchanges.keys_where(connection, learner, *within)

        remove_all(self.ledger, learner, its_keys)
        self.changed()

    def set_retention(self, learner: str, days: int | None) -> None:
        with self.ledger.write(learner) as connection:
            learners.set_retention(connection, learner, days)

    def erase(self, learner: str) -> None:
        thin_out(self.ledger, learner, lambda connection: exchanges.keys_where(connection, learner))
        with self.ledger.write(learner) as connection:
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
        for (learner, key), encoding in encoded.items():
            with self.ledger.write(learner) as connection:
                current = exchanges.by_keys(connection, learner, [key]).get(key)
                if encoding and current and current.digest == texts[learner, key].digest:
                    encodings.remove(connection, learner, [key])
                    encodings.add(connection, learner, {key: encoding})
        return True
